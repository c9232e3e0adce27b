//! Fetchez's `k=v,k=v` argument strings.

use serde_json::Value;
use swathe_core::{Arguments, Result, fail};

/// Parses `k=v,k=v`. Double quotes protect commas and keep a value text; a bare key means true.
pub fn parse_arguments(text: &str) -> Result<Arguments> {
    if text.matches('"').count() % 2 == 1 {
        fail!(InvalidArgument, "`{text}` has a quote that is never closed");
    }
    let mut quoted = false;
    let between_pairs = |c: char| {
        quoted ^= c == '"';
        c == ',' && !quoted
    };
    let mut pairs: Vec<(String, String)> = Vec::new();
    for pair in text.split(between_pairs).map(str::trim).filter(|pair| !pair.is_empty()) {
        match (pair.split_once('='), pairs.last_mut()) {
            // `classes=2,9` is what people type, and no argument is named by a number.
            (None, Some((_, list))) if pair.parse::<f64>().is_ok() => *list += &format!(",{pair}"),
            (split, _) => {
                let (name, value) = split.unwrap_or((pair, "true"));
                pairs.push((name.trim().replace('-', "_"), value.trim().to_owned()));
            }
        }
    }
    Ok(pairs.into_iter().map(|(name, value)| (name, typed(&value))).collect())
}

/// A value as it is typed: true or yes, false or no, a number, or text. Digits that a number would lose, as in a
/// tile's name `0042` or a long id, stay text.
pub fn typed(value: &str) -> Value {
    let is_digits = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_name =
        is_digits && (value.len() > f64::DIGITS as usize || value.len() > 1 && value.starts_with('0'));
    match value.to_ascii_lowercase().as_str() {
        _ if is_name => value.into(),
        "true" | "yes" => true.into(),
        "false" | "no" => false.into(),
        _ => match value.parse::<f64>() {
            Ok(number) if number.is_finite() => value.parse::<i64>().map_or(number.into(), Value::from),
            _ => value.replace('"', "").into(),
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn argument_strings_follow_fetchez() {
        let parsed =
            parse_arguments(r#"inc=0.5, recover,overwrite=No,classes=2,9,output="a,b=c.tif",z-unit="1""#);
        let want = json!({
            "inc": 0.5, "recover": true, "overwrite": false, "classes": "2,9", "output": "a,b=c.tif", "z_unit": "1",
        });
        assert_eq!(Value::Object(parsed.unwrap()), want);
        assert!(parse_arguments(r#"output="a"#).is_err());
        let want = json!(["0042", "20240101123456789", 0, 0.5, 100]);
        assert_eq!(json!(["0042", "20240101123456789", "0", "0.50", "100"].map(typed)), want);
    }
}
