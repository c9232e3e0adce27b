//! The columns that hold values, and what their bytes mean.

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use ::parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical},
    schema::types::{ColumnDescPtr, ColumnDescriptor, Type},
};
use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Result, fail};

use super::page::damaged;
use crate::{batch::Cell, schema::Kind};

const MAX_DEPTH: i16 = 64;
const PHYSICAL_TYPES: [Physical; 8] = [
    Physical::BOOLEAN,
    Physical::INT32,
    Physical::INT64,
    Physical::INT96,
    Physical::FLOAT,
    Physical::DOUBLE,
    Physical::BYTE_ARRAY,
    Physical::FIXED_LEN_BYTE_ARRAY,
];

/// A column, as plain data for a worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Leaf {
    /// The names from the top down, joined by dots.
    pub path: String,
    /// Its position in `PHYSICAL_TYPES`.
    physical: usize,
    /// The bytes of a value, if they are an array of a fixed length.
    length: i32,
    pub meaning: Meaning,
    /// Whether it has Parquet's type for geometries whose edges follow the globe.
    pub is_geography: bool,
    /// The definition level of a value that is not null.
    pub definition: i16,
    /// How many lists it is within.
    pub repetition: i16,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Meaning {
    Boolean,
    Number(NumberType),
    Decimal {
        scale: i32,
        is_big_endian: bool,
    },
    Text,
    Date,
    /// A time, counted in these parts of a second.
    Timestamp {
        per_second: i64,
        is_utc: bool,
    },
    Binary,
    /// Well-known binary, and the CRS that its type states.
    Geometry(Option<String>),
    Other,
}

/// Older writers state only a "converted" type, and newer ones a logical type too.
fn meaning(column: &ColumnDescriptor) -> Meaning {
    use ConvertedType as Old;
    use NumberType::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    use Physical::{BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY, INT32, INT64};
    match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
        (Physical::BOOLEAN, ..) => Meaning::Boolean,
        (Physical::FLOAT, ..) => Meaning::Number(F32),
        (Physical::DOUBLE, ..) => Meaning::Number(F64),
        (physical @ (INT32 | INT64 | BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY), _, Old::DECIMAL) => {
            Meaning::Decimal {
                scale: column.type_scale().clamp(0, 300),
                is_big_endian: !matches!(physical, INT32 | INT64),
            }
        }
        (BYTE_ARRAY, _, Old::UTF8 | Old::ENUM | Old::JSON) => Meaning::Text,
        (BYTE_ARRAY, Some(LogicalType::Geometry(own)), _) => Meaning::Geometry(own.crs.clone()),
        (BYTE_ARRAY, Some(LogicalType::Geography(own)), _) => Meaning::Geometry(own.crs.clone()),
        (BYTE_ARRAY, ..) => Meaning::Binary,
        (INT32, _, Old::DATE) => Meaning::Date,
        (INT64, Some(LogicalType::Timestamp(own)), _) => Meaning::Timestamp {
            per_second: match own.unit {
                TimeUnit::MILLIS => 1000,
                TimeUnit::MICROS => 1_000_000,
                TimeUnit::NANOS => 1_000_000_000,
            },
            is_utc: own.is_adjusted_to_u_t_c,
        },
        (INT64, _, Old::TIMESTAMP_MILLIS) => Meaning::Timestamp { per_second: 1000, is_utc: true },
        (INT64, _, Old::TIMESTAMP_MICROS) => Meaning::Timestamp { per_second: 1_000_000, is_utc: true },
        (INT32, _, Old::UINT_8) => Meaning::Number(U8),
        (INT32, _, Old::UINT_16) => Meaning::Number(U16),
        (INT32, _, Old::UINT_32) => Meaning::Number(U32),
        (INT64, _, Old::UINT_64) => Meaning::Number(U64),
        (INT32, _, Old::INT_8) => Meaning::Number(I8),
        (INT32, _, Old::INT_16) => Meaning::Number(I16),
        (INT32, _, Old::INT_32) | (INT32, None, Old::NONE) => Meaning::Number(I32),
        (INT64, _, Old::INT_64) | (INT64, None, Old::NONE) => Meaning::Number(I64),
        _ => Meaning::Other,
    }
}

