//! Writing points as lines of text.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, Result, Values};

use crate::{precision::power_of_ten, rows::nearest};

/// The largest magnitude that [`nearest`] rounds.
const MAX_STEPS: f64 = (1_u64 << 51) as f64;

/// Turns the rows of a chunk into lines.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoder {
    /// In order. None for a column that this source lacks.
    pub cells: Vec<Option<Cell>>,
    /// The byte between them.
    pub delimiter: u8,
}

/// How one column is written.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cell {
    /// Its name.
    pub column: String,
    /// For floating-point values. Without it, each has the fewest digits that give it back exactly.
    pub decimals: Option<u8>,
}

/// A column that is ready to be printed.
enum Printer<'a> {
    Always(&'static [u8]),
    Values(&'a Values),
    /// Whole numbers of the last decimal.
    Fixed(Vec<i64>, usize),
}

/// The line that names the columns.
pub fn header<'a>(names: impl Iterator<Item = &'a str>, delimiter: u8) -> String {
    names.map(|name| text_field(name, delimiter)).collect::<Vec<_>>().join(&char::from(delimiter).to_string())
        + "\n"
}

/// Text that cannot be taken for a formula, or break its line apart.
pub fn text_field(text: &str, delimiter: u8) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let text = format!("{guard}{}", text.replace(char::is_control, " "));
    // A spreadsheet may split at any of these, whichever we chose.
    match text.contains([char::from(delimiter), '"', ',', ';']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

impl Encoder {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<String> {
        self.cells.iter().flatten().map(|cell| cell.column.clone()).collect()
    }

    /// One line for each row.
    pub fn encode(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        // Between spaces an empty field would vanish.
        let missing = Printer::Always(if self.delimiter == b' ' { b"NaN" } else { b"" });
        let printers =
            self.cells.iter().flatten().map(|cell| cell.printer(chunk)).collect::<Result<Vec<_>>>()?;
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
                text.reserve(text.len() * chunk.length / 4 * 5);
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

fn fixed(steps: i64, decimals: usize, text: &mut Vec<u8>) {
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
