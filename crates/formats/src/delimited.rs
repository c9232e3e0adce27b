//! Writing points as lines of text.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, Result, Values};

use crate::{precision::power_of_ten, rows::nearest, texts::Texts};

/// The largest magnitude that [`nearest`] rounds.
const MAX_STEPS: f64 = (1_u64 << 51) as f64;
/// Caps the line length used to reserve memory: a longer first line holds text, and is not typical.
const USUAL_LINE_BYTES: usize = 256;

/// Turns the rows of a chunk into lines.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoder {
    /// The output's columns, in order. None for a column that this source lacks.
    pub cells: Vec<Option<Cell>>,
    /// The byte between fields.
    pub delimiter: u8,
}

/// How one column is written.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cell {
    /// The column's name.
    pub column: String,
    /// The decimals of floating-point values. Without this, each gets the fewest digits that read back exactly.
    pub decimals: Option<u8>,
    /// Whether the source's own text is copied, rather than numbers being formatted.
    pub is_text: bool,
}

/// A column that is ready to be printed.
enum Printer<'a> {
    Always(&'static [u8]),
    Values(&'a Values),
    /// Values as whole multiples of the last decimal place, and the number of decimals.
    Fixed(Vec<i64>, usize),
    /// Text fields, and the delimiter, which calls for quotes if a field contains it.
    Text(Vec<&'a [u8]>, u8),
}

/// The line that names the columns.
pub fn header<'a>(names: impl Iterator<Item = &'a str>, delimiter: u8) -> String {
    names.map(|name| text_field(name, delimiter)).collect::<Vec<_>>().join(&char::from(delimiter).to_string())
        + "\n"
}

/// Escapes text so that a spreadsheet cannot take it for a formula, and it cannot break its line.
pub fn text_field(text: &str, delimiter: u8) -> String {
    let mut field = Vec::new();
    guarded(text.replace(char::is_control, " ").as_bytes(), delimiter, &mut field);
    String::from_utf8_lossy(&field).into()
}

/// Appends text, escaped so that it cannot pass for a formula or a comment. Line ends and tabs are kept, in quotes.
fn guarded(text: &[u8], delimiter: u8, line: &mut Vec<u8>) {
    // A spreadsheet may split at a comma or a semicolon, whichever delimiter we chose.
    let is_quoted = text.iter().any(|byte| *byte == delimiter || b"\",;#\n\r\t".contains(byte))
        || matches!(text, [b'%' | b'>', ..] | [b'/', b'/', ..]);
    line.extend(is_quoted.then_some(b'"'));
    let start = String::from_utf8_lossy(text);
    let start = start.trim_start_matches(|letter: char| letter.is_whitespace() || letter.is_control());
    line.extend((start != "-" && start.starts_with(['=', '+', '-', '@'])).then_some(b'\''));
    for &byte in text {
        line.extend((byte == b'"').then_some(b'"'));
        line.push(if byte.is_ascii_control() && !b"\n\r\t".contains(&byte) { b' ' } else { byte });
    }
    line.extend(is_quoted.then_some(b'"'));
}

/// Appends a field in its source's own spelling.
fn spelled(field: &[u8], delimiter: u8, line: &mut Vec<u8>) {
    let is_number = || fast_float2::parse::<f64, _>(field).is_ok_and(f64::is_finite);
    match field {
        [] if delimiter == b' ' => line.extend_from_slice(b"NaN"),
        _ if field.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'.') || is_number() => {
            line.extend_from_slice(field)
        }
        _ => guarded(field, delimiter, line),
    }
}

/// Each of the first `count` values, in the fewest digits that give it back.
pub(crate) fn printed(values: &Values, count: usize) -> Vec<String> {
    let print = |row| {
        let mut text = Vec::new();
        Printer::Values(values).print(row, &mut text);
        String::from_utf8_lossy(&text).into()
    };
    (0..count).map(print).collect()
}

