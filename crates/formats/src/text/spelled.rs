//! Keeping fields as they are written, for the columns of which a 64-bit float would lose something.

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, NumberType, Remedy, Values};

use super::{
    dialect::Dialect,
    fields::{Delimiter, Record, unescaped},
};
use crate::texts::Strings;

/// From here on, a float cannot hold every integer.
pub const INEXACT: f64 = (1_u64 << 53) as f64;

/// A column whose text is kept.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spelled {
    pub name: String,
    pub at: usize,
    /// Whether it is mostly numbers, which lose their decimal commas and thousands separators.
    pub has_numbers: bool,
}

impl Spelled {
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

/// The whole numbers of a column, and whether each field was one. Any other gives 0.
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

/// That the numbers of the column `name` do not tell all that it holds.
pub fn loss(name: &str, cause: &str) -> Error {
    let remedy = Remedy::reader("text_columns", "read that column as text").value(name);
    ErrorCode::InvalidArgument.error(format!("values of `{name}` {cause}")).with(remedy)
}
