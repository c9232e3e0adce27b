//! Options from a YAML file.

use serde_yaml::Value;
use swathe_core::{ErrorCode, Result, fail};

use super::Arguments;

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
    match serde_json::to_value(document).map_err(|cause| invalid(&cause))? {
        serde_json::Value::Object(keys) => Ok(keys),
        _ => fail!(InvalidArgument, "it should hold lines of `key: value`"),
    }
}

pub fn to_yaml(value: &serde_json::Value) -> Result<String> {
    serde_yaml::to_string(value).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
}
