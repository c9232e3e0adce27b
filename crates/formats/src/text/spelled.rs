//! Keeps fields as written, for columns that would lose something as 64-bit floats.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, NumberType, Remedy, Values};

use super::{
    dialect::Dialect,
    fields::{Delimiter, Record, unescaped},
};
use crate::texts::{Loss, Lost, Strings};

/// From this magnitude on, a float cannot hold every integer.
pub const INEXACT: f64 = (1_u64 << 53) as f64;

/// A column whose text is kept.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextColumn {
    pub name: String,
    pub at: usize,
    /// Whether the column is mostly numbers, whose decimal commas and thousands separators are then normalised.
    pub has_numbers: bool,
}

/// A column of numbers.
#[derive(Clone, Serialize, Deserialize)]
pub struct NumberColumn {
    pub name: String,
    pub at: usize,
    pub number: NumberType,
}

impl NumberColumn {
    pub fn is_long(&self) -> bool {
        matches!(self.number, NumberType::U64 | NumberType::I64)
    }
}

impl TextColumn {
    pub fn keep(&self, record: &Record, dialect: &Dialect, strings: &mut Strings) {
        let field = record.field(self.at);
        if self.has_numbers {
            if let Some(plain) = dialect.notation.respelled(field) {
                return strings.push(&plain);
            }
        } else if self.at + 1 == dialect.width && record.filled() > dialect.width {
            // A closing remark may be several words.
            let Delimiter(gap) = dialect.delimiter;
            return strings.push(&record.fields[self.at..record.filled()].join(&gap));
        }
        strings.push(&unescaped(field));
    }
}

/// Parses a column as 64-bit integers, and says whether every field was one. Any other field gives 0.
pub fn integers(strings: &Strings, rows: usize, number: NumberType) -> (Values, bool) {
    fn parsed<T: std::str::FromStr + Default>(strings: &Strings, rows: usize) -> (Vec<T>, bool) {
        let mut is_whole = true;
        let parse = |row| {
            let value = str::from_utf8(strings.get(row)).ok().and_then(|text| text.parse().ok());
            is_whole &= value.is_some();
            value.unwrap_or_default()
        };
        ((1..=rows).map(parse).collect(), is_whole)
    }
    if number == NumberType::U64 {
        let (values, is_whole) = parsed::<u64>(strings, rows);
        return (values.into(), is_whole);
    }
    let (values, is_whole) = parsed::<i64>(strings, rows);
    (values.into(), is_whole)
}

/// What is lost when the numeric `field` is held as a float.
#[inline(always)]
pub fn lost_of(field: &[u8], value: f64) -> Option<Lost> {
    let is_whole = || field.strip_prefix(b"-").unwrap_or(field).iter().all(u8::is_ascii_digit);
    match field {
        // A number beyond 2^64 is not an id, so its last digits do not matter.
        _ if (INEXACT..=INEXACT * 2048.0).contains(&value.abs()) && is_whole() => Some(Lost::Digits),
        [b'0', b'0'..=b'9', ..] if is_whole() => Some(Lost::Zeros),
        _ => None,
    }
}

pub fn loss(NumberColumn { name, number, .. }: &NumberColumn, lost: Lost) -> Loss {
    let cause = match lost {
        Lost::Zeros => "lose their leading zeros",
        Lost::Words if number.is_float() => "that are not numbers are read as NaN",
        Lost::Words => "that are not whole numbers are read as 0",
        Lost::Digits => "beyond 2^53 are rounded",
    };
    let mut error = ErrorCode::InvalidArgument.error(format!("values of `{name}` {cause}"));
    if lost != Lost::Words {
        error =
            error.with(Remedy::reader("integer_columns", "read that column as 64-bit integers").value(name));
    }
    let error = error.with(Remedy::reader("text_columns", "read that column as text").value(name));
    Loss { column: name.clone(), lost, error }
}
