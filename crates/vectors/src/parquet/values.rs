//! The values in a part's pages of one column.

use ::parquet::{
    basic::Type as Physical,
    column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader},
    data_type::{AsBytes, DataType},
};
use bytes::Bytes;
use swathe_core::{NumberType, Result, fail};

use super::{
    cut::Stretch,
    leaf::{Leaf, Meaning},
    page::{StoredPages, damaged},
};
use crate::schema::MAX_RECORD_BYTES;

/// How many rows are decoded at a time, so that their values stay in the processor's cache.
const STEP_ROWS: usize = 4096;
/// A damaged file may claim any number of rows.
const MAX_RESERVED_ROWS: usize = 1 << 20;

pub struct Pages<'a> {
    pub leaf: &'a Leaf,
    pub stretch: &'a Stretch,
    pub bytes: Bytes,
    pub rows: usize,
}

/// Some rows of a column.
struct Step<'a, V> {
    /// The values that are not null.
    values: &'a [V],
    /// How many values there are, with the nulls.
    count: usize,
    definitions: &'a [i16],
    repetitions: &'a [i16],
}

impl Pages<'_> {
    /// Gives `take` the repetition level and the bytes of each value. A null has no bytes.
    pub fn for_each(&self, mut take: impl FnMut(i16, Option<&[u8]>) -> Result<()>) -> Result<()> {
        macro_rules! by_type {
            ($reader:expr, $($variant:ident),+) => {
                match $reader {
                    $(ColumnReader::$variant(reader) => self.read(reader, |step| self.each_of(&step, &mut take)),)+
                    ColumnReader::Int96ColumnReader(_) => fail!(Unsupported, "it holds times in an obsolete form"),
                }
            };
        }
        self.with_reader(|reader| {
            by_type!(
                reader,
                BoolColumnReader,
                Int32ColumnReader,
                Int64ColumnReader,
                FloatColumnReader,
                DoubleColumnReader,
                ByteArrayColumnReader,
                FixedLenByteArrayColumnReader
            )
        })
    }

    /// Every value as a number, with NaN for a null, and in a column of lists the repetition level of each.
    pub fn numbers(&self) -> Result<(Vec<f64>, Vec<i16>)> {
        let (mut numbers, mut levels) = (Vec::with_capacity(self.rows.min(MAX_RESERVED_ROWS)), Vec::new());
        macro_rules! in_bulk {
            ($reader:ident) => {
                self.read($reader, |step| {
                    levels.extend_from_slice(step.repetitions);
                    if step.values.len() == step.count {
                        numbers.extend(step.values.iter().map(|&value| f64::from(value)));
                        return Ok(());
                    }
                    self.each_of(&step, &mut |_, value| {
                        numbers.push(self.number(value));
                        Ok(())
                    })
                })
            };
        }
        let is_read = self.with_reader(|reader| match (reader, &self.leaf.meaning) {
            (ColumnReader::DoubleColumnReader(reader), _) => in_bulk!(reader).map(|()| true),
            (ColumnReader::FloatColumnReader(reader), _) => in_bulk!(reader).map(|()| true),
            (ColumnReader::Int32ColumnReader(reader), Meaning::Number(number))
                if *number != NumberType::U32 =>
            {
                in_bulk!(reader).map(|()| true)
            }
            _ => Ok(false),
        })?;
        if !is_read {
            self.for_each(|level, value| {
                numbers.push(self.number(value));
                levels.extend((self.leaf.repetition > 0).then_some(level));
                Ok(())
            })?;
        }
        Ok((numbers, levels))
    }

    fn number(&self, value: Option<&[u8]>) -> f64 {
        value.and_then(|bytes| self.leaf.cell(bytes).number()).unwrap_or(f64::NAN)
    }

    fn with_reader<T>(&self, work: impl FnOnce(ColumnReader) -> Result<T>) -> Result<T> {
        let read = || {
            let column = self.leaf.descriptor()?;
            let pages = StoredPages::new(self.bytes.clone(), &column, self.stretch.codec)?;
            work(get_column_reader(column, Box::new(pages)))
        };
        read().map_err(|error| error.within(format_args!("column `{}`", self.leaf.path)))
    }

    fn each_of<V: AsBytes>(
        &self,
        step: &Step<V>,
        take: &mut impl FnMut(i16, Option<&[u8]>) -> Result<()>,
    ) -> Result<()> {
        let mut present = step.values.iter();
        for at in 0..step.count {
            let is_present = step.definitions.get(at).is_none_or(|&level| level == self.leaf.definition);
            let value = if is_present { present.next() } else { None };
            take(step.repetitions.get(at).copied().unwrap_or(0), value.map(AsBytes::as_bytes))?;
        }
        Ok(())
    }

    fn read<T: DataType>(
        &self,
        mut reader: ColumnReaderImpl<T>,
        mut take: impl FnMut(Step<T::T>) -> Result<()>,
    ) -> Result<()> {
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut skip = self.stretch.skip;
        // The crate checks the lengths of arrays that it reads, but not of those that it skips.
        while skip > 0 && T::get_physical_type() == Physical::BYTE_ARRAY {
            match reader
                .read_records(skip.min(STEP_ROWS), Some(&mut definitions), None, &mut values)
                .map_err(damaged)?
            {
                (0, ..) => return Ok(()),
                (rows, ..) => skip -= rows,
            }
            definitions.clear();
            values.clear();
        }
        reader.skip_records(skip).map_err(damaged)?;
        let (mut left, mut bytes) = (self.rows, 0_u64);
        while left > 0 {
            let (rows, _, levels) = reader
                .read_records(
                    left.min(STEP_ROWS),
                    Some(&mut definitions),
                    Some(&mut repetitions),
                    &mut values,
                )
                .map_err(damaged)?;
            if levels == 0 {
                break;
            }
            // A dictionary lets a few bytes stand for any number of long values.
            bytes += values.iter().map(|value| value.as_bytes().len() as u64).sum::<u64>();
            if bytes > MAX_RECORD_BYTES as u64 {
                fail!(
                    TooLarge,
                    "its values in one page are over the limit of {} MiB",
                    MAX_RECORD_BYTES >> 20
                );
            }
            take(Step {
                values: &values,
                count: levels,
                definitions: &definitions,
                repetitions: &repetitions,
            })?;
            left = left.saturating_sub(rows);
            definitions.clear();
            repetitions.clear();
            values.clear();
        }
        Ok(())
    }
}