impl Encoder {
    /// The columns that the encoder reads as text if `as_text`, or else those that it reads as numbers.
    pub fn columns(&self, as_text: bool) -> Vec<String> {
        let cells = self.cells.iter().flatten().filter(|cell| cell.is_text == as_text);
        cells.map(|cell| cell.column.clone()).collect()
    }

    /// One line for each row.
    pub fn encode(&self, chunk: &Chunk, texts: &Texts) -> Result<Vec<u8>> {
        // With spaces as the delimiter, an empty field would vanish.
        let missing = Printer::Always(if self.delimiter == b' ' { b"NaN" } else { b"" });
        let printer = |cell: &Cell| match cell.is_text {
            true => Ok(Printer::Text(texts.of(&cell.column, chunk)?, self.delimiter)),
            false => cell.printer(chunk),
        };
        let printers = self.cells.iter().flatten().map(printer).collect::<Result<Vec<_>>>()?;
        let mut present = printers.iter();
        let printers: Vec<_> = self
            .cells
            .iter()
            .map(|cell| cell.as_ref().and_then(|_| present.next()).unwrap_or(&missing))
            .collect();
        let mut text = Vec::new();
        for row in 0..chunk.length {
            for printer in &printers {
                printer.print(row, &mut text);
                text.push(self.delimiter);
            }
            text.pop();
            text.push(b'\n');
            if row == 0 {
                text.reserve(text.len().min(USUAL_LINE_BYTES) * chunk.length / 4 * 5);
            }
        }
        Ok(text)
    }
}

impl Cell {
    fn printer<'a>(&self, chunk: &'a Chunk) -> Result<Printer<'a>> {
        let values = chunk
            .get(&self.column)
            .ok_or_else(|| ErrorCode::Internal.error(format!("no column `{}`", self.column)))?;
        if let (Values::F32(_) | Values::F64(_), Some(decimals)) = (values, self.decimals) {
            let (floats, power) = (values.to_f64(), power_of_ten(decimals));
            if floats.iter().fold(true, |all, value| all & ((value * power).abs() < MAX_STEPS)) {
                let steps = floats.into_iter().map(|value| nearest(value * power) as i64);
                return Ok(Printer::Fixed(steps.collect(), decimals.into()));
            }
        }
        Ok(Printer::Values(values))
    }
}

impl Printer<'_> {
    #[inline]
    fn print(&self, row: usize, text: &mut Vec<u8>) {
        match self {
            Self::Always(bytes) => text.extend_from_slice(bytes),
            Self::Fixed(steps, decimals) => fixed(steps[row], *decimals, text),
            Self::Text(fields, delimiter) => spelled(fields[row], *delimiter, text),
            Self::Values(Values::U8(values)) if values[row] < 10 => text.push(b'0' + values[row]),
            Self::Values(Values::U8(values)) => integer(values[row], text),
            Self::Values(Values::I8(values)) => integer(values[row], text),
            Self::Values(Values::U16(values)) => integer(values[row], text),
            Self::Values(Values::I16(values)) => integer(values[row], text),
            Self::Values(Values::U32(values)) => integer(values[row], text),
            Self::Values(Values::I32(values)) => integer(values[row], text),
            Self::Values(Values::U64(values)) => integer(values[row], text),
            Self::Values(Values::I64(values)) => integer(values[row], text),
            Self::Values(Values::F32(values)) => shortest(values[row], text),
            Self::Values(Values::F64(values)) => shortest(values[row], text),
        }
    }
}

fn integer(value: impl itoa::Integer, text: &mut Vec<u8>) {
    text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

fn shortest(value: impl zmij::Float, text: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    text.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits));
}

/// Adds a number of `steps` of its last decimal.
pub(crate) fn fixed(steps: i64, decimals: usize, text: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(steps.unsigned_abs()).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    if steps < 0 {
        text.push(b'-');
    }
    text.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        text.push(b'.');
        text.resize(text.len() + decimals - fraction.len(), b'0');
        text.extend_from_slice(fraction);
    }
}
