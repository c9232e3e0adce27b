//! Decides which lines of a table are rows, and reads each row's coordinates. Points and sites share this.

use serde::{Deserialize, Serialize};
use swathe_core::{Remedy, Result, counted, fail};

use super::{
    angle::{Angle, Hemisphere},
    args::Scaling,
    fields::{Delimiter, Record},
    number::{Notation, is_absent, is_number, shown},
};

pub const AXES: [&str; 3] = ["x", "y", "z"];
/// The largest latitude accepted, since the rounded rows of a global grid may overshoot 90 degrees.
pub const POLE: f64 = 90.01;

/// How a table is written.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub notation: Notation,
    /// The usual number of fields in a line.
    pub width: usize,
    /// One past the last column of numbers.
    pub numbers_end: usize,
    /// The positions of the text columns.
    pub texts: Vec<usize>,
    /// The x, y and, except for sites, z columns.
    pub axes: Vec<CoordinateColumn>,
    /// Whether x and y are longitude and latitude.
    pub is_in_degrees: bool,
    pub header: Vec<u8>,
    /// Whether each scan begins with its number of points, as in Leica's PTS.
    pub has_counts: bool,
    pub is_ragged: bool,
    pub commented: Commented,
}

/// Where a coordinate is, and how it is written.
#[derive(Clone, Serialize, Deserialize)]
pub struct CoordinateColumn {
    pub at: usize,
    pub scaling: Scaling,
    /// Whether the scaling negates the coordinate, because the column's name says west or south.
    pub is_reversed: bool,
    /// The column that holds the hemisphere letter.
    pub letter_at: Option<usize>,
    /// How many of the following columns hold minutes and seconds.
    pub parts: usize,
}

impl CoordinateColumn {
    /// The columns that hold the coordinate's minutes, seconds and hemisphere.
    pub fn other_columns(&self) -> impl Iterator<Item = usize> {
        (self.at + 1..=self.at + self.parts).chain(self.letter_at)
    }

    /// Whether the coordinate is in a single column.
    pub fn is_single(&self) -> bool {
        self.other_columns().next().is_none()
    }
}

/// How to treat a line that starts like a comment, but has the fields of a row.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Commented {
    /// As a comment, because the first column is a coordinate or the user has said so.
    Comment,
    /// As a row, because the user has said so.
    Row,
    /// The first column holds names, so `#12` is a name and `# A` is ambiguous.
    AmongNames,
    /// The first column holds numbers, so `# 12` is a comment and `#12` is ambiguous.
    AmongNumbers,
}

