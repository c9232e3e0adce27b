//! From a part's pages to geometries and attributes.

use ::parquet::{
    basic::Type as Physical,
    column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader},
    data_type::{AsBytes, DataType},
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_formats::Detail;

use super::{
    cut::{PartDetail, Stretch},
    leaf::Leaf,
    page::{StoredPages, damaged},
};
use crate::{
    batch::{Batch, Cell},
    geometry::{Geometries, Role},
    schema::MAX_RECORD_BYTES,
    wkb,
};

/// How many rows are decoded at a time, so that their values stay in the processor's cache.
const STEP_ROWS: usize = 4096;

#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    pub geometry: Encoding,
    /// The geometry's leaves, and then those of the wanted fields.
    pub leaves: Vec<Leaf>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Encoding {
    Wkb,
    /// Columns of x, y and perhaps z. Within lists, they are GeoArrow's paths with this role.
    Coordinates(Role),
}

struct Pages<'a> {
    leaf: &'a Leaf,
    stretch: &'a Stretch,
    bytes: Bytes,
    rows: usize,
}

impl Pages<'_> {
    /// Gives `take` the repetition level and the bytes of each value. A null has no bytes.
    fn for_each(&self, take: impl FnMut(i16, Option<&[u8]>) -> Result<()>) -> Result<()> {
        let read = || {
            let column = self.leaf.descriptor()?;
            let pages = StoredPages::new(self.bytes.clone(), &column, self.stretch.codec)?;
            match get_column_reader(column, Box::new(pages)) {
                ColumnReader::BoolColumnReader(reader) => self.read(reader, take),
                ColumnReader::Int32ColumnReader(reader) => self.read(reader, take),
                ColumnReader::Int64ColumnReader(reader) => self.read(reader, take),
                ColumnReader::FloatColumnReader(reader) => self.read(reader, take),
                ColumnReader::DoubleColumnReader(reader) => self.read(reader, take),
                ColumnReader::ByteArrayColumnReader(reader) => self.read(reader, take),
                ColumnReader::FixedLenByteArrayColumnReader(reader) => self.read(reader, take),
                ColumnReader::Int96ColumnReader(_) => {
                    fail!(Unsupported, "it holds times in an obsolete form")
                }
            }
        };
        read().map_err(|error| error.within(format_args!("column `{}`", self.leaf.path)))
    }

    fn read<T: DataType>(
        &self,
        mut reader: ColumnReaderImpl<T>,
        mut take: impl FnMut(i16, Option<&[u8]>) -> Result<()>,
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
            let mut present = values.iter();
            for at in 0..levels {
                let is_present = definitions.get(at).is_none_or(|&level| level == self.leaf.definition);
                let value = if is_present { present.next() } else { None };
                take(repetitions.get(at).copied().unwrap_or(0), value.map(AsBytes::as_bytes))?;
            }
            left = left.saturating_sub(rows);
            definitions.clear();
            repetitions.clear();
            values.clear();
        }
        Ok(())
    }
}

impl Decoder {
    pub fn decode(&self, detail: &Detail, bytes: Vec<u8>, batch: &mut Batch) -> Result<()> {
        let (PartDetail { rows, stretches }, mut rest) = (detail.get()?, Bytes::from(bytes));
        let mut columns = Vec::new();
        for (leaf, stretch) in self.leaves.iter().zip(&stretches) {
            columns.push(Pages { leaf, stretch, bytes: rest.split_to(stretch.bytes), rows });
        }
        let (of_geometry, of_fields) = columns.split_at(columns.len() - batch.columns.len());
        let geometries = &mut batch.geometries;
        match self.geometry {
            Encoding::Wkb => of_geometry[0].for_each(|_, value| {
                value
                    .filter(|bytes| !bytes.is_empty())
                    .map_or(Ok(()), |bytes| wkb::read(bytes, geometries))?;
                geometries.end_feature();
                Ok(())
            })?,
            Encoding::Coordinates(role) => add_coordinates(of_geometry, role, geometries)?,
        }
        for (column, pages) in batch.columns.iter_mut().zip(of_fields) {
            pages
                .for_each(|_, value| column.push(value.map_or(Cell::Null, |bytes| pages.leaf.cell(bytes))))?;
        }
        if geometries.count() != rows || batch.columns.iter().any(|column| column.length() != rows) {
            fail!(Damaged, "the columns of a group differ in length");
        }
        Ok(())
    }
}

fn add_coordinates(columns: &[Pages], role: Role, geometries: &mut Geometries) -> Result<()> {
    let (mut axes, mut levels) = ([const { Vec::new() }; 3], Vec::new());
    for (pages, axis) in columns.iter().zip(&mut axes) {
        levels.clear();
        pages.for_each(|level, value| {
            axis.push(value.and_then(|bytes| pages.leaf.cell(bytes).number()).unwrap_or(f64::NAN));
            levels.push(level);
            Ok(())
        })?;
    }
    let ([x, y, z], deepest) = (&axes, columns[0].leaf.repetition);
    // A vertex's level says which list it begins anew: 0 for a feature, and the deepest for none.
    let mut current = role;
    for (at, ((&x, &y), &level)) in x.iter().zip(y).zip(&levels).enumerate() {
        if role == Role::Outline && level < deepest {
            current = if level + 1 == deepest { Role::Hole } else { role };
        }
        if !x.is_nan() && !y.is_nan() {
            geometries.extend(std::iter::once([x, y, z.get(at).copied().unwrap_or(f64::NAN)]));
        }
        let next = levels.get(at + 1).copied().unwrap_or(0);
        if next == 0 || next < deepest {
            geometries.end_path(current);
        }
        if next == 0 {
            geometries.end_feature();
        }
    }
    Ok(())
}
