//! Columns to records of one length, which a driver can cut and join without looking inside.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, NumberType, Remedy, Result, Values};

/// Records are filled a column at a time, in groups small enough for the first-level cache.
const RECORDS_PER_PASS: usize = 512;
/// Adding this to a number below 2^51 rounds it to an integer, which is left in the low bits of the sum.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// From this magnitude up, `f64` cannot hold every integer.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// Fills records from the columns of a chunk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packer {
    /// A record before any field is written.
    pub blank: Vec<u8>,
    /// The fields that are written into each record.
    pub fields: Vec<Field>,
}

/// Where a column goes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The column's name.
    pub column: String,
    /// The offset in the record.
    pub at: usize,
    /// How the column's values are stored.
    pub form: Form,
}

/// How a value is stored. A value that does not fit is an error.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the members explain themselves")]
pub enum Form {
    /// As a little-endian number.
    Number(NumberType),
    /// In some bits of a byte, which are clear in the blank record.
    Bits { shift: u8, mask: u8 },
    /// As the nearest whole number of steps.
    Steps { number: NumberType, scale: f64, offset: f64 },
    /// As the nearest whole number of steps, with `no_data` steps in place of NaN.
    MarkedSteps { number: NumberType, scale: f64, offset: f64, no_data: f64 },
}

impl Packer {
    /// The names of the columns that the packer reads.
    pub fn columns(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.column.clone()).collect()
    }

    /// One record for each row.
    pub fn pack(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        let columns = self.stored_columns(chunk)?;
        let length = self.blank.len();
        let blanks = self.blank.repeat(RECORDS_PER_PASS.min(chunk.length));
        let mut records = Vec::with_capacity(chunk.length * length);
        for first in (0..chunk.length).step_by(RECORDS_PER_PASS) {
            records.extend_from_slice(&blanks[..RECORDS_PER_PASS.min(chunk.length - first) * length]);
            let pass = &mut records[first * length..];
            for (at, values) in &columns {
                scatter_from(values, first, pass, length, *at);
            }
        }
        Ok(records)
    }

    /// Writes the fields into `records`, which has one for each row, and leaves their other bits alone.
    pub fn overwrite(&self, chunk: &Chunk, records: &mut [u8]) -> Result<()> {
        let length = self.blank.len();
        for field in &self.fields {
            let values = field.values(chunk)?;
            let Form::Bits { shift, mask } = field.form else {
                scatter_from(&values, 0, records, length, field.at);
                continue;
            };
            for (record, bits) in records.chunks_exact_mut(length).zip(values.as_bytes()) {
                record[field.at] = record[field.at] & !(mask << shift) | bits << shift;
            }
        }
        Ok(())
    }

    /// Each offset in a record, with the values to store there. Bit fields that share a byte become one column.
    fn stored_columns<'a>(&self, chunk: &'a Chunk) -> Result<Vec<(usize, Cow<'a, Values>)>> {
        let (mut columns, mut shared_bytes) = (Vec::new(), Vec::<(usize, Vec<u8>)>::new());
        for field in &self.fields {
            let values = field.values(chunk)?;
            let Form::Bits { shift, .. } = field.form else {
                columns.push((field.at, values));
                continue;
            };
            let index = shared_bytes.iter().position(|(at, _)| *at == field.at).unwrap_or_else(|| {
                shared_bytes.push((field.at, vec![self.blank[field.at]; chunk.length]));
                shared_bytes.len() - 1
            });
            let bytes = shared_bytes[index].1.iter_mut();
            bytes.zip(values.as_bytes()).for_each(|(byte, bits)| *byte |= bits << shift);
        }
        columns.extend(shared_bytes.into_iter().map(|(at, bytes)| (at, Cow::Owned(bytes.into()))));
        Ok(columns)
    }
}

/// Copies `values`, from row `first` on, to offset `at` of records of `length` bytes.
fn scatter_from(values: &Values, first: usize, records: &mut [u8], length: usize, at: usize) {
    let size = values.number_type().size();
    let bytes = &values.as_bytes()[first * size..];
    match size {
        1 => scatter::<1>(bytes, records, length, at),
        2 => scatter::<2>(bytes, records, length, at),
        4 => scatter::<4>(bytes, records, length, at),
        _ => scatter::<8>(bytes, records, length, at),
    }
}

