//! Runs in a worker: unpacks a piece of a scan, and moves its points by the scan's pose.

use swathe_core::{Chunk, NumberType, Result};

use super::scans::{CARTESIAN, Field, Integer, SPHERICAL, Scan};
use crate::{Decoded, Decoding, custom, with_numbers};

/// How a field's values become a column's.
#[derive(Clone, Copy)]
enum Conversion {
    Plain,
    /// From the sensor's limits to the 16 bits that LAS has.
    Stretched,
    /// E57 counts returns from 0.
    PlusOne,
}

/// Each field that is read, with its column.
const COLUMNS: [(&str, &str, NumberType, Conversion); 13] = [
    ("intensity", "intensity", NumberType::U16, Conversion::Stretched),
    ("colorRed", "red", NumberType::U16, Conversion::Stretched),
    ("colorGreen", "green", NumberType::U16, Conversion::Stretched),
    ("colorBlue", "blue", NumberType::U16, Conversion::Stretched),
    ("returnIndex", "return_number", NumberType::U8, Conversion::PlusOne),
    ("returnCount", "number_of_returns", NumberType::U8, Conversion::Plain),
    ("classification", "classification", NumberType::U8, Conversion::Plain),
    ("timeStamp", "time_stamp", NumberType::F64, Conversion::Plain),
    ("rowIndex", "row_index", NumberType::U32, Conversion::Plain),
    ("columnIndex", "column_index", NumberType::U32, Conversion::Plain),
    ("normalX", "normal_x", NumberType::F32, Conversion::Plain),
    ("normalY", "normal_y", NumberType::F32, Conversion::Plain),
    ("normalZ", "normal_z", NumberType::F32, Conversion::Plain),
];

/// Decodes a piece of an E57 file.
pub const DECODING: Decoding = Decoding {
    kind: "e57",
    decode: |settings, detail, bytes| {
        let (scan, count): (Scan, u64) = detail.get()?;
        Streams { scan: &scan, bytes: &bytes, count: count as usize }.decode(settings.get()?)
    },
};

/// The columns that any of the scans has.
pub fn columns(scans: &[Scan]) -> Vec<(String, NumberType)> {
    let is_held = |name| scans.iter().flat_map(|scan| &scan.fields).any(|field| field.name == name);
    let held =
        COLUMNS.iter().filter(|(field, ..)| is_held(*field)).map(|&(_, name, number, _)| (name, number));
    let axes = ["x", "y", "z"].map(|axis| (axis, NumberType::F64));
    axes.into_iter().chain(held).map(|(name, number)| (name.to_owned(), number)).collect()
}

/// The packed values of each field, end to end.
struct Streams<'a> {
    scan: &'a Scan,
    bytes: &'a [u8],
    count: usize,
}

impl Streams<'_> {
    fn decode(&self, wanted: Vec<(String, NumberType)>) -> Result<Decoded> {
        let axes = ["x", "y", "z"].into_iter().zip(self.positions());
        let mut columns: Vec<_> = axes.map(|(axis, values)| (axis.to_owned(), values.into())).collect();
        for (name, number) in wanted {
            let Some(&(field, .., conversion)) = COLUMNS.iter().find(|(_, own, ..)| *own == name) else {
                continue;
            };
            // A scan that lacks a field of the other scans gets zeros, as does a value that is flagged as invalid.
            let mut values = number.zeros(self.count);
            if let Some((field, own)) = self.unpack(field) {
                let [least, most] = field.limits.unwrap_or([0.0, 1.0]);
                let convert = |value: f64| match conversion {
                    Conversion::Plain => value,
                    Conversion::Stretched => ((value - least) / (most - least) * f64::from(u16::MAX)).round(),
                    Conversion::PlusOne => value + 1.0,
                };
                let mut own: Vec<_> = own.into_iter().map(convert).collect();
                if let Some((_, flags)) = invalid_flag(&field.name).and_then(|flag| self.unpack(flag)) {
                    own.iter_mut()
                        .zip(flags)
                        .filter(|(_, flag)| *flag != 0.0)
                        .for_each(|(value, _)| *value = 0.0);
                }
                with_numbers!(&mut values, cells => cells.iter_mut().zip(own).for_each(|(cell, value)| *cell = value as _));
            }
            columns.push((name, values));
        }
        custom::without_unplaced(Chunk { length: self.count, columns }, "the E57 file")
    }

    /// x, y and z in the file's frame. They are NaN where the scanner got no range.
    fn positions(&self) -> [Vec<f64>; 3] {
        let is_cartesian =
            CARTESIAN.iter().all(|name| self.scan.fields.iter().any(|field| field.name == *name));
        let (names, state) = if is_cartesian {
            (CARTESIAN, "cartesianInvalidState")
        } else {
            (SPHERICAL, "sphericalInvalidState")
        };
        let values = |name| self.unpack(name).map_or_else(|| vec![0.0; self.count], |(_, values)| values);
        let ([mut x, mut y, mut z], states) = (names.map(values), values(state));
        let rotation = matrix(self.scan.rotation);
        for (((x, y), z), state) in x.iter_mut().zip(&mut y).zip(&mut z).zip(states) {
            let own = if is_cartesian { [*x, *y, *z] } else { from_spherical(*x, *y, *z) };
            [*x, *y, *z] = std::array::from_fn(|axis| {
                let [a, b, c] = rotation[axis];
                if state == 0.0 {
                    a * own[0] + b * own[1] + c * own[2] + self.scan.translation[axis]
                } else {
                    f64::NAN
                }
            });
        }
        [x, y, z]
    }

    fn unpack(&self, name: &str) -> Option<(&Field, Vec<f64>)> {
        let fields = &self.scan.fields;
        let index = fields.iter().position(|field| field.name == name)?;
        let start: usize = fields[..index].iter().map(|field| field.bytes(self.count)).sum();
        let field = &fields[index];
        // The padding lets every value be loaded as sixteen bytes.
        let bytes = [&self.bytes[start..start + field.bytes(self.count)], &[0; 16]].concat();
        let value = |point: usize| {
            let (at, shift) = (point * field.bits / 8, point * field.bits % 8);
            let window = u128::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte]));
            let bits = (window >> shift & ((1 << field.bits) - 1)) as u64;
            match field.integer {
                Some(Integer { least, scale, offset }) => {
                    least.wrapping_add_unsigned(bits) as f64 * scale + offset
                }
                None if field.bits == 32 => f32::from_bits(bits as u32).into(),
                None => f64::from_bits(bits),
            }
        };
        Some((field, (0..self.count).map(value).collect()))
    }
}

/// The field that marks the values of `field` as meaningless.
fn invalid_flag(field: &str) -> Option<&'static str> {
    match field {
        "intensity" => Some("isIntensityInvalid"),
        "colorRed" | "colorGreen" | "colorBlue" => Some("isColorInvalid"),
        "timeStamp" => Some("isTimeStampInvalid"),
        _ => None,
    }
}

fn from_spherical(range: f64, azimuth: f64, elevation: f64) -> [f64; 3] {
    let level = range * elevation.cos();
    [level * azimuth.cos(), level * azimuth.sin(), range * elevation.sin()]
}

/// The rows of the rotation that a unit quaternion stands for.
fn matrix([w, x, y, z]: [f64; 4]) -> [[f64; 3]; 3] {
    [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
        [2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)],
        [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)],
    ]
}
