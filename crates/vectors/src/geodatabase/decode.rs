//! Runs in a worker: turns a geodatabase's rows into columns.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Result, fail};

use super::{
    header::{Column, Stored, utf16},
    shape::unsigned,
};
use crate::{
    batch::{Batch, Cell},
    cursor::Cursor,
};

/// The days from 30 December 1899, which dates count from, to 1970.
const DAYS_TO_1970: f64 = 25_569.0;
/// The calendar repeats after these 2,000 years. Adding them lets a library that starts in 1970 spell any date.
const CYCLE_DAYS: f64 = 5.0 * 146_097.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder(pub Vec<Column>);

impl Decoder {
    /// Each row in `bytes` is its id, its length and its contents. `places` are the fields of the batch's columns.
    pub fn decode(&self, bytes: &[u8], places: &[usize], batch: &mut Batch) -> Result<()> {
        let slot = |column: &Column| places.iter().position(|&place| Some(place) == column.place);
        let slots: Vec<_> = self.0.iter().map(slot).collect();
        let nullable = self.0.iter().filter(|column| column.is_nullable).count();
        let mut rows = Cursor(bytes);
        while !rows.0.is_empty() {
            batch.ids.push(rows.length()? as i64);
            let mut row = Cursor(rows.prefixed()?);
            let (nulls, mut bit, mut geometry) = (row.take(nullable.div_ceil(8))?, 0, None);
            for (column, slot) in self.0.iter().zip(&slots) {
                let is_null = column.is_nullable && nulls[bit / 8] >> (bit % 8) & 1 == 1;
                bit += usize::from(column.is_nullable);
                let value = if is_null { None } else { Some(column.stored.take(&mut row)?) };
                if let Stored::Geometry(grid) = &column.stored {
                    geometry = value.map(|bytes| (grid, bytes));
                } else if let Some(slot) = *slot {
                    batch.columns[slot]
                        .push(value.map_or(Ok(Cell::Null), |bytes| column.stored.cell(bytes))?)?;
                }
            }
            match geometry {
                Some((grid, bytes)) => grid.read(Cursor(bytes), &mut batch.geometries)?,
                None => batch.geometries.end_feature(),
            }
        }
        Ok(())
    }
}

impl Stored {
    #[inline]
    fn take<'a>(&self, row: &mut Cursor<'a>) -> Result<&'a [u8]> {
        let length = match self {
            Self::Number(number) => number.size(),
            Self::DateAndTime | Self::Date | Self::Time => 8,
            Self::ZonedTime => 10,
            Self::Guid => 16,
            Self::Id => 0,
            Self::Utf8 | Self::Utf16 | Self::Binary | Self::Geometry(_) => {
                unsigned(row)?.try_into().unwrap_or(usize::MAX)
            }
        };
        row.take(length)
    }

    fn cell<'a>(&self, bytes: &'a [u8]) -> Result<Cell<'a>> {
        let mut value = Cursor(bytes);
        let text = match self {
            Self::Number(NumberType::I16) => {
                return Ok(Cell::Integer(i16::from_le_bytes(value.array()?).into()));
            }
            Self::Number(NumberType::I32) => {
                return Ok(Cell::Integer(i32::from_le_bytes(value.array()?).into()));
            }
            Self::Number(NumberType::I64) => {
                return Ok(Cell::Integer(i64::from_le_bytes(value.array()?).into()));
            }
            Self::Number(NumberType::F32) => {
                return Ok(Cell::Float(f32::from_le_bytes(value.array()?).into()));
            }
            Self::Number(_) => return Ok(Cell::Float(f64::from_le_bytes(value.array()?))),
            Self::Utf8 => return Ok(Cell::of_utf8(bytes)),
            Self::Binary | Self::Geometry(_) | Self::Id => return Ok(Cell::Null),
            Self::Utf16 => utf16(bytes),
            Self::DateAndTime => moment(&mut value)?,
            Self::Date => moment(&mut value)?[..10].to_owned(),
            Self::Time => moment(&mut value)?[11..].to_owned(),
            Self::ZonedTime => {
                let (moment, minutes) = (moment(&mut value)?, i32::from(i16::from_le_bytes(value.array()?)));
                let sign = if minutes < 0 { '-' } else { '+' };
                format!("{moment}{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
            }
            Self::Guid => {
                let first = u32::from_le_bytes(value.array()?);
                let [second, third] = [value.array()?, value.array()?].map(u16::from_le_bytes);
                let rest = u64::from_be_bytes(value.array()?);
                format!(
                    "{{{first:08X}-{second:04X}-{third:04X}-{:04X}-{:012X}}}",
                    rest >> 48,
                    rest << 16 >> 16
                )
            }
        };
        Ok(Cell::Text(text.into()))
    }
}

/// A date and time in ISO 8601, to the second.
fn moment(value: &mut Cursor) -> Result<String> {
    let days = f64::from_le_bytes(value.array()?);
    // From the year 1 to about 7900, which is as far as the shifted date can be spelled.
    if !(-693_593.0..2_190_000.0).contains(&days) {
        fail!(Damaged, "a date is {days} days from 1900");
    }
    let seconds = ((days - DAYS_TO_1970 + CYCLE_DAYS) * 86_400.0).round() as u64;
    let text = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string();
    Ok(format!("{:04}{}", text[..4].parse::<u32>().unwrap_or(2000) - 2000, &text[4..19]))
}
