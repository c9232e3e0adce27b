//! The dimensions of `ept.json`, and the columns that they give in binary tiles.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Result, Values, fail};

use crate::las::{RESERVED, take_name};
use crate::rounding::Rounding;

/// The longest record, which is the same as in LAS.
const MAX_RECORD_LENGTH: usize = 65_535;

/// PDAL's names for the LAS fields, and ours.
const NAMES: [(&str, &str); 22] = [
    ("X", "x"),
    ("Y", "y"),
    ("Z", "z"),
    ("Intensity", "intensity"),
    ("ReturnNumber", "return_number"),
    ("NumberOfReturns", "number_of_returns"),
    ("Classification", "classification"),
    ("Synthetic", "synthetic"),
    ("KeyPoint", "key_point"),
    ("Withheld", "withheld"),
    ("Overlap", "overlap"),
    ("ScanChannel", "scanner_channel"),
    ("ScanDirectionFlag", "scan_direction_flag"),
    ("EdgeOfFlightLine", "edge_of_flight_line"),
    ("ScanAngleRank", "scan_angle"),
    ("UserData", "user_data"),
    ("PointSourceId", "point_source_id"),
    ("GpsTime", "gps_time"),
    ("Red", "red"),
    ("Green", "green"),
    ("Blue", "blue"),
    ("Infrared", "nir"),
];
/// The bits of `ClassFlags`, from the lowest.
const FLAGS: [&str; 4] = ["synthetic", "key_point", "withheld", "overlap"];

#[derive(Deserialize)]
pub struct Dimension {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    size: usize,
    scale: Option<f64>,
    offset: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SchemaColumn {
    pub name: String,
    at: usize,
    stored: NumberType,
    scale_and_offset: Option<[f64; 2]>,
    bit: Option<u8>,
}

/// The layout of a binary tile's records.
#[derive(Clone, Serialize, Deserialize)]
pub struct Schema {
    pub record_length: usize,
    pub columns: Vec<SchemaColumn>,
}

impl Schema {
    pub fn new(dimensions: &[Dimension]) -> Result<Self> {
        let (mut columns, mut flags, mut at) = (Vec::new(), None, 0);
        let mut taken: HashSet<String> = RESERVED.map(str::to_owned).into();
        for (index, dimension) in dimensions.iter().enumerate() {
            let known = NAMES.iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(&dimension.name));
            let name = known.map_or(dimension.name.as_str(), |(_, ours)| ours);
            let name = take_name(name.to_owned(), index, &mut taken);
            let scaling = [dimension.scale.unwrap_or(1.0), dimension.offset.unwrap_or(0.0)];
            let scale_and_offset = (scaling != [1.0, 0.0]).then_some(scaling);
            let column =
                SchemaColumn { name, at, stored: dimension.number_type()?, scale_and_offset, bit: None };
            match column.name == "ClassFlags" {
                true => flags = Some(column),
                false => columns.push(column),
            }
            at += dimension.size;
            if at > MAX_RECORD_LENGTH {
                fail!(TooLarge, "the schema's records are over the limit of {MAX_RECORD_LENGTH} bytes");
            }
        }
        for (name, bit) in FLAGS.into_iter().zip(0..).filter(|(name, _)| !taken.contains(*name)) {
            columns.extend(flags.clone().map(|flags| SchemaColumn {
                name: name.to_owned(),
                bit: Some(bit),
                ..flags
            }));
        }
        if let Some(axis) = ["x", "y", "z"].into_iter().find(|axis| !taken.contains(*axis)) {
            fail!(Damaged, "the schema has no dimension {}", axis.to_uppercase());
        }
        Ok(Self { record_length: at, columns })
    }

    /// The step of a stored coordinate whose values are at most `size`.
    pub fn step(&self, axis: &str, size: f64) -> f64 {
        let column = self.columns.iter().find(|column| column.name == axis);
        match column.map(|column| (column.stored, column.scale_and_offset)) {
            Some((NumberType::F32, _)) => size * f64::from(f32::EPSILON),
            Some((_, Some([scale, _]))) => scale,
            Some((NumberType::F64, None)) => 0.0,
            _ => 1.0,
        }
    }
}

impl Dimension {
    fn number_type(&self) -> Result<NumberType> {
        Ok(match (self.kind.as_str(), self.size) {
            ("unsigned", 1) => NumberType::U8,
            ("unsigned", 2) => NumberType::U16,
            ("unsigned", 4) => NumberType::U32,
            ("unsigned", 8) => NumberType::U64,
            ("signed", 1) => NumberType::I8,
            ("signed", 2) => NumberType::I16,
            ("signed", 4) => NumberType::I32,
            ("signed", 8) => NumberType::I64,
            ("float" | "floating", 4) => NumberType::F32,
            ("float" | "floating", 8) => NumberType::F64,
            (kind, size) => fail!(Unsupported, "dimension `{}` is `{kind}` in {size} bytes", self.name),
        })
    }
}

impl SchemaColumn {
    pub fn rounding(&self) -> Rounding {
        Rounding::of(self.stored, self.scale_and_offset)
    }

    fn is_coordinate(&self) -> bool {
        matches!(self.name.as_str(), "x" | "y" | "z")
    }

    /// The type of the column's decoded values.
    pub fn number(&self) -> NumberType {
        if self.bit.is_some() || matches!(self.name.as_str(), "classification" | "withheld") {
            NumberType::U8
        } else if self.is_coordinate() || self.scale_and_offset.is_some() {
            NumberType::F64
        } else {
            self.stored
        }
    }

    pub fn values(&self, records: &[u8], record_length: usize) -> Result<Values> {
        let stored = self.stored.gather(records, record_length, self.at);
        if self.number() == self.stored
            && (self.scale_and_offset, self.bit, self.is_coordinate()) == (None, None, false)
        {
            return Ok(stored);
        }
        let mut values = stored.to_f64();
        if let Some([scale, offset]) = self.scale_and_offset {
            values.iter_mut().for_each(|value| *value = *value * scale + offset);
        }
        let is_byte = self.number() == NumberType::U8;
        let is_wrong = |value: &&f64| match is_byte {
            true => f64::from(**value as u8) != **value,
            false => self.is_coordinate() && !value.is_finite(),
        };
        if let Some(value) = values.iter().find(is_wrong) {
            fail!(Damaged, "a point's `{}` is {value}", self.name);
        }
        let byte = |value: &f64| self.bit.map_or(*value as u8, |bit| *value as u8 >> bit & 1);
        Ok(if is_byte { values.iter().map(byte).collect::<Vec<_>>().into() } else { values.into() })
    }
}
