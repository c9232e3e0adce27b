//! A piece's lines to columns.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Values, counted, fail};

use super::{
    MAX_LINE_BYTES,
    args::Scaling,
    columns::AXES,
    fields::{Delimiter, Record, count_line_ends},
    number::{Notation, is_absent, is_number, shown},
    pieces::Origin,
    quick::{Slot, read_lines},
    too_long,
};
use crate::{Decoded, Detail};

/// Lines far shorter than their header could otherwise fill a piece with more blanks than memory holds.
const MAX_VALUES: usize = 16 << 20;
const MAX_WARNINGS: usize = 5;

/// All that a worker needs to know about a text file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    pub(super) delimiter: Delimiter,
    pub(super) notation: Notation,
    /// The usual number of fields in a line.
    pub(super) width: usize,
    /// One past the last column of numbers.
    pub(super) numbers_end: usize,
    /// The name and position of each column to give.
    pub(super) columns: Vec<(String, usize)>,
    /// Others whose values can make a line bad.
    pub(super) checked: Vec<(String, usize)>,
    pub(super) scalings: [Scaling; 3],
    /// A column, and the values that a line must have in it.
    pub(super) keep: Option<(usize, Vec<f64>)>,
    pub(super) header: Vec<u8>,
    /// Whether each scan begins with its number of points, as in Leica's PTS.
    pub(super) has_counts: bool,
    pub(super) is_ragged: bool,
    pub(super) skips_bad_lines: bool,
}

/// What a field must hold. Where a field serves twice, the later of these binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Unused,
    /// Anything; what is not a number becomes NaN.
    Extra,
    /// A number, or none.
    Optional,
    /// A whole number from 0 to 255, or none.
    Byte,
    Coordinate,
}

impl Role {
    pub fn of(name: &str) -> Self {
        match name {
            "x" | "y" | "z" => Self::Coordinate,
            "classification" | "withheld" => Self::Byte,
            "w" | "u" => Self::Optional,
            _ => Self::Extra,
        }
    }
}

impl Decoder {
    /// Parses one piece.
    pub fn decode(&self, detail: &Detail, text: &[u8]) -> Result<Decoded> {
        let Origin { line: lines_before, warning } = detail.get()?;
        let line_at = |at: usize| lines_before + count_line_ends(&text[..at]) + 1;
        let mut slots = self.slots(text);
        let (mut at, mut rows, mut skipped_lines) = (0, 0, 0);
        let (mut record, mut warnings) = (Record::default(), Vec::from_iter(warning));
        while at < text.len() {
            let (start, count) = read_lines(self, text, at, &mut slots[..self.width]);
            rows += count;
            at = self.delimiter.split(text, start, &mut record);
            if record.text.len() > MAX_LINE_BYTES {
                return Err(too_long(line_at(start)));
            }
            let is_point = match self.read_record(&record, &mut slots, rows, &mut warnings) {
                Ok(is_point) => is_point,
                Err(_) if self.skips_bad_lines => {
                    skipped_lines += 1;
                    false
                }
                Err(cause) => {
                    let line = line_at(start);
                    fail!(
                        Damaged,
                        "line {line} is not a point: {cause}. skip_bad_lines=true skips such lines"
                    )
                }
            };
            rows += usize::from(is_point);
            if rows.saturating_mul(self.columns.len()) > MAX_VALUES {
                fail!(TooLarge, "its lines are far shorter than its header; ask for fewer `columns`");
            }
        }
        let decoded = Decoded::from(self.chunk(slots, rows));
        if decoded.chunk.length > 0 && !decoded.bounds.iter().all(|edge| edge.is_finite()) {
            fail!(InvalidArgument, "a scale or an offset makes coordinates infinite");
        }
        Ok(Decoded { skipped_lines, warnings, ..decoded })
    }

    pub(super) fn is_count(record: &Record) -> bool {
        record.filled() == 1 && record.fields[0].iter().all(u8::is_ascii_digit)
    }

    fn slots(&self, text: &[u8]) -> Vec<Slot> {
        let start = &text[..text.len().min(4096)];
        let lines = count_line_ends(start) as usize * text.len().div_ceil(4096) * 9 / 8;
        let capacity = lines.min(text.len() / self.width.max(self.columns.len()));
        let mut slots = vec![Slot { role: Role::Unused, values: Vec::new() }; self.width];
        let tested = self.keep.iter().map(|&(at, _)| (Role::Optional, at));
        let named = self.columns.iter().chain(&self.checked).map(|(name, at)| (Role::of(name), *at));
        for (role, at) in named.chain(tested) {
            slots.resize(slots.len().max(at + 1), Slot { role: Role::Unused, values: Vec::new() });
            slots[at] = Slot { role: role.max(slots[at].role), values: Vec::with_capacity(capacity) };
        }
        slots
    }

