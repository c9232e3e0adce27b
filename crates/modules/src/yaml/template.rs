//! Templates: text with placeholders such as `{name.member|filter}`. Values are never expanded as templates themselves.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Result, fail, paths, unknown_name};
use swathe_entries::{context::timestamp, names};
use swathe_job::{options::text_of, secrets::shown};
use url::Url;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PATH: &AsciiSet = &SEGMENT.remove(b'/');
const FILTERS: &str = "name stem extension undated ending folder year day datum given type hash number sql glob path parts:A:B replace:A:B NS2 EW3";

/// The vertical datums that files are named for.
const DATUMS: [&str; 6] = ["NAVD88", "MHHW", "MHW", "MLLW", "MLW", "MSL"];

/// The names that a template can use.
#[derive(Clone)]
pub struct TemplateScope(pub Arguments);

impl TemplateScope {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    /// Fills in a JSON template. Text that is a single placeholder keeps its value's type, and null members are left
    /// out of a mapping.
    pub fn fill(&self, template: &Value) -> Result<Value> {
        match template {
            Value::String(text) => match lone_placeholder(template) {
                Some(expression) => self.evaluate(expression),
                None => self.text(text).map(Into::into),
            },
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(members) => self.fill_members(members).map(Into::into),
            _ => Ok(template.clone()),
        }
    }

    pub fn fill_members(&self, members: &Arguments) -> Result<Arguments> {
        let filled = members.iter().map(|(name, value)| Ok((name.clone(), self.fill(value)?)));
        filled.filter(|member| !matches!(member, Ok((_, Value::Null)))).collect()
    }

    /// Fills in a number. `None` if it has no value.
    pub fn number(&self, template: &Value) -> Result<Option<f64>> {
        match self.fill(template)? {
            Value::Null => Ok(None),
            value => filter("number", &value).map(|number| number.as_f64()),
        }
    }

    pub fn count(&self, template: &Value) -> Result<Option<u64>> {
        Ok(self.number(template)?.map(|number| number as u64))
    }

    /// Fills in text. `None` if a placeholder has no value.
    pub fn text(&self, template: &str) -> Result<Option<String>> {
        self.substitute(template, false)
    }

    /// Fills in a URL and its query. Values are escaped, except for one at the very start, which is a URL itself.
    pub fn url(&self, template: &str, query: &Arguments) -> Result<Option<String>> {
        let Some(url) = self.substitute(template, true)? else { return Ok(None) };
        self.fill_members(query)?
            .iter()
            .try_fold(url, |url, (name, value)| with_parameter(&url, name, &plain(value)))
            .map(Some)
    }

    fn substitute(&self, mut rest: &str, is_url: bool) -> Result<Option<String>> {
        let mut filled = String::new();
        while let Some((before, expression, after)) = next_placeholder(rest) {
            let value = self.evaluate(expression)?;
            if value.is_null() {
                return Ok(None);
            }
            let (text, escaped) = (plain(&value), if expression.ends_with("|path") { PATH } else { SEGMENT });
            filled += before;
            match is_url && !filled.is_empty() {
                true => filled.extend(utf8_percent_encode(&text, escaped)),
                false => filled += &text,
            }
            rest = after;
        }
        Ok(Some(filled + rest))
    }

    pub fn evaluate(&self, expression: &str) -> Result<Value> {
        if let Some((first, second)) = expression.split_once(" or ") {
            let value = self.evaluate(first)?;
            return if value.is_null() { self.evaluate(second) } else { Ok(value) };
        }
        if let Some((first, second)) = expression.split_once(" and ") {
            return if self.evaluate(first)?.is_null() { Ok(Value::Null) } else { self.evaluate(second) };
        }
        let mut parts = expression.split('|');
        let path = parts.next().unwrap_or_default();
        let (name, path) = path.split_once('.').unwrap_or((path, ""));
        let unknown = || unknown_name("placeholder", name, self.0.keys().map(String::as_str));
        let value = member(self.0.get(name).ok_or_else(unknown)?, path).clone();
        parts.try_fold(value, |value, name| match name {
            "given" => Ok((!value.is_null()).into()),
            _ if value.is_null() => Ok(value),
            _ => filter(name, &value),
        })
    }

