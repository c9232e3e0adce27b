//! Fetchez's lists of files: one `path [type] [weight] [uncertainty]` a line.

use swathe_core::{Error, Result, fail, is_url, paths};

use crate::features::decode_text;

/// The extension of a datalist.
pub const EXTENSION: &str = ".datalist";

/// Pairs of quotes, including the curly ones that word processors write.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
/// What a spreadsheet's first row may call each column.
const HEADINGS: [&[&str]; 4] = [
    &["path", "file", "filename", "name", "source", "url"],
    &["type", "format", "data_type", "datatype"],
    &["weight", "w"],
    &["uncertainty", "unc", "u"],
];

/// One line that names a file.
#[derive(Debug, PartialEq)]
pub struct Listed {
    /// The line number, counted from 1.
    pub line: usize,
    /// The path as written: absolute, a URL, or relative to the list.
    pub path: String,
    /// A profile, a reader or a kind of data.
    pub data_type: Option<String>,
    /// The entry's weight, which multiplies the list's own weight.
    pub weight: f64,
    /// The entry's uncertainty, which adds in quadrature to the list's own.
    pub uncertainty: f64,
}

/// The entries of a list.
pub fn parse(bytes: &[u8]) -> Result<Vec<Listed>> {
    let mut entries = Vec::new();
    for (line, text) in (1..).zip(decode_text(bytes).replace("\r\n", "\n").split(['\n', '\r'])) {
        // Lists that were joined end to end keep their byte-order marks, and DOS ends a file with Ctrl-Z.
        let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
        let entry = entry(line, text).map_err(|error: Error| error.within(format_args!("line {line}")))?;
        entries.extend(entry);
    }
    Ok(entries)
}

fn entry(line: usize, text: &str) -> Result<Option<Listed>> {
    if let Some(cells) = split(text, '\t')
        .filter(|cells| cells.len() <= 4 && has_gap(cells) && fits(cells) && !text.starts_with('#'))
    {
        let path = cells[0];
        fail!(
            Damaged,
            "the tabs after `{path}` may hold an empty cell or only line up columns; write `-` in an empty cell, or use one tab"
        );
    }
    let Some(fields) = fields(text) else { fail!(Damaged, "a quote is never closed") };
    let field = |at: usize| fields.get(at).copied().filter(|field| !matches!(*field, "" | "-"));
    if are_headings(&fields) {
        if !(0..4).all(|at| field(at).is_none_or(|own| column_of(own) == Some(at))) {
            fail!(Damaged, "the columns must be path, type, weight and uncertainty, in that order");
        }
        return Ok(None);
    }
    let Some(path) = field(0).filter(|path| !path.starts_with("# ")) else { return Ok(None) };
    if path.contains(char::REPLACEMENT_CHARACTER) {
        fail!(Unsupported, "the path `{path}` is not UTF-8; save the list as UTF-8");
    }
    let amount = |at: usize, name: &str, default: f64| match field(at).map(|own| (own, number(own))) {
        None => Ok(default),
        Some((_, Some(number))) => Ok(number),
        Some((own, None)) => fail!(
            Damaged,
            "the {name} `{own}` is not a number such as 1000 or 0.5; if it is part of the path, put that in quotes"
        ),
    };
    let (weight, uncertainty) = (amount(2, "weight", 1.0)?, amount(3, "uncertainty", 0.0)?);
    Ok(Some(Listed { line, path: path.into(), data_type: field(1).map(Into::into), weight, uncertainty }))
}

/// Parses a number with a decimal point or comma. `1,000` is ambiguous, and is refused.
fn number(text: &str) -> Option<f64> {
    match text.split_once(',') {
        Some((whole, part)) if part.len() == 3 && whole != "0" => None,
        _ => text.replace(',', ".").parse().ok(),
    }
}

fn fields(line: &str) -> Option<Vec<&str>> {
    if line.starts_with('#') || line.starts_with("sep=") {
        return Some(Vec::new());
    }
    if let Some(cells) = ['\t', ';', ','].into_iter().find_map(|mark| cells(line, mark)) {
        return Some(cells);
    }
    let words = words(line)?;
    // An unquoted path with spaces runs to the first word that ends in an extension or a slash.
    let is_bare =
        words.first().is_some_and(|first| line.starts_with(first) && !is_url(first) && !ends_path(first));
    let last = words.iter().position(|word| ends_path(word)).filter(|_| is_bare && !fits(&words));
    let Some(last) = last else { return Some(words) };
    let end = words[last].as_ptr().addr() + words[last].len() - line.as_ptr().addr();
    Some([&line[..end]].into_iter().chain(words[last + 1..].iter().copied()).collect())
}

