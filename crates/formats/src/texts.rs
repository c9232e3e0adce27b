//! Columns of text, which travel beside a chunk from a table's decoder to a writer.
//!
//! A chunk holds only numbers. Its column [`ROW`] says which text belongs to each point, whatever hooks have removed.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, Result, Values, fail};

/// The column that numbers a piece's points from 1. A point with any other number has no text.
pub const ROW: &str = "#row";

/// A column of a table.
#[derive(Clone, Debug)]
pub struct TableColumn {
    /// The column's name.
    pub name: String,
    /// What the column holds, judging by the first lines.
    pub holds: Holds,
}

/// The kind of values in a table's column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Coordinates, and the other columns that have a meaning in Swathe.
    Measures,
    /// The user's own numbers, which can also be read as written.
    Numbers,
    /// Words, or digits that a number would not give back, such as `007`.
    Labels,
}

/// A report that reading a column as numbers lost something.
pub struct Loss {
    /// The column's name.
    pub column: String,
    /// What was lost.
    pub lost: Lost,
    /// The cause and its remedies.
    pub error: Error,
}

/// What is lost when a field is read as a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lost {
    /// Leading zeros.
    Zeros,
    /// The whole field, since it is not a number of the column's type.
    Words,
    /// The last digits, so that one id may be mistaken for another.
    Digits,
}

/// A piece's columns of text, by name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Texts(pub Vec<(String, Strings)>);

/// One column's fields, in the file's own encoding unless that is UTF-16.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Strings {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Texts {
    /// The text of each of the chunk's points in the column `name`.
    pub fn of<'a>(&'a self, name: &str, chunk: &Chunk) -> Result<Vec<&'a [u8]>> {
        match (self.0.iter().find(|(own, _)| own == name), chunk.get(ROW)) {
            (Some((_, strings)), Some(Values::U32(rows))) => {
                Ok(rows.iter().map(|&row| strings.get(row as usize)).collect())
            }
            _ => fail!(Internal, "no text of the column `{name}`"),
        }
    }
}

impl Strings {
    /// Adds the next row's field.
    pub fn push(&mut self, field: &[u8]) {
        self.bytes.extend_from_slice(field);
        self.ends.push(self.bytes.len() as u32);
    }

    /// The field of a row, counted from 1. It is empty for any other row.
    pub(crate) fn get(&self, row: usize) -> &[u8] {
        let end_of = |row: usize| self.ends.get(row.checked_sub(1)?).map(|&end| end as usize);
        end_of(row).map_or(&[], |end| &self.bytes[end_of(row - 1).unwrap_or(0)..end])
    }
}
