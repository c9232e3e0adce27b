//! Columns to records of one length, which a driver can cut and join without looking inside.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, NumberType, Remedy, Result, Values};

/// Records are filled a column at a time, from few enough to stay in the first-level cache.
const RECORDS_PER_PASS: usize = 512;
/// Beyond it, `f64` cannot hold every integer.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// Fills records from the columns of a chunk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packer {
    /// A record before any field is written.
    pub blank: Vec<u8>,
    /// What is written into it.
    pub fields: Vec<Field>,
}

/// Where a column goes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The column's name.
    pub column: String,
    /// The offset in the record.
    pub at: usize,
    /// How it is kept there.
    pub form: Form,
}

/// How a value is kept. One that does not fit is an error.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the members explain themselves")]
pub enum Form {
    /// As a little-endian number.
    Number(NumberType),
    /// In some bits of a byte, which are clear in the blank record.
    Bits { shift: u8, mask: u8 },
    /// As the nearest whole number of steps.
    Steps { number: NumberType, scale: f64, offset: f64 },
    /// The same, with so many steps in place of NaN.
    MarkedSteps { number: NumberType, scale: f64, offset: f64, no_data: f64 },
}

impl Packer {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.column.clone()).collect()
    }

    /// One record for each row.
    pub fn pack(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        let columns = self.fields.iter().map(|field| field.values(chunk)).collect::<Result<Vec<_>>>()?;
        let length = self.blank.len();
        let mut records = self.blank.repeat(chunk.length);
        for (pass, records) in records.chunks_mut(RECORDS_PER_PASS * length).enumerate() {
            for (field, values) in self.fields.iter().zip(&columns) {
                let size = values.number_type().size();
                let bytes = &values.as_bytes()[pass * RECORDS_PER_PASS * size..];
                match (field.form, size) {
                    (Form::Bits { shift, .. }, _) => {
                        let records = records.chunks_exact_mut(length);
                        records.zip(bytes).for_each(|(record, bits)| record[field.at] |= bits << shift);
                    }
                    (_, 1) => scatter::<1>(bytes, records, length, field.at),
                    (_, 2) => scatter::<2>(bytes, records, length, field.at),
                    (_, 4) => scatter::<4>(bytes, records, length, field.at),
                    _ => scatter::<8>(bytes, records, length, field.at),
                }
            }
        }
        Ok(records)
    }
}

fn scatter<const N: usize>(bytes: &[u8], records: &mut [u8], length: usize, at: usize) {
    const { assert!(cfg!(target_endian = "little")) };
    for (record, number) in records.chunks_exact_mut(length).zip(bytes.as_chunks::<N>().0) {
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
    const SHIFT: f64 = (3_u64 << 51) as f64;
    value + SHIFT - SHIFT
}

/// The same numbers in another type, or the first that it cannot hold.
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
        ($type:ty) => {{
            let cast: Vec<$type> = floats.iter().map(|&value| value as $type).collect();
            match floats.iter().zip(&cast).find(|&(&value, &cast)| cast as f64 != value) {
                Some((&misfit, _)) => Err(misfit),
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
        NumberType::U64 => to!(u64),
        NumberType::I64 => to!(i64),
        NumberType::F32 => Ok(floats.iter().map(|&value| value as f32).collect::<Vec<_>>().into()),
        NumberType::F64 => Ok(floats.to_vec().into()),
    }
}

/// The type for a column that two inputs share. Integers too large for it fail when they are packed.
pub fn common_type(a: NumberType, b: NumberType) -> NumberType {
    if a == b { a } else { NumberType::F64 }
}