/// The columns of `records` of `length` bytes. Each of `fields` is a column's type and its offset in a record.
pub fn unpack(records: &[u8], length: usize, fields: &[(NumberType, usize)]) -> Vec<Values> {
    fn gather<const N: usize>(records: &[u8], length: usize, at: usize, bytes: &mut [u8]) {
        for (number, record) in bytes.as_chunks_mut::<N>().0.iter_mut().zip(records.chunks_exact(length)) {
            number.copy_from_slice(&record[at..at + N]);
        }
    }
    let mut columns: Vec<_> = fields.iter().map(|(number, _)| number.zeros(records.len() / length)).collect();
    for (first, pass) in (0..).step_by(RECORDS_PER_PASS).zip(records.chunks(RECORDS_PER_PASS * length)) {
        for (&(number, at), values) in fields.iter().zip(&mut columns) {
            let bytes = &mut values.as_bytes_mut()[first * number.size()..];
            match number.size() {
                1 => gather::<1>(pass, length, at, bytes),
                2 => gather::<2>(pass, length, at, bytes),
                4 => gather::<4>(pass, length, at, bytes),
                _ => gather::<8>(pass, length, at, bytes),
            }
        }
    }
    columns
}

/// Copies numbers of `N` bytes to offset `at` of records of `length` bytes.
fn scatter<const N: usize>(bytes: &[u8], records: &mut [u8], length: usize, at: usize) {
    const { assert!(cfg!(target_endian = "little")) };
    let numbers = &bytes.as_chunks::<N>().0[..records.len() / length];
    // Four at a time, since stepping through the records costs more than writing a field.
    let (fours, rest) = numbers.as_chunks::<4>();
    for (group, four) in records.chunks_exact_mut(4 * length).zip(fours) {
        for (index, number) in four.iter().enumerate() {
            group[index * length + at..][..N].copy_from_slice(number);
        }
    }
    let remainder = &mut records[fours.len() * 4 * length..];
    for (record, number) in remainder.chunks_exact_mut(length).zip(rest) {
        record[at..at + N].copy_from_slice(number);
    }
}

impl Field {
    fn values<'a>(&self, chunk: &'a Chunk) -> Result<Cow<'a, Values>> {
        let name = &self.column;
        let values =
            chunk.get(name).ok_or_else(|| ErrorCode::Internal.error(format!("no column `{name}`")))?;
        let misfit = |value: f64, room: &str| {
            ErrorCode::TooLarge.error(format!(
                "`{name}` has the value {value}, but the output keeps it as {room}, so only CSV can hold it"
            )).with(Remedy::columns("leave it out"))
        };
        let exactly = |number: NumberType| match values.number_type() == number {
            true => Ok(Cow::Borrowed(values)),
            false => convert(values, number)
                .map(Cow::Owned)
                .map_err(|value| misfit(value, &format!("{number:?}").to_lowercase())),
        };
        match self.form {
            Form::Number(number) => exactly(number),
            Form::Bits { mask, .. } => {
                let bytes = exactly(NumberType::U8)?;
                match bytes.as_bytes().iter().fold(0, |most, &byte| byte.max(most)) {
                    most if most > mask => Err(misfit(most.into(), &format!("a number from 0 to {mask}"))),
                    _ => Ok(bytes),
                }
            }
            Form::Steps { number, scale, offset } | Form::MarkedSteps { number, scale, offset, .. } => {
                let mut steps = values.to_f64();
                steps.iter_mut().for_each(|value| *value = nearest((*value - offset) / scale));
                if let Form::MarkedSteps { no_data, .. } = self.form {
                    steps.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = no_data);
                }
                narrow(&steps, number).map(Cow::Owned).map_err(|steps| match name.as_str() {
                    "x" | "y" | "z" => ErrorCode::TooLarge
                        .error(format!(
                            "{name} = {} overflows a scale of {scale} and an offset of {offset}",
                            steps * scale + offset
                        ))
                        .with(Remedy::hook("scale", "take larger steps").choose("STEP"))
                        .with(Remedy::hook("offset", "count from nearer").choose("X/Y/Z")),
                    _ => misfit(
                        steps * scale + offset,
                        &format!("steps of {scale} in {} bits", 8 * number.size()),
                    ),
                })
            }
        }
    }
}

/// `round_ties_even` for magnitudes below 2^51, in a form that vectorises on any x86-64.
#[inline]
pub fn nearest(value: f64) -> f64 {
    value + ROUNDER - ROUNDER
}