impl Leaf {
    pub fn new(column: &ColumnDescriptor) -> Result<Self> {
        if column.max_def_level() > MAX_DEPTH {
            fail!(TooLarge, "a column is nested more than {MAX_DEPTH} deep");
        }
        Ok(Self {
            path: column.path().string(),
            physical: PHYSICAL_TYPES.iter().position(|&own| own == column.physical_type()).unwrap_or(0),
            length: column.type_length(),
            meaning: meaning(column),
            is_geography: matches!(column.logical_type_ref(), Some(LogicalType::Geography(_))),
            definition: column.max_def_level(),
            repetition: column.max_rep_level(),
        })
    }

    /// As much of the column's description as decoding needs.
    pub fn descriptor(&self) -> Result<ColumnDescPtr> {
        let own = Type::primitive_type_builder("", PHYSICAL_TYPES[self.physical]).with_length(self.length);
        let own = Arc::new(own.build().map_err(damaged)?);
        Ok(ColumnDescriptor::new(own, self.definition, self.repetition, self.path.as_str().into()).into())
    }

    /// None for lists, and for types that no attribute has.
    pub fn kind(&self) -> Option<Kind> {
        let kind = match self.meaning {
            Meaning::Boolean => Kind::Boolean,
            Meaning::Number(number) => Kind::Number(number),
            Meaning::Decimal { .. } => Kind::Number(NumberType::F64),
            Meaning::Text | Meaning::Date | Meaning::Timestamp { .. } => Kind::Text,
            Meaning::Binary | Meaning::Geometry(_) | Meaning::Other => return None,
        };
        (self.repetition == 0).then_some(kind)
    }

    #[inline]
    pub fn cell<'a>(&self, bytes: &'a [u8]) -> Cell<'a> {
        let bits = match *bytes {
            [a, b, c, d, e, f, g, h] => i64::from_le_bytes([a, b, c, d, e, f, g, h]),
            [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
            [byte] => byte.into(),
            _ => 0,
        };
        match self.meaning {
            Meaning::Number(NumberType::F64) => Cell::Float(f64::from_bits(bits as u64)),
            Meaning::Number(NumberType::F32) => Cell::Float(f32::from_bits(bits as u32).into()),
            Meaning::Number(NumberType::U32) => Cell::Integer((bits as u32).into()),
            Meaning::Number(NumberType::U64) => Cell::Integer((bits as u64).into()),
            Meaning::Number(_) | Meaning::Boolean => Cell::Integer(bits.into()),
            Meaning::Decimal { scale, is_big_endian } => {
                let sign = bytes.first().map_or(0, |&byte| i128::from(byte as i8) >> 8);
                let digits = match is_big_endian {
                    true => bytes.iter().fold(sign, |all, &byte| all << 8 | i128::from(byte)),
                    false => bits.into(),
                };
                Cell::Float(digits as f64 / 10_f64.powi(scale))
            }
            Meaning::Text => Cell::of_utf8(bytes),
            Meaning::Date => Cell::Text(time_text(bits.saturating_mul(86_400), 0, true).into()),
            Meaning::Timestamp { per_second, is_utc } => {
                let nanoseconds = bits.rem_euclid(per_second) * (1_000_000_000 / per_second);
                let text = time_text(bits.div_euclid(per_second), nanoseconds as u32, false);
                Cell::Text((text + if is_utc { "Z" } else { "" }).into())
            }
            _ => Cell::Null,
        }
    }
}

/// ISO 8601, with no zone.
fn time_text(seconds: i64, nanoseconds: u32, is_date: bool) -> String {
    // The calendar repeats every 400 years, and `humantime` starts in 1970.
    const CYCLE_SECONDS: i64 = 146_097 * 86_400;
    let time = UNIX_EPOCH + Duration::new(seconds.rem_euclid(CYCLE_SECONDS) as u64, nanoseconds);
    let text = humantime::format_rfc3339_nanos(time).to_string();
    let year = text[..4].parse().unwrap_or(0) + 400 * seconds.div_euclid(CYCLE_SECONDS);
    let fraction = text[19..29].trim_end_matches('0').trim_end_matches('.');
    if is_date {
        format!("{year:04}{}", &text[4..10])
    } else {
        format!("{year:04}{}{fraction}", &text[4..19])
    }
}
