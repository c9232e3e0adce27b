//! Fetchez's loose ways of writing values, and its `k=v,k=v` argument strings.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Result, fail};

use super::Arguments;

/// A value given as a number, as text or as a list of those. It displays as text, with `/` between items.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a number, text or a list")]
pub enum Spelling {
    Number(f64),
    Text(String),
    List(Vec<Spelling>),
}

impl Spelling {
    /// The items of a list, however it was written.
    pub fn items(&self) -> Vec<String> {
        self.to_string().split(['/', ',']).map(|item| item.trim().to_owned()).collect()
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::List(items) => items.iter().map(Self::to_string).collect::<Vec<_>>().join("/").fmt(f),
        }
    }
}

impl JsonSchema for Spelling {
    fn schema_name() -> Cow<'static, str> {
        "Spelling".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A number, text, or a list of those. In text, `/` separates the items of a list.",
            "anyOf": [{ "type": ["number", "string"] }, { "type": "array", "items": { "type": ["number", "string"] } }],
        })
    }
}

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

fn typed(value: &str) -> Value {
    match value.to_ascii_lowercase().as_str() {
        "true" | "yes" => true.into(),
        "false" | "no" => false.into(),
        _ => match value.parse::<f64>() {
            Ok(number) if number.is_finite() => number.into(),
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
    }
}