    /// Fails if a JSON template has an unknown name or filter, whatever values the names have.
    pub fn check(&self, template: &Value) -> Result<()> {
        match template {
            Value::String(text) => {
                placeholders(text).try_for_each(|expression| self.check_expression(expression))
            }
            Value::Array(items) => items.iter().try_for_each(|item| self.check(item)),
            Value::Object(members) => {
                members.iter().try_for_each(|(key, value)| self.check_member(key, value))
            }
            _ => Ok(()),
        }
    }

    /// [`check`](Self::check), for the value of `key`. The keys of conditions are expressions too.
    pub fn check_member(&self, key: &str, template: &Value) -> Result<()> {
        let conditions =
            template.as_object().filter(|_| matches!(key, "when" | "unless" | "like" | "unlike"));
        for expressions in conditions.into_iter().flat_map(Arguments::keys) {
            let mut each = expressions.split(|c| c == ',' && key.ends_with("like"));
            each.try_for_each(|expression| self.check_expression(expression.trim()))?;
        }
        self.check(template)
    }

    fn check_expression(&self, expression: &str) -> Result<()> {
        for term in expression.split(" or ").flat_map(|side| side.split(" and ")) {
            let mut parts = term.split('|');
            self.evaluate(parts.next().unwrap_or_default())?;
            parts
                .filter(|name| *name != "given")
                .try_for_each(|name| filter(name, &Value::from(1)).map(drop))?;
        }
        Ok(())
    }

    /// The first placeholder of `template` that has no value.
    pub fn first_empty<'t>(&self, template: &'t str) -> Option<&'t str> {
        placeholders(template).find(|expression| self.evaluate(expression).is_ok_and(|value| value.is_null()))
    }

    /// Whether every condition of `when` holds, and none of `unless`. A condition whose value is missing is ignored.
    pub fn allows(&self, when: &Arguments, unless: &Arguments) -> Result<bool> {
        for (conditions, must_hold) in [(when, true), (unless, false)] {
            for (expression, wanted) in self.fill_members(conditions)? {
                let own = self.evaluate(&expression)?;
                let is_wanted = |own: &Value| members(&wanted).iter().any(|wanted| is_same(own, wanted));
                if members(&own).iter().any(is_wanted) != must_hold {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// The name in a template that is one placeholder and nothing else.
pub fn lone_placeholder(template: &Value) -> Option<&str> {
    match next_placeholder(template.as_str()?)? {
        ("", expression, "") => Some(expression),
        _ => None,
    }
}

/// The name in a template's first placeholder, without its members and filters.
pub fn first_name(template: &Value) -> Option<&str> {
    placeholders(template.as_str()?).next()?.split(['.', '|', ' ']).next()
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    let all = std::iter::successors(next_placeholder(text), |(.., after)| next_placeholder(after));
    all.map(|(_, expression, _)| expression)
}

/// The text before, inside and after the next placeholder. A brace that no letter follows is plain text.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    let start = braces.find(|at| text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let (expression, after) = text[start + 1..].split_once('}')?;
    Some((&text[..start], expression, after))
}

fn filter(name: &str, value: &Value) -> Result<Value> {
    let text = plain(value);
    let number = || {
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| ErrorCode::InvalidArgument.error(format!("`{text}` is not a number")))
    };
    let words = || text.split(|c: char| !c.is_alphanumeric());
    let quoted = |item: &Value| format!("'{}'", plain(item).replace('\'', "''"));
    match name.splitn(3, ':').collect::<Vec<_>>()[..] {
        ["replace", old, new] => return Ok(text.replace(old, new).into()),
        ["parts", first, end] => return parts(&text, [first, end]).map(Into::into),
        _ => {}
    }
    Ok(match name {
        "day" => day(number()?).into(),
        "name" => names::name_of(&text).into(),
        "stem" => paths::stem(&text).into(),
        "extension" => text.rsplit_once('.').map(|(_, extension)| extension).into(),
        "year" => words().find(|word| is_year(word)).into(),
        "datum" => {
            words().find_map(|word| DATUMS.into_iter().find(|name| name.eq_ignore_ascii_case(word))).into()
        }
        "glob" => members(value).iter().map(as_glob).collect(),
        "undated" => names::undated(&text).into(),
        "ending" => text.rsplit('_').next().into(),
        "folder" => text.split('?').next().and_then(|path| path.rsplit('/').nth(1)).into(),
        "type" => names::data_type_of(&names::name_of(&text)).into(),
        "hash" => names::short_hash(&text).into(),
        "number" => number()?.into(),
        "sql" => members(value).iter().map(quoted).collect::<Vec<_>>().join(",").into(),
        "path" => value.clone(),
        _ => {
            let &[positive @ b'A'..=b'z', negative @ b'A'..=b'z', digits @ b'1'..=b'9'] = name.as_bytes()
            else {
                return Err(unknown_name("filter", name, FILTERS.split(' ')));
            };
            let (degrees, width) = (number()?, usize::from(digits - b'0'));
            format!(
                "{}{:0width$}",
                char::from(if degrees < 0.0 { negative } else { positive }),
                degrees.abs()
            )
            .into()
        }
    })
}

/// The parts of a path from the first bound up to the second. A negative bound counts from the end.
fn parts(path: &str, bounds: [&str; 2]) -> Result<Option<String>> {
    let all: Vec<_> = path.split('/').collect();
    let place = |bound: &str, default| match bound.parse::<isize>() {
        _ if bound.is_empty() => Ok(default),
        Ok(place @ ..0) => Ok(all.len().saturating_add_signed(place)),
        Ok(place) => Ok(place.unsigned_abs()),
        Err(_) => Err(ErrorCode::InvalidArgument.error(format!("`{bound}` is not a whole number"))),
    };
    Ok(all.get(place(bounds[0], 0)?..place(bounds[1], all.len())?).map(|parts| parts.join("/")))
}

/// The date of a time since 1970. It is in seconds, unless that would put it before 1900 or after 2100.
fn day(time: f64) -> Option<String> {
    // The calendar repeats every 400 years, which brings earlier times within the range of `timestamp`.
    const CYCLE_SECONDS: f64 = 146_097.0 * 86_400.0;
    let seconds = if (-2.2e9..4.1e9).contains(&time) { time } else { time / 1000.0 };
    let later = timestamp((seconds + CYCLE_SECONDS) as u64);
    Some(format!("{}{}", later[..4].parse::<u16>().ok()? - 400, &later[4..10]))
}

/// The latest year that is a word of the text.
pub fn latest_year(text: &str) -> Option<u16> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| is_year(word)).max()?.parse().ok()
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// A pattern as it is, or a pattern for whatever holds a text that has no wildcard.
fn as_glob(value: &Value) -> String {
    let text = plain(value);
    if text.contains(['*', '?', '[']) { text } else { format!("*{text}*") }
}

/// The value at a dotted path, or null.
pub fn member<'a>(value: &'a Value, path: &str) -> &'a Value {
    let step = |value: &'a Value, key: &str| match (value, key.parse::<usize>()) {
        (Value::Array(_), Ok(place)) => &value[place],
        _ => &value[key],
    };
    path.split_terminator('.').fold(value, step)
}

