//! Text with `{placeholders}`, as Python formats it.

use swathe_core::{Result, fail, unknown_name};

/// Fills in the placeholders. A doubled brace stands for itself, and values are not expanded again.
pub fn fill(template: &str, fields: &[(&str, &str)]) -> Result<String> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        filled += &rest[..at];
        let value;
        (value, rest) = match (after.strip_prefix(brace), after.split_once('}')) {
            (Some(after), _) => (brace, after),
            (None, Some((name, after))) if brace == "{" && name.chars().all(char::is_alphanumeric) => {
                let known = fields.iter().find(|(other, _)| *other == name);
                (
                    known
                        .ok_or_else(|| unknown_name("placeholder", name, fields.iter().map(|field| field.0)))?
                        .1,
                    after,
                )
            }
            _ => fail!(InvalidArgument, "a brace that is not part of a placeholder must be doubled"),
        };
        filled += value;
    }
    Ok(filled + rest)
}

/// Splits a file name into its stem and its extension, which keeps the dot.
pub fn stem_and_extension(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len()))
}