impl Dialect {
    /// Reads the record at `at`, and advances `at` to the next. Returns whether the record is a row, or why it is a bad
    /// row.
    pub fn next_row<'a>(&self, text: &'a [u8], at: &mut usize, record: &mut Record<'a>) -> Result<bool> {
        let start = *at;
        *at = self.delimiter.split(text, start, record);
        if record.is_comment {
            if self.commented == Commented::Comment {
                return Ok(false);
            }
            let end = self.delimiter.split_as_row(text, start, record);
            if !self.is_commented_row(record)? {
                return Ok(false);
            }
            *at = end;
        }
        // In a text column `#` starts no comment, as in the address `12 #3 Main Street`.
        if record.has_remark && self.texts.contains(&(record.fields.len() - 1)) {
            *at = self.delimiter.split_whole(text, start, record);
        }
        if record.filled() == 0 || record.text == self.header || (self.has_counts && record.is_count()) {
            return Ok(false);
        }
        if record.is_total() {
            fail!(Damaged, [skip_bad_lines()], "it is a row of totals");
        }
        self.check_width(record).map(|()| true)
    }

    fn is_commented_row(&self, record: &Record) -> Result<bool> {
        let placed = (0..self.axes.len()).filter(|&axis| self.coordinate(record, axis).is_ok()).count();
        let has_label = self.delimiter != Delimiter::BLANKS || record.has_joined_mark();
        let is_short = self.is_ragged && record.fields.len() < self.width;
        let has_width = record.fields.len() == self.width || is_short || self.ends_alike(record);
        if !has_label || !has_width || placed + 1 < self.axes.len() {
            return Ok(false);
        }
        match (self.commented, record.has_joined_mark()) {
            (Commented::Row, _) | (Commented::AmongNames, true) => Ok(true),
            (Commented::Comment, _) | (Commented::AmongNumbers, false) => Ok(false),
            _ if placed < self.axes.len() => Ok(false),
            _ => fail!(
                Damaged,
                [
                    Remedy::reader("commented_rows", "read such lines").value("read"),
                    Remedy::reader("commented_rows", "take them for comments").value("skip"),
                ],
                "`{}` may be a label, or may start a comment",
                shown(record.field(0))
            ),
        }
    }

    fn ends_alike(&self, Record { fields, .. }: &Record) -> bool {
        fields.get(self.numbers_end - 1).is_some_and(|last| is_number(last) || is_absent(last))
            && !fields.get(self.numbers_end).is_some_and(|next| is_number(next))
    }

    /// Checks the number of fields. A wrong number may shift the columns, unless the numbers end where they do on other
    /// lines.
    fn check_width(&self, record: &Record) -> Result<()> {
        if record.fields.len() == self.width || self.is_ragged || self.ends_alike(record) {
            return Ok(());
        }
        let count = counted(record.fields.len() as u64, "field");
        let cause = format!("`{}` has {count}, where other lines have {}", shown(record.text), self.width);
        if (0..self.axes.len()).all(|axis| self.coordinate(record, axis).is_ok()) {
            fail!(
                Damaged,
                [skip_bad_lines(), Remedy::reader("ragged", "read lines of any length")],
                "{cause}"
            );
        }
        fail!(Damaged, [skip_bad_lines()], "{cause}")
    }

    /// A row's coordinate, before it is scaled.
    pub fn coordinate(&self, record: &Record, axis: usize) -> Result<f64> {
        let CoordinateColumn { at, is_reversed, letter_at, parts, .. } = self.axes[axis];
        let (field, name) = (record.field(at), AXES[axis]);
        let plain = self.notation.parse(field).map(|degrees| Angle { degrees, hemisphere: None });
        let Some(Angle { mut degrees, mut hemisphere }) =
            plain.or_else(|| Angle::parse(field).filter(|_| axis < 2))
        else {
            return Err(self.not_a_number(name, field));
        };
        for (part, per_degree) in (1..=parts).zip([60.0, 3600.0]) {
            let field = record.field(at + part);
            let Some(size) = self.notation.parse(field).filter(|size| (0.0..=60.0).contains(size)) else {
                fail!(Damaged, [skip_bad_lines()], "{name} has `{}` for minutes or seconds", shown(field));
            };
            degrees += (size / per_degree).copysign(degrees);
        }
        if let Some(letter) = letter_at.map(|at| record.field(at)) {
            hemisphere = Hemisphere::parse(letter);
            if hemisphere.is_none() {
                fail!(Damaged, [skip_bad_lines()], "the hemisphere of {name} is `{}`", shown(letter));
            }
        }
        match hemisphere {
            None => Ok(degrees),
            Some(side) if side.axis != axis || (degrees < 0.0 && side.sign > 0.0) => {
                fail!(
                    Damaged,
                    [skip_bad_lines()],
                    "{name} is `{}`, which does not fit its hemisphere",
                    shown(field)
                )
            }
            Some(side) => Ok(degrees.abs() * if is_reversed { -side.sign } else { side.sign }),
        }
    }

    /// Fails if the stored y is a latitude beyond a pole.
    pub fn check_latitude(&self, stored: f64) -> Result<()> {
        let latitude = self.axes[1].scaling.apply(stored);
        if self.is_in_degrees && latitude.abs() > POLE && !crate::markers::is_usual(stored) {
            fail!(Damaged, [skip_bad_lines()], "its latitude is {latitude}, which is beyond the pole");
        }
        Ok(())
    }

    /// The error for a `field` of the column `name` that is not a number.
    pub fn not_a_number(&self, name: &str, field: &[u8]) -> swathe_core::Error {
        let mut error = self.notation.not_a_number(field);
        error.message = format!("{name} {}", error.message);
        if error.remedies.is_empty() { error.with(skip_bad_lines()) } else { error }
    }
}

pub fn skip_bad_lines() -> Remedy {
    Remedy::reader("skip_bad_lines", "skip such lines")
}