/// The items of a list. Null gives no items, and any other value gives itself.
pub fn members(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}

/// A value as text. Whole numbers have no decimal point, and lists are joined with commas.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        _ => value
            .as_f64()
            .filter(|_| value.is_f64())
            .map_or_else(|| text_of(value), |number| (number + 0.0).to_string()),
    }
}

pub fn is_same(a: &Value, b: &Value) -> bool {
    plain(a).eq_ignore_ascii_case(&plain(b))
}

pub fn with_parameter(url: &str, name: &str, value: &str) -> Result<String> {
    let Ok(mut url) = Url::parse(url) else { fail!(InvalidArgument, "`{}` is not a URL", shown(url)) };
    url.query_pairs_mut().append_pair(name, value);
    Ok(url.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_filled_in_stays_text() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let pieces = ["{q}", "&", "=", "#", "?", "/", "%2F", "+", " ", "'", "é", "a", "\n", "\\", "@"];
            let text: String = (0..=random.usize(..8)).filter_map(|_| random.choice(pieces)).collect();
            let scope = TemplateScope(Arguments::from_iter([("q".to_owned(), json!(text))]));
            let query = Arguments::from_iter([("find".to_owned(), json!("{q}"))]);
            let url = Url::parse(&scope.url("http://localhost/{q}/x", &query).unwrap().unwrap()).unwrap();
            let decoded = |part| percent_encoding::percent_decode_str(part).decode_utf8().unwrap();
            assert_eq!(url.path_segments().unwrap().map(decoded).collect::<Vec<_>>(), [&*text, "x"]);
            assert_eq!(url.query_pairs().collect::<Vec<_>>(), [("find".into(), text.into())]);
        }
    }
}
