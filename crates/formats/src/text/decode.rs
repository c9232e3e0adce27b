//! Parses a piece's lines into columns.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Remedy, Result, Values, fail};

use super::{
    MAX_LINE_BYTES,
    args::Scaling,
    dialect::{AXES, CoordinateColumn, Dialect, POLE, skip_bad_lines},
    fields::{Record, count_line_ends},
    markers::Markers,
    names,
    number::is_absent,
    pieces::TextPiece,
    quick::{FieldRole, Slot, read_lines},
    spelled::{self, NumberColumn, TextColumn},
    too_long,
};
use crate::{
    Decoded, Detail,
    texts::{Lost, ROW, Strings, Texts},
};

/// The limit on values in a piece. Lines far shorter than their header could otherwise fill memory with blanks.
const MAX_VALUES: usize = 16 << 20;

/// All that a worker needs to know about a text file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    pub(super) dialect: Dialect,
    /// The columns to give as numbers.
    pub(super) columns: Vec<NumberColumn>,
    /// Other columns, which are parsed only because their values can make a line bad.
    pub(super) checked: Vec<NumberColumn>,
    /// The columns to give as text.
    pub(super) texts: Vec<TextColumn>,
    /// A column, and the values that a line must have in it.
    pub(super) keep: Option<(usize, Vec<f64>)>,
    pub(super) skips_bad_lines: bool,
    pub(super) markers: Markers,
}

/// The rows of a piece that have been parsed so far.
struct ParsedRows {
    count: usize,
    slots: Vec<Slot>,
    /// The columns kept as text: the decoder's `texts`, and then its columns of 64-bit integers.
    spelled: Vec<(TextColumn, Strings)>,
    skipped_lines: u64,
}

impl Decoder {
    /// Parses one piece.
    pub fn decode(&self, detail: &Detail, text: &[u8]) -> Result<Decoded> {
        let TextPiece { line, warning } = detail.get()?;
        let is_quick = self.dialect.axes.iter().all(CoordinateColumn::is_single);
        let mut decoded = self.finish(self.rows(text, line, is_quick)?)?;
        let [_, _, south, north, ..] = decoded.bounds;
        // The quick loop does not check latitudes, so the full parser runs again to name the bad line.
        if self.dialect.is_in_degrees && (south < -POLE || north > POLE) {
            decoded = self.finish(self.rows(text, line, false)?)?;
        }
        if decoded.chunk.length > 0 && !decoded.bounds.iter().all(|edge| edge.is_finite()) {
            fail!(InvalidArgument, "a scale or an offset makes coordinates infinite");
        }
        Ok(Decoded { warnings: Vec::from_iter(warning), ..decoded })
    }

    fn rows(&self, text: &[u8], lines_before: u64, is_quick: bool) -> Result<ParsedRows> {
        let line_at = |at: usize| lines_before + count_line_ends(&text[..at]) + 1;
        let long = self.columns.iter().filter(|column| column.is_long());
        let long = long.map(|NumberColumn { name, at, .. }| TextColumn {
            name: name.clone(),
            at: *at,
            has_numbers: true,
        });
        let spelled = self.texts.iter().cloned().chain(long).map(|column| (column, Strings::default()));
        let mut rows =
            ParsedRows { count: 0, slots: self.slots(text), spelled: spelled.collect(), skipped_lines: 0 };
        let (dialect, mut at, mut record) = (&self.dialect, 0, Record::default());
        while at < text.len() {
            if is_quick {
                let (end, count) = read_lines(dialect, text, at, &mut rows.slots[..dialect.width]);
                while at < end && !rows.spelled.is_empty() {
                    at = dialect.delimiter.split(text, at, &mut record);
                    rows.spell(&record, dialect);
                }
                (at, rows.count) = (end, rows.count + count);
            }
            // The quick loop gives nothing for columns beyond the usual width, and may have begun the next row.
            let used = rows.slots.iter_mut().filter(|slot| slot.role != FieldRole::Unused);
            used.for_each(|slot| slot.values.resize(rows.count, f64::NAN));
            let start = at;
            let is_row = dialect.next_row(text, &mut at, &mut record);
            if record.text.len() > MAX_LINE_BYTES {
                return Err(too_long(line_at(start)));
            }
            match is_row.and_then(|is_row| if is_row { self.add(&record, &mut rows) } else { Ok(()) }) {
                Ok(()) => {}
                Err(_) if self.skips_bad_lines => rows.skipped_lines += 1,
                Err(cause) => return Err(cause.within(format!("line {} is not a point", line_at(start)))),
            }
            if rows.count.saturating_mul(self.columns.len() + self.texts.len()) > MAX_VALUES {
                fail!(
                    TooLarge,
                    [Remedy::option("columns", "read fewer columns").choose("LIST")],
                    "its lines are far shorter than its header"
                );
            }
        }
        Ok(rows)
    }

    fn slots(&self, text: &[u8]) -> Vec<Slot> {
        let start = &text[..text.len().min(4096)];
        let lines = count_line_ends(start) as usize * text.len().div_ceil(4096) * 9 / 8;
        let capacity = lines.min(text.len() / self.dialect.width.max(self.columns.len()));
        let mut slots = vec![Slot::default(); self.dialect.width];
        let tested = self.keep.iter().map(|&(at, _)| (FieldRole::Optional, at));
        let parsed = self.columns.iter().chain(&self.checked).filter(|column| !column.is_long());
        for (role, at) in parsed.map(|column| (FieldRole::of(&column.name), column.at)).chain(tested) {
            slots.resize(slots.len().max(at + 1), Slot::default());
            slots[at] =
                Slot { role: role.max(slots[at].role), values: Vec::with_capacity(capacity), lost: None };
        }
        slots
    }

