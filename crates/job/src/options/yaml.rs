//! Options from a YAML file.

use serde_json::Value as Json;
use serde_yaml::Value;
use swathe_core::{Arguments, ErrorCode, Result, fail, paths};

/// The parser's time grows with the square of the depth, so depth is limited.
const MAX_OPEN_BRACKETS: usize = 1000;

/// A document that is one mapping. A key that comes twice is an error.
pub fn from_yaml(text: &str) -> Result<Arguments> {
    let invalid =
        |cause: &dyn std::fmt::Display| ErrorCode::InvalidArgument.error(format!("not valid YAML: {cause}"));
    // A no-break space and a Markdown fence look right in an editor, and the parser's own message does not name them.
    let line_with = |has: fn(&str) -> bool| text.lines().position(has).map(|index| index + 1);
    if let Some(line) = line_with(|line| {
        line.split_once(':').is_some_and(|(key, value)| !key.contains('#') && value.starts_with('\u{a0}'))
    }) {
        return Err(invalid(&format_args!("line {line} has a no-break space after its colon")));
    }
    if let Some(line) = line_with(|line| line.starts_with("```")) {
        return Err(invalid(&format_args!("line {line} is the fence of a Markdown code block; remove it")));
    }
    let still_open = |open: usize, byte| match byte {
        b'[' | b'{' => (open < MAX_OPEN_BRACKETS).then_some(open + 1),
        b']' | b'}' => Some(open.saturating_sub(1)),
        _ => Some(open),
    };
    if text.bytes().try_fold(0, still_open).is_none() {
        return Err(invalid(&format_args!("over {MAX_OPEN_BRACKETS} brackets are open at once")));
    }
    let parsed = serde_yaml::from_str(text);
    if let Some(fault) = parsed.as_ref().err().and_then(serde_yaml::Error::location) {
        check_paths(text, |line, _| line == fault.line())?;
    }
    let mut document: Value = parsed.map_err(|cause| match line_with(|line| line.starts_with('\t')) {
        Some(line) => {
            invalid(&format_args!("{cause}; line {line} is indented with a tab, and YAML takes only spaces"))
        }
        None => invalid(&cause),
    })?;
    document.apply_merge().map_err(|cause| invalid(&cause))?;
    let document = serde_json::to_value(document).map_err(|cause| invalid(&cause))?;
    // Double quotes inside a plain or single-quoted string do not start escapes.
    if find_text(&document, &has_escaped).is_some() {
        check_paths(text, |_, path| find_text(&document, &|text| text.contains(path)).is_none())?;
    }
    if let Some(text) = find_text(&document, &|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        fail!(InvalidArgument, "`{text}` is not UTF-8; save the file as UTF-8");
    }
    match document {
        Json::Object(keys) => Ok(keys),
        _ => fail!(InvalidArgument, "it should hold lines of `key: value`"),
    }
}

/// Fails for a path such as `"C:\temp"` or `"out\all.csv"` if `is_misread` holds for its line number and text.
fn check_paths(text: &str, is_misread: impl Fn(usize, &str) -> bool) -> Result<()> {
    let has_path = |(line, number): &(&str, usize)| {
        quoted(line).any(|path| is_escaped_path(path) && is_misread(*number, path))
    };
    match text.lines().zip(1..).find(has_path) {
        Some((_, line)) => fail!(
            InvalidArgument,
            "line {line} has a Windows path in double quotes, where a backslash starts an escape; use single quotes"
        ),
        None => Ok(()),
    }
}

/// Whether `text` holds a character that a backslash and a letter can stand for.
fn has_escaped(text: &str) -> bool {
    text.contains(|c: char| c.is_control() || matches!(c, '\u{a0}' | '\u{2028}' | '\u{2029}'))
}

/// The parts of a line that are between double quotes, ahead of any comment.
fn quoted(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split('"').enumerate();
    let code = parts.take_while(|(at, part)| at % 2 == 1 || !part.contains('#'));
    code.filter_map(|(at, part)| (at % 2 == 1).then_some(part))
}

/// Programs that write YAML use `\n`, `\t` and numbers. So `\n` and `\t` suggest a Windows path only if the text starts like one.
fn is_escaped_path(text: &str) -> bool {
    let is_file = !text.contains(' ') && paths::extension(text).starts_with(char::is_alphabetic);
    let is_rooted = text.starts_with(char::is_alphabetic) && text.get(1..3) == Some(r":\")
        || is_file && [r".\", r"..\", r"\\"].iter().any(|root| text.starts_with(root));
    let is_slip = |escape: &str| match escape.chars().next() {
        None | Some('/') => false,
        Some('n' | 't') => is_rooted,
        Some(letter) => (is_rooted || is_file) && !is_code_point(letter, escape),
    };
    text.replace(r"\\", "").split('\\').skip(1).any(is_slip)
}

fn is_code_point(letter: char, escape: &str) -> bool {
    let digits = match letter {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return false,
    };
    escape.get(1..=digits).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The first text that `is_sought`, other than those which are only for people to read.
fn find_text<'a>(value: &'a Json, is_sought: &dyn Fn(&str) -> bool) -> Option<&'a str> {
    match value {
        Json::String(text) => is_sought(text).then_some(text),
        Json::Array(items) => items.iter().find_map(|item| find_text(item, is_sought)),
        Json::Object(keys) => {
            let matters = |key: &str| key == "name" || !DESCRIPTIVE.contains(&key);
            keys.iter().filter(|(key, _)| matters(key)).find_map(|(key, value)| {
                is_sought(key).then_some(key.as_str()).or_else(|| find_text(value, is_sought))
            })
        }
        _ => None,
    }
}

pub fn to_yaml(value: &Json) -> Result<String> {
    serde_yaml::to_string(value).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
}

/// Keys that any document may have, for people to read.
pub const DESCRIPTIVE: [&str; 12] = [
    "name",
    "description",
    "desc",
    "category",
    "tags",
    "topics",
    "use_cases",
    "relationships",
    "products",
    "provider",
    "version",
    "stream-type",
];
