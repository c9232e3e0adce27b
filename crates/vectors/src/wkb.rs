//! Well-known binary, in its ISO and PostGIS forms. FlatGeobuf numbers its types of geometry in the same way.
//!
//! The `wkb` crate refuses the types of curve and surface, which layers from ArcGIS and QGIS use for straight edges too.

use swathe_core::{Error, ErrorCode, Result, fail};

use crate::{
    cursor::Cursor,
    geometry::{Geometries, Role},
};

pub const POINT: u32 = 1;
pub const LINE: u32 = 2;
pub const POLYGON: u32 = 3;
pub const MULTI_POINT: u32 = 4;
pub const MULTI_LINE: u32 = 5;
pub const MULTI_POLYGON: u32 = 6;
pub const COLLECTION: u32 = 7;
pub const CIRCULAR_STRING: u32 = 8;
pub const COMPOUND_CURVE: u32 = 9;
pub const CURVE_POLYGON: u32 = 10;
pub const MULTI_CURVE: u32 = 11;
pub const MULTI_SURFACE: u32 = 12;
pub const POLYHEDRON: u32 = 15;
pub const TIN: u32 = 16;
pub const TRIANGLE: u32 = 17;

const MAX_DEPTH: u8 = 16;

/// Where a geometry is within another.
#[derive(Clone, Copy)]
pub struct Nesting {
    depth: u8,
    /// The role that a line takes here. None within a compound curve, whose lines are one path.
    pub line: Option<Role>,
}

impl Nesting {
    pub const TOP: Self = Self { depth: 0, line: Some(Role::Line) };

    /// The nesting of one part of a geometry of type `kind`.
    pub fn part(self, kind: u32, index: usize) -> Result<Self> {
        if self.depth == MAX_DEPTH {
            fail!(TooLarge, "a geometry is nested more than {MAX_DEPTH} deep");
        }
        let line = match kind {
            COMPOUND_CURVE => None,
            CURVE_POLYGON => Some(Role::of_ring(index)),
            MULTI_POINT..=COLLECTION | MULTI_CURVE | MULTI_SURFACE | POLYHEDRON | TIN => Some(Role::Line),
            _ => return Err(unread(kind)),
        };
        Ok(Self { depth: self.depth + 1, line })
    }
}

pub fn unread(kind: u32) -> Error {
    match kind {
        CIRCULAR_STRING => ErrorCode::Unsupported
            .error("it has circular arcs; make them lines, as with `ogr2ogr OUT IN -nlt CONVERT_TO_LINEAR`"),
        _ => ErrorCode::Damaged.error(format!("a geometry has the unknown type {kind}")),
    }
}

/// Adds a geometry's paths to the current feature.
#[inline]
pub fn read(bytes: &[u8], geometries: &mut Geometries) -> Result<()> {
    read_nested(&mut Cursor(bytes), Nesting::TOP, geometries)
}

fn read_nested(cursor: &mut Cursor, nesting: Nesting, geometries: &mut Geometries) -> Result<()> {
    let is_big_endian = match cursor.byte()? {
        order @ (0 | 1) => order == 0,
        _ => fail!(Damaged, "a geometry is not well-known binary"),
    };
    let word = |cursor: &mut Cursor| {
        cursor.array().map(if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes })
    };
    let code = word(cursor)?;
    // PostGIS marks z, m and a CRS code in the highest bits, and ISO marks z and m in the thousands.
    let (kind, thousands) = ((code & 0x0fff_ffff) % 1000, (code & 0x0fff_ffff) / 1000);
    let (has_z, has_m) = (code >> 31 == 1 || thousands & 1 == 1, code >> 30 & 1 == 1 || thousands & 2 == 2);
    if thousands > 3 {
        return Err(unread(code));
    }
    cursor.take(4 * (code >> 29 & 1) as usize)?;
    let width = 2 + usize::from(has_z) + usize::from(has_m);
    let vertices = |cursor: &mut Cursor, count: u32, geometries: &mut Geometries| {
        let numbers = cursor.items(count as usize, 8 * width)?.as_chunks::<8>().0;
        let number =
            |bytes| if is_big_endian { f64::from_be_bytes(bytes) } else { f64::from_le_bytes(bytes) };
        let vertex =
            |own: &[[u8; 8]]| [number(own[0]), number(own[1]), if has_z { number(own[2]) } else { f64::NAN }];
        geometries.extend(numbers.chunks_exact(width).map(vertex));
        Result::Ok(())
    };
    let count = if kind == POINT { 1 } else { word(cursor)? };
    let role = match kind {
        POINT => vertices(cursor, 1, geometries).map(|()| Some(Role::Points))?,
        LINE => vertices(cursor, count, geometries).map(|()| nesting.line)?,
        POLYGON | TRIANGLE => {
            for ring in 0..count as usize {
                let length = word(cursor)?;
                vertices(cursor, length, geometries)?;
                geometries.end_path(Role::of_ring(ring));
            }
            None
        }
        _ => {
            for index in 0..count as usize {
                read_nested(cursor, nesting.part(kind, index)?, geometries)?;
            }
            nesting.line.filter(|_| kind == COMPOUND_CURVE)
        }
    };
    role.into_iter().for_each(|role| geometries.end_path(role));
    Ok(())
}