/// Whether an empty cell comes ahead of a full one.
fn has_gap(cells: &[&str]) -> bool {
    cells.iter().take(4).skip_while(|cell| !cell.is_empty()).any(|cell| !cell.is_empty())
}

fn split(line: &str, mark: char) -> Option<Vec<&str>> {
    let (mut rest, mut cells) = (Some(line), Vec::new());
    while let Some(text) = rest.map(|text| text.trim_start_matches(' ')).filter(|text| !is_comment(text)) {
        let (cell, after) = match quoted(text) {
            Some(parts) => parts?,
            None => text.split_at(text.find(mark).unwrap_or(text.len())),
        };
        let after = after.trim_start_matches(' ');
        rest = if after.is_empty() { None } else { Some(after.strip_prefix(mark)?) };
        cells.push(cell.trim());
    }
    Some(cells)
}

/// The row that a spreadsheet would have saved as `line`, with `mark` between its cells.
fn cells(line: &str, mark: char) -> Option<Vec<&str>> {
    let cells = split(line, mark)?;
    let [path, data_type, ..] = cells[..] else { return None };
    // The mark is no delimiter if it is inside a file name or a URL's query, or is only padding among spaces.
    let is_whole = quoted(line).is_some() || !path.split_whitespace().rev().skip(1).any(ends_path);
    let is_apart = match mark {
        '\t' => !has_gap(&cells) && (ends_path(path) || !path.contains(' ') || quoted(line).is_some()),
        _ => {
            !(is_url(path) && path.contains('?'))
                && (ends_path(path) || cells.len() > 2 || data_type.is_empty())
        }
    };
    let is_row = mark != '\t' && ends_path(path) && cells.len() > 2;
    (is_whole && is_apart && (is_row || are_headings(&cells) || fits(&cells))).then_some(cells)
}

fn column_of(heading: &str) -> Option<usize> {
    HEADINGS.iter().position(|names| names.contains(&&*heading.to_lowercase()))
}

fn are_headings(fields: &[&str]) -> bool {
    fields.len() > 1 && fields[..2].iter().all(|field| column_of(field).is_some())
}

/// Whether `text` starts a comment. A spreadsheet's error value, such as `#DIV/0!` or `#N/A`, does not.
fn is_comment(text: &str) -> bool {
    let word = text.split([',', ';', '\t', ' ']).next().unwrap_or("");
    let is_failure =
        word == "#N/A" || word.ends_with(['!', '?']) && word.len() > 3 && !word.contains(char::is_lowercase);
    text.starts_with('#') && !is_failure
}

/// Whether what follows the first field could be a type and numbers.
fn fits(fields: &[&str]) -> bool {
    let is_type = |field: &&str| !ends_path(field) && !field.contains(['/', '\\', ' ']);
    let is_number =
        |field: &&str| matches!(*field, "" | "-") || field.replace(',', ".").parse::<f64>().is_ok();
    fields.get(1).is_none_or(is_type) && fields.iter().skip(2).take(2).all(is_number)
}

fn ends_path(word: &str) -> bool {
    let extension = paths::extension(word);
    word.ends_with(['/', '\\'])
        || extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
}

/// What is within the quotes that `text` starts with, and what follows them. `Some(None)` if they are never closed.
fn quoted(text: &str) -> Option<Option<(&str, &str)>> {
    QUOTES.iter().find_map(|&(open, close)| Some(text.strip_prefix(open)?.split_once(close)))
}

/// Splits a line at whitespace, outside quotes. Backslashes escape nothing, since Windows paths have them.
fn words(mut rest: &str) -> Option<Vec<&str>> {
    let mut words = Vec::new();
    loop {
        rest = rest.trim_start();
        if rest.is_empty() || is_comment(rest) {
            return Some(words);
        }
        let word;
        (word, rest) = match quoted(rest) {
            Some(parts) => parts?,
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word);
    }
}
