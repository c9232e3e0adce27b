//! A geodatabase's geometries, whose vertices are steps on a grid of integers.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_formats::features::Feature;

use crate::{
    cursor::{Cursor, cut_short},
    documents::polygons,
    geometry::{Geometries, Role},
};

const HAS_Z: u64 = 1 << 31;
const HAS_CURVES: u64 = 1 << 29;

/// A coordinate is its integer divided by `scale`, plus `origin`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub origin: [f64; 3],
    pub scale: [f64; 3],
}

/// A number in groups of seven bits, from the lowest.
#[inline]
pub fn unsigned(cursor: &mut Cursor) -> Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = cursor.byte()?;
        number |= u64::from(byte & 127) << shift;
        if byte < 128 {
            return Ok(number);
        }
    }
    fail!(Damaged, "a number has over 64 bits")
}

/// The same with a sign, which is the seventh bit.
fn signed(cursor: &mut Cursor) -> Result<i64> {
    let bits = unsigned(cursor)?;
    let size = (bits & 63 | bits >> 7 << 6) as i64;
    Ok(if bits & 64 == 0 { size } else { -size })
}

impl Grid {
    fn place(&self, axis: usize, integer: f64) -> f64 {
        integer / self.scale[axis] + self.origin[axis]
    }

    /// Adds one feature's geometry.
    pub fn read(&self, mut cursor: Cursor, geometries: &mut Geometries) -> Result<()> {
        let code = if cursor.0.is_empty() { 0 } else { unsigned(&mut cursor)? };
        let has_z = matches!(code & 255, 9 | 10 | 11 | 13 | 15 | 18 | 19 | 20) || code & HAS_Z != 0;
        match code & 255 {
            0 => {}
            1 | 9 | 11 | 21 | 52 => {
                let mut position = [f64::NAN; 3];
                for (axis, coordinate) in position.iter_mut().enumerate().take(2 + usize::from(has_z)) {
                    // A point's integers are one too high, so that 0 can mean that it is empty.
                    let integer = unsigned(&mut cursor)?.checked_sub(1);
                    *coordinate = integer.map_or(f64::NAN, |integer| self.place(axis, integer as f64));
                }
                geometries.extend([position].into_iter());
                geometries.end_path(Role::Points);
            }
            8 | 18 | 20 | 28 | 53 => {
                geometries.extend(self.paths(cursor, None, has_z)?.concat().into_iter());
                geometries.end_path(Role::Points);
            }
            3 | 10 | 13 | 23 | 50 => {
                for line in self.paths(cursor, Some(code), has_z)? {
                    geometries.extend(line.into_iter());
                    geometries.end_path(Role::Line);
                }
            }
            5 | 15 | 19 | 25 | 51 => {
                let (mut feature, mut rings) = (Feature::default(), Vec::new());
                for ring in self.paths(cursor, Some(code), has_z)? {
                    rings.push(ring.iter().map(|&[x, y, _]| [x, y]).collect());
                    feature.raise(if has_z { ring } else { Vec::new() });
                }
                feature.polygons = polygons(rings);
                geometries.add_feature(&feature);
                return Ok(());
            }
            31 | 32 | 54 => {
                fail!(Unsupported, "it holds multipatches; convert it with `ogr2ogr out.gpkg IN`")
            }
            other => fail!(Damaged, "{other} is no type of geometry"),
        }
        geometries.end_feature();
        Ok(())
    }

    /// `code` is the type of a geometry that has parts, and None for a multipoint.
    fn paths(&self, mut cursor: Cursor, code: Option<u64>, has_z: bool) -> Result<Vec<Vec<[f64; 3]>>> {
        let cursor = &mut cursor;
        let count = unsigned(cursor)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let parts = code.map_or(Ok(1), |_| unsigned(cursor))?;
        if code.is_some_and(|code| code & HAS_CURVES != 0) && unsigned(cursor)? > 0 {
            fail!(
                Unsupported,
                "it holds curves; convert it with `ogr2ogr -nlt CONVERT_TO_LINEAR out.gpkg IN`"
            );
        }
        if count > cursor.0.len() as u64 / 2 || parts > count {
            return Err(cut_short());
        }
        let _box = [unsigned(cursor)?, unsigned(cursor)?, unsigned(cursor)?, unsigned(cursor)?];
        let lengths = (1..parts).map(|_| unsigned(cursor)).collect::<Result<Vec<_>>>()?;
        let (mut vertices, mut integers) = (vec![[f64::NAN; 3]; count as usize], [0_i64; 3]);
        for axes in [0..2, 2..2 + usize::from(has_z)] {
            for vertex in &mut vertices {
                for axis in axes.clone() {
                    integers[axis] = integers[axis].wrapping_add(signed(cursor)?);
                    vertex[axis] = self.place(axis, integers[axis] as f64);
                }
            }
        }
        let (mut rest, mut paths) = (&vertices[..], Vec::new());
        for length in lengths {
            paths.push(rest.split_off(..length.min(count + 1) as usize).ok_or_else(cut_short)?.to_vec());
        }
        paths.push(rest.to_vec());
        Ok(paths)
    }
}
