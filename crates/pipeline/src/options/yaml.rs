//! Options from a YAML file.

use serde_yaml::Value;
use swathe_core::{ErrorCode, Result, fail, paths};

use super::Arguments;
use crate::library::DESCRIPTIVE;

/// The parser takes time in the square of the depth.
const MAX_OPEN_BRACKETS: usize = 1000;

/// A document that is one mapping. A key that comes twice is an error.
pub fn from_yaml(text: &str) -> Result<Arguments> {
    let invalid =
        |cause: &dyn std::fmt::Display| ErrorCode::InvalidArgument.error(format!("not valid YAML: {cause}"));
    // These two look right in an editor, and the parser's own message does not name them.
    let line_with = |has: fn(&str) -> bool| text.lines().position(has).map(|index| index + 1);
    if let Some(line) = line_with(|line| {
        line.split_once(':').is_some_and(|(key, value)| !key.contains('#') && value.starts_with('\u{a0}'))
    }) {
        return Err(invalid(&format_args!("line {line} has a no-break space after its colon")));
    }
    if let Some(line) = line_with(|line| line.starts_with("```")) {
        return Err(invalid(&format_args!("line {line} is the fence of a Markdown code block; remove it")));
    }
    if let Some(line) = line_with(has_escaped_path) {
        return Err(invalid(&format_args!(
            "line {line} has a Windows path in double quotes, where a backslash starts an escape; use single quotes"
        )));
    }
    let still_open = |open: usize, byte| match byte {
        b'[' | b'{' => (open < MAX_OPEN_BRACKETS).then_some(open + 1),
        b']' | b'}' => Some(open.saturating_sub(1)),
        _ => Some(open),
    };
    if text.bytes().try_fold(0, still_open).is_none() {
        return Err(invalid(&format_args!("over {MAX_OPEN_BRACKETS} brackets are open at once")));
    }
    let mut document: Value =
        serde_yaml::from_str(text).map_err(|cause| match line_with(|line| line.starts_with('\t')) {
            Some(line) => invalid(&format_args!(
                "{cause}; line {line} is indented with a tab, and YAML takes only spaces"
            )),
            None => invalid(&cause),
        })?;
    document.apply_merge().map_err(|cause| invalid(&cause))?;
    let document = serde_json::to_value(document).map_err(|cause| invalid(&cause))?;
    if let Some(text) = garbled(&document) {
        fail!(InvalidArgument, "`{text}` is not UTF-8; save the file as UTF-8");
    }
    match document {
        serde_json::Value::Object(keys) => Ok(keys),
        _ => fail!(InvalidArgument, "it should hold lines of `key: value`"),
    }
}

/// As in `"C:\temp\new"` or `"tiles\a.laz"`.
fn has_escaped_path(line: &str) -> bool {
    let is_path = |text: &str| {
        let is_file = !text.contains(' ') && paths::extension(text).starts_with(char::is_alphabetic);
        let is_escaped =
            text.replace(r"\\", "").split('\\').skip(1).any(|rest| !rest.is_empty() && !is_code_point(rest));
        is_escaped && (is_file || text.get(1..3) == Some(r":\"))
    };
    let before = line.split('"').next().unwrap_or("");
    before.trim_end().ends_with([':', '-', '[', ','])
        && !before.contains(['#', '\''])
        && line.split('"').skip(1).step_by(2).any(is_path)
}

/// Programs that write YAML spell letters beyond ASCII so.
fn is_code_point(escape: &str) -> bool {
    let digits = match escape.as_bytes()[0] {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => return escape.starts_with('/'),
    };
    escape.get(1..=digits).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The first text that lost a character in decoding, other than those which are only for people to read.
fn garbled(value: &serde_json::Value) -> Option<&str> {
    match value {
        serde_json::Value::String(text) => text.contains(char::REPLACEMENT_CHARACTER).then_some(text),
        serde_json::Value::Array(items) => items.iter().find_map(garbled),
        serde_json::Value::Object(keys) => {
            let matters = |key: &str| key == "name" || !DESCRIPTIVE.contains(&key);
            keys.iter().filter(|(key, _)| matters(key)).find_map(|(_, value)| garbled(value))
        }
        _ => None,
    }
}

pub fn to_yaml(value: &serde_json::Value) -> Result<String> {
    serde_yaml::to_string(value).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
}