    /// Puts a record's values in row `row`. Returns whether it is a point, or why it should be and is not.
    fn read_record(
        &self,
        record: &Record,
        slots: &mut [Slot],
        row: usize,
        warnings: &mut Vec<String>,
    ) -> Result<bool, String> {
        let field = |at: usize| record.fields.get(at).copied().unwrap_or_default();
        let is_unwanted = |(at, values): &(usize, Vec<f64>)| {
            self.notation.parse(field(*at)).is_some_and(|value| !values.contains(&value))
        };
        let is_aside =
            record.filled() == 0 || record.text == self.header || (self.has_counts && Self::is_count(record));
        let used = slots.iter_mut().filter(|slot| slot.role != Role::Unused);
        // The quick loop gives nothing for columns beyond the usual width, and may have begun this row.
        used.for_each(|slot| slot.values.resize(row, f64::NAN));
        if is_aside {
            return Ok(false);
        }
        if record.is_total() {
            return Err("it is a row of totals".to_owned());
        }
        self.check_width(record)?;
        if self.keep.as_ref().is_some_and(is_unwanted) {
            return Ok(false);
        }
        let name = |at: usize| {
            self.columns.iter().find(|column| column.1 == at).map_or("`keep_pos`", |column| &column.0)
        };
        let mut values = Vec::with_capacity(self.columns.len() + 1);
        for (at, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.role != Role::Unused) {
            values.push(match (self.notation.parse(field(at)), slot.role) {
                (Some(value), Role::Byte) if f64::from(value as u8) != value => {
                    return Err(format!("{} is {value}, not a whole number from 0 to 255", name(at)));
                }
                (Some(value), _) => value,
                (None, role) if role != Role::Coordinate && is_absent(field(at)) => f64::NAN,
                (None, Role::Extra) => {
                    if warnings.len() < MAX_WARNINGS {
                        let warning =
                            format!("values of `{}` that are not numbers are read as NaN", name(at));
                        warnings.extend((!warnings.contains(&warning)).then_some(warning));
                    }
                    f64::NAN
                }
                (None, _) => return Err(format!("{} {}", name(at), self.notation.objection(field(at)))),
            });
        }
        let used = slots.iter_mut().filter(|slot| slot.role != Role::Unused);
        used.zip(values).for_each(|(slot, value)| slot.values.push(value));
        Ok(true)
    }

    /// A field too many or too few shifts the numbers, unless they end where the other lines' do.
    fn check_width(&self, Record { fields, text, .. }: &Record) -> Result<(), String> {
        let ends_alike = || {
            fields.get(self.numbers_end - 1).is_some_and(|last| is_number(last) || is_absent(last))
                && !fields.get(self.numbers_end).is_some_and(|next| is_number(next))
        };
        if fields.len() == self.width || self.is_ragged || ends_alike() {
            return Ok(());
        }
        let hint = if fields.len() < 3 { "" } else { " (ragged=true allows that)" };
        let count = counted(fields.len() as u64, "field");
        Err(format!("`{}` has {count}, where other lines have {}{hint}", shown(text), self.width))
    }

    fn chunk(&self, mut slots: Vec<Slot>, rows: usize) -> Chunk {
        let is_kept = |(at, wanted): &(usize, Vec<f64>)| -> Vec<bool> {
            slots[*at].values.iter().map(|value| wanted.contains(value)).collect()
        };
        let kept = self.keep.as_ref().map(is_kept);
        let mut chunk = Chunk { length: rows, columns: Vec::new() };
        for (index, (name, at)) in self.columns.iter().enumerate() {
            let is_shared = self.columns[index + 1..].iter().any(|column| column.1 == *at);
            let values = &mut slots[*at].values;
            let mut values = if is_shared { values.clone() } else { std::mem::take(values) };
            let scaling = AXES.iter().position(|axis| axis == name).map(|axis| self.scalings[axis]);
            if let Some(scaling) = scaling.filter(|&scaling| scaling != Scaling::NONE) {
                values.iter_mut().for_each(|value| *value = scaling.apply(*value));
            }
            if Role::of(name) == Role::Optional {
                let default = if name == "w" { 1.0 } else { 0.0 };
                values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = default);
            }
            let values = match Role::of(name) {
                Role::Byte => Values::U8(values.iter().map(|&value| value as u8).collect()),
                _ => Values::F64(values),
            };
            chunk.columns.push((name.clone(), values));
        }
        if let Some(kept) = kept {
            chunk.retain(&kept);
        }
        chunk
    }
}
