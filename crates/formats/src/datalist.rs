//! Fetchez's lists of files: one `path [type] [weight] [uncertainty]` a line.

use swathe_core::{Result, fail};

use crate::features::decode_text;

/// What a list's name ends in.
pub const EXTENSION: &str = ".datalist";

/// One line that names a file.
#[derive(Debug, PartialEq)]
pub struct Listed {
    /// Counted from 1.
    pub line: usize,
    /// As written: absolute, a URL, or relative to the list.
    pub path: String,
    /// A profile, a reader or a kind of data.
    pub data_type: Option<String>,
    /// It multiplies the list's own.
    pub weight: f64,
    /// It adds to the list's own, in quadrature.
    pub uncertainty: f64,
}

/// The entries of a list.
pub fn parse(bytes: &[u8]) -> Result<Vec<Listed>> {
    let mut entries = Vec::new();
    for (line, text) in (1..).zip(decode_text(bytes).replace("\r\n", "\n").split(['\n', '\r'])) {
        let Some(words) = words(text) else { fail!(Damaged, "line {line} has a quote that is never closed") };
        let word = |at: usize| words.get(at).copied().filter(|word| *word != "-");
        let number = |at: usize, name: &str, default: f64| match word(at).map(str::parse) {
            None => Ok(default),
            Some(Ok(number)) => Ok(number),
            Some(Err(_)) => {
                fail!(
                    Damaged,
                    "line {line}: the {name} `{}` is not a number; put a path with spaces in quotes",
                    words[at]
                )
            }
        };
        if let Some(path) = word(0) {
            let (weight, uncertainty) = (number(2, "weight", 1.0)?, number(3, "uncertainty", 0.0)?);
            entries.push(Listed {
                line,
                path: path.into(),
                data_type: word(1).map(Into::into),
                weight,
                uncertainty,
            });
        }
    }
    Ok(entries)
}

/// Backslashes are plain characters, since they are in Windows paths.
fn words(mut rest: &str) -> Option<Vec<&str>> {
    let mut words = Vec::new();
    loop {
        rest = rest.trim_start();
        let word;
        (word, rest) = match rest.chars().next() {
            None | Some('#') => return Some(words),
            Some(quote @ ('"' | '\'')) => rest[1..].split_once(quote)?,
            Some(_) => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word);
    }
}