/// Converts numbers to another type, or returns the first that the type cannot hold.
pub fn convert(values: &Values, number: NumberType) -> Result<Values, f64> {
    let floats = values.to_f64();
    let is_wide = matches!(values, Values::U64(_) | Values::I64(_));
    match floats.iter().find(|value| is_wide && value.abs() >= EXACT_INTEGERS) {
        Some(&inexact) => Err(inexact),
        None => narrow(&floats, number),
    }
}

fn narrow(floats: &[f64], number: NumberType) -> Result<Values, f64> {
    macro_rules! to {
        // Taking the bits of a rounded sum vectorises, which a saturating cast does not.
        ($type:ty) => {
            to!($type, |value: f64| (value + ROUNDER).to_bits() as $type)
        };
        ($type:ty, $cast:expr) => {{
            let cast: Vec<$type> = floats.iter().copied().map($cast).collect();
            let pairs = || floats.iter().zip(&cast).map(|(&value, &cast)| (value, cast as f64 == value));
            // A search that can stop early does not vectorise, so it runs only if some value misfits.
            let all_fit = pairs().fold(true, |all, (_, fits)| all & fits);
            match if all_fit { None } else { pairs().find(|(_, fits)| !fits) } {
                Some((misfit, _)) => Err(misfit),
                None => Ok(cast.into()),
            }
        }};
    }
    match number {
        NumberType::U8 => to!(u8),
        NumberType::I8 => to!(i8),
        NumberType::U16 => to!(u16),
        NumberType::I16 => to!(i16),
        NumberType::U32 => to!(u32),
        NumberType::I32 => to!(i32),
        NumberType::U64 => to!(u64, |value| value as u64),
        NumberType::I64 => to!(i64, |value| value as i64),
        NumberType::F32 => Ok(floats.iter().map(|&value| value as f32).collect::<Vec<_>>().into()),
        NumberType::F64 => Ok(floats.to_vec().into()),
    }
}

/// The type for a column that two inputs share. Integers too large for it fail when they are packed.
pub fn common_type(a: NumberType, b: NumberType) -> NumberType {
    if a == b { a } else { NumberType::F64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_convert_exactly_or_name_the_first_misfit() {
        use NumberType::{I8, I16, I32, U8, U16, U32};
        for (number, bits, is_signed) in [
            (U8, 8, false),
            (I8, 8, true),
            (U16, 16, false),
            (I16, 16, true),
            (U32, 32, false),
            (I32, 32, true),
        ] {
            let low = if is_signed { -((1_u64 << (bits - 1)) as f64) } else { 0.0 };
            let high = low + ((1_u64 << bits) - 1) as f64;
            let fitting = vec![low, high, 0.0, 1.0];
            assert_eq!(convert(&fitting.clone().into(), number).unwrap().to_f64(), fitting);
            for misfit in [low - 1.0, high + 1.0, 0.5, 1e300, -ROUNDER, f64::INFINITY, f64::NAN] {
                let found = convert(&vec![1.0, misfit, 0.25].into(), number).unwrap_err();
                assert_eq!(found.to_bits(), misfit.to_bits(), "{number:?}");
            }
        }
    }

    #[test]
    fn bit_fields_share_a_byte_with_the_blank_for_any_number_of_rows() {
        let field = |column: &str, at, form| Field { column: column.into(), at, form };
        let fields = vec![
            field("low", 2, Form::Bits { shift: 0, mask: 7 }),
            field("row", 0, Form::Number(NumberType::U16)),
            field("high", 2, Form::Bits { shift: 3, mask: 3 }),
        ];
        let packer = Packer { blank: vec![0, 0, 0x80, 9], fields };
        for length in [0, 1, 4, 7, RECORDS_PER_PASS, 2 * RECORDS_PER_PASS + 3] {
            let rows = 0..length as u16;
            let remainders = |of| Values::from(rows.clone().map(|row| (row % of) as u8).collect::<Vec<_>>());
            let columns = [
                ("row", rows.clone().collect::<Vec<_>>().into()),
                ("low", remainders(7)),
                ("high", remainders(3)),
            ];
            let columns = columns.into_iter().map(|(name, values)| (name.to_owned(), values)).collect();
            let record =
                |row: u16| [row % 256, row / 256, 0x80 + row % 7 + row % 3 * 8, 9].map(|byte| byte as u8);
            let expected: Vec<u8> = rows.flat_map(record).collect();
            assert_eq!(packer.pack(&Chunk { length, columns }).unwrap(), expected);
        }
    }
}
