//! Decoding FlatGeobuf's features.

use std::fmt::Display;

use ::flatgeobuf::{Geometry, size_prefixed_root_as_feature};
use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, NumberType, Result, fail};

use crate::{
    batch::{Batch, Cell},
    cursor::Cursor,
    geometry::{Geometries, Role},
    schema::Kind,
    wkb::{self, Nesting},
};

/// The kinds of column, by their number. The last three are text, JSON and times. Binary comes after them.
pub const COLUMN_TYPES: [Kind; 14] = {
    use Kind::{Boolean, Number, Text};
    use NumberType::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    [
        Number(I8),
        Number(U8),
        Boolean,
        Number(I16),
        Number(U16),
        Number(I32),
        Number(U32),
        Number(I64),
        Number(U64),
        Number(F32),
        Number(F64),
        Text,
        Text,
        Text,
    ]
};

pub fn damaged(what: &str, cause: &dyn Display) -> Error {
    ErrorCode::Damaged
        .error(format!("{what} is damaged: {}", cause.to_string().lines().next().unwrap_or_default()))
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    /// The type of every geometry, or 0 if each states its own.
    pub geometry_type: u8,
    /// The type of each column.
    pub types: Vec<u8>,
    /// The column of each field.
    pub fields: Vec<usize>,
}

impl Decoder {
    pub fn decode(&self, bytes: &[u8], wanted: &[usize], batch: &mut Batch) -> Result<()> {
        let (mut rest, mut values) = (Cursor(bytes), vec![None; self.types.len()]);
        while !rest.0.is_empty() {
            let buffer = rest.take(Cursor(rest.0).length()?.saturating_add(4))?;
            let feature =
                size_prefixed_root_as_feature(buffer).map_err(|cause| damaged("a feature", &cause))?;
            if let Some(shape) = feature.geometry() {
                let (kind, room) = (self.geometry_type.into(), &mut buffer.len());
                add_geometry(shape, kind, Nesting::TOP, room, &mut batch.geometries)?;
            }
            batch.geometries.end_feature();
            if wanted.is_empty() {
                continue;
            }
            if feature.columns().is_some_and(|own| !own.is_empty()) {
                fail!(
                    Unsupported,
                    "its features each have their own columns; copy it with `ogr2ogr out.fgb IN`"
                );
            }
            let mut properties = Cursor(feature.properties().map_or(&[], |own| own.bytes()));
            wanted.iter().for_each(|&field| values[self.fields[field]] = None);
            // Some writers leave a byte of padding.
            while properties.0.len() > 1 {
                let column = usize::from(u16::from_le_bytes(properties.array()?));
                let Some(&code) = self.types.get(column) else {
                    fail!(Damaged, "a feature has a value for column {column}, of {}", self.types.len());
                };
                values[column] = Some(match COLUMN_TYPES.get(usize::from(code)) {
                    Some(Kind::Number(number)) => properties.take(number.size())?,
                    Some(Kind::Boolean) => properties.take(1)?,
                    _ => properties.prefixed()?,
                });
            }
            for (column, place) in
                batch.columns.iter_mut().zip(wanted.iter().map(|&field| self.fields[field]))
            {
                let kind = COLUMN_TYPES[usize::from(self.types[place])];
                column.push(values[place].map_or(Cell::Null, |bytes| cell(kind, bytes)))?;
            }
        }
        Ok(())
    }
}

fn cell(kind: Kind, bytes: &[u8]) -> Cell<'_> {
    let bits = || bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match kind {
        Kind::Text => Cell::of_utf8(bytes),
        Kind::Number(NumberType::F64) => Cell::Float(f64::from_bits(bits())),
        Kind::Number(NumberType::F32) => Cell::Float(f32::from_bits(bits() as u32).into()),
        Kind::Number(NumberType::I8 | NumberType::I16 | NumberType::I32 | NumberType::I64) => {
            let spare = 64 - 8 * bytes.len();
            Cell::Integer((((bits() << spare) as i64) >> spare).into())
        }
        _ => Cell::Integer(bits().into()),
    }
}

/// `room` is what is left of the feature's bytes. Parts that share their bytes could otherwise take any memory.
fn add_geometry(
    shape: Geometry,
    stated: u32,
    nesting: Nesting,
    room: &mut usize,
    geometries: &mut Geometries,
) -> Result<()> {
    let kind = if stated == 0 { shape.type_().0.into() } else { stated };
    let [xy, z] =
        [shape.xy(), shape.z()].map(|list| list.map_or(&[][..], |own| own.bytes()).as_chunks::<8>().0);
    let (xy, ends) = (xy.as_chunks::<2>().0, shape.ends().unwrap_or_default());
    let Some(left) = room.checked_sub(4 + 16 * xy.len() + 4 * ends.len()) else {
        fail!(Damaged, "the parts of a geometry overlap");
    };
    *room = left;
    let role_of: &dyn Fn(usize) -> Option<Role> = match kind {
        wkb::POINT | wkb::MULTI_POINT => &|_| Some(Role::Points),
        wkb::LINE => &|_| nesting.line,
        wkb::MULTI_LINE => &|_| Some(Role::Line),
        wkb::POLYGON | wkb::TRIANGLE => &|ring| Some(Role::of_ring(ring)),
        wkb::TIN => &|_| Some(Role::Outline),
        _ if !xy.is_empty() => return Err(wkb::unread(kind)),
        _ => {
            let of_parts = if kind == wkb::MULTI_POLYGON { wkb::POLYGON } else { 0 };
            for (index, part) in shape.parts().into_iter().flatten().enumerate() {
                add_geometry(part, of_parts, nesting.part(kind, index)?, room, geometries)?;
            }
            let role = nesting.line.filter(|_| kind == wkb::COMPOUND_CURVE);
            role.into_iter().for_each(|role| geometries.end_path(role));
            return Ok(());
        }
    };
    let mut start = 0;
    let only = ends.is_empty().then_some(xy.len());
    for (index, end) in ends.iter().map(|end| end as usize).chain(only).enumerate() {
        let Some(own) = xy.get(start..end) else { fail!(Damaged, "a ring ends beyond its vertices") };
        geometries.extend(own.iter().zip(start..end).map(|(&[x, y], at)| {
            [x, y, z.get(at).copied().unwrap_or(f64::NAN.to_le_bytes())].map(f64::from_le_bytes)
        }));
        role_of(index).into_iter().for_each(|role| geometries.end_path(role));
        start = end;
    }
    Ok(())
}