    /// Adds a row, unless `keep` leaves it out.
    fn add(&self, record: &Record, rows: &mut ParsedRows) -> Result<()> {
        let dialect = &self.dialect;
        let number = |at: usize| dialect.notation.parse(record.field(at));
        let is_unwanted =
            |(at, values): &(usize, Vec<f64>)| number(*at).is_some_and(|own| !values.contains(&own));
        if self.keep.as_ref().is_some_and(is_unwanted) {
            return Ok(());
        }
        let name = |at: usize| {
            self.columns.iter().find(|column| column.at == at).map_or("`keep_pos`", |column| &column.name)
        };
        let mut values = Vec::with_capacity(self.columns.len() + 1);
        for (at, slot) in rows.slots.iter().enumerate().filter(|(_, slot)| slot.role != FieldRole::Unused) {
            if let Some(axis) = dialect.axes.iter().position(|axis| axis.at == at) {
                let value = dialect.coordinate(record, axis)?;
                if axis == 1 {
                    dialect.check_latitude(value)?;
                }
                values.push(Some(value));
                continue;
            }
            values.push(match (number(at), slot.role) {
                (Some(value), FieldRole::Byte) if f64::from(value as u8) != value => {
                    fail!(
                        Damaged,
                        [skip_bad_lines()],
                        "{} is {value}, not a whole number from 0 to 255",
                        name(at)
                    )
                }
                (Some(value), _) => Some(value),
                _ if is_absent(record.field(at)) => Some(f64::NAN),
                (None, FieldRole::Extra) => None,
                (None, _) => return Err(dialect.not_a_number(name(at), record.field(at))),
            });
        }
        let used = rows.slots.iter_mut().enumerate().filter(|(_, slot)| slot.role != FieldRole::Unused);
        for ((at, slot), value) in used.zip(values) {
            slot.values.push(value.unwrap_or(f64::NAN));
            let lost = value.map_or(Some(Lost::Words), |value| spelled::lost_of(record.field(at), value));
            slot.lost = slot.lost.max(lost);
        }
        rows.spell(record, dialect);
        rows.count += 1;
        Ok(())
    }

    fn finish(&self, mut rows: ParsedRows) -> Result<Decoded> {
        let is_kept = |(at, wanted): &(usize, Vec<f64>)| -> Vec<bool> {
            rows.slots[*at].values.iter().map(|value| wanted.contains(value)).collect()
        };
        let kept = self.keep.as_ref().map(is_kept);
        let (mut chunk, mut losses) = (Chunk { length: rows.count, columns: Vec::new() }, Vec::new());
        for (index, column) in self.columns.iter().enumerate() {
            let is_shared = self.columns[index + 1..].iter().any(|other| other.at == column.at);
            let (values, lost) = rows.take(column, is_shared);
            chunk.columns.push((column.name.clone(), values));
            losses.extend(lost.map(|lost| spelled::loss(column, lost)));
        }
        if !self.texts.is_empty() {
            chunk.columns.push((ROW.into(), Vec::from_iter(1..=rows.count as u32).into()));
        }
        if let Some(kept) = kept {
            chunk.retain(&kept);
        }
        let mut decoded = Decoded::from(chunk);
        let nodata = self.markers.leave_out(&mut decoded, self.dialect.is_in_degrees)?;
        let mut is_changed = nodata > 0;
        for (values, axis) in decoded.chunk.floats(AXES)?.into_iter().zip(&self.dialect.axes) {
            if axis.scaling != Scaling::NONE {
                values.iter_mut().for_each(|value| *value = axis.scaling.apply(*value));
                is_changed = true;
            }
        }
        if is_changed {
            decoded = decoded.chunk.into();
        }
        let texts = rows.spelled.into_iter().take(self.texts.len());
        let texts = Texts(texts.map(|(column, strings)| (column.name, strings)).collect());
        Ok(Decoded { skipped_lines: rows.skipped_lines, nodata, texts, losses, ..decoded })
    }
}

impl ParsedRows {
    fn spell(&mut self, record: &Record, dialect: &Dialect) {
        self.spelled.iter_mut().for_each(|(column, strings)| column.keep(record, dialect, strings));
    }

    /// Takes a column's values, and says what was lost in reading them as numbers.
    fn take(&mut self, column: &NumberColumn, is_shared: bool) -> (Values, Option<Lost>) {
        let long = self.spelled.iter().rfind(|(own, _)| column.is_long() && own.at == column.at);
        if let Some((_, strings)) = long {
            let (values, is_whole) = spelled::integers(strings, self.count, column.number);
            return (values, (!is_whole).then_some(Lost::Words));
        }
        let slot = &mut self.slots[column.at];
        let mut values = if is_shared { slot.values.clone() } else { std::mem::take(&mut slot.values) };
        let lost = match FieldRole::of(&column.name) {
            FieldRole::Byte => return (Values::U8(values.iter().map(|&value| value as u8).collect()), None),
            FieldRole::Optional => {
                let default = if column.name == "w" { 1.0 } else { 0.0 };
                values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = default);
                None
            }
            // Lost digits matter only in ids, and a standard column such as a time or an intensity is not an id.
            FieldRole::Extra => {
                slot.lost.filter(|&lost| lost == Lost::Words || names::standard(&column.name).is_none())
            }
            _ => None,
        };
        (values.into(), lost)
    }
}
