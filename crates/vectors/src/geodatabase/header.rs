//! The start of a geodatabase's table, which describes its fields.

use serde::{Deserialize, Serialize};
use swathe_core::{File, NumberType, Result, fail};

use super::shape::{Grid, unsigned};
use crate::{
    cursor::Cursor,
    schema::{Field, Kind, Schema, check_fields, extent_of, stated_crs},
};

const MAX_FIELDS_BYTES: u64 = 10 << 20;
const NULLABLE: u8 = 1;
const HAS_DEFAULT: u8 = 4;
const STRINGS_ARE_UTF8: u32 = 1 << 8;
const HAS_M: u32 = 1 << 30;
const HAS_Z: u32 = 1 << 31;

/// How a field is stored in a row.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stored {
    Number(NumberType),
    Utf8,
    Utf16,
    DateAndTime,
    Date,
    Time,
    ZonedTime,
    Guid,
    Binary,
    Geometry(Grid),
    /// The row's number, which takes no bytes.
    Id,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Column {
    pub stored: Stored,
    pub is_nullable: bool,
    /// Its position among the schema's fields, if it is an attribute.
    pub place: Option<usize>,
}

pub async fn read(file: &dyn File) -> Result<(Schema, Vec<Column>)> {
    let head = file.read(0..40).await?;
    let mut cursor = Cursor(&head);
    match cursor.length()? {
        3 => {}
        4 => fail!(Unsupported, "its rows have ids of 64 bits; convert it with `ogr2ogr out.gpkg IN`"),
        _ => fail!(Damaged, "it is no table of a file geodatabase"),
    }
    let (count, start) = (cursor.length()? as u64, u64::from_le_bytes(Cursor::at(&head, 32)?.array()?));
    if start > file.size() || count > file.size() / 4 {
        fail!(Damaged, "a table is cut short, or its header is damaged");
    }
    let length = Cursor(&file.read(start..start + 4).await?).length()? as u64;
    let bytes = file.read(start + 4..start + 4 + length.min(MAX_FIELDS_BYTES)).await?;
    let mut cursor = Cursor::at(&bytes, 4)?;
    let (flags, fields) = (cursor.length()? as u32, u16::from_le_bytes(cursor.array()?));
    check_fields(fields.into())?;
    let stamp = file.entry().map(|entry| &entry.stamp);
    let mut schema = Schema {
        format: "File geodatabase",
        count: Some(count),
        has_heights: Some(flags & HAS_Z != 0),
        revision: Some(format!("{count} rows in {} bytes, {stamp:?}", file.size())),
        ..Schema::default()
    };
    let columns = (0..fields).map(|_| column(&mut cursor, flags, &mut schema)).collect::<Result<_>>()?;
    Ok((schema, columns))
}

fn column(cursor: &mut Cursor, table_flags: u32, schema: &mut Schema) -> Result<Column> {
    let mut label = || cursor.byte().and_then(|letters| cursor.items(letters.into(), 2)).map(utf16);
    let (name, _alias) = (label()?, label()?);
    let code = cursor.byte()?;
    cursor.take(if code == 4 { 4 } else { 1 })?;
    let flags = cursor.byte()?;
    let stored = match code {
        0 => Stored::Number(NumberType::I16),
        1 => Stored::Number(NumberType::I32),
        2 => Stored::Number(NumberType::F32),
        3 => Stored::Number(NumberType::F64),
        4 if table_flags & STRINGS_ARE_UTF8 == 0 => Stored::Utf16,
        4 | 12 => Stored::Utf8,
        5 => Stored::DateAndTime,
        6 => Stored::Id,
        7 => Stored::Geometry(geometry(cursor, table_flags, schema)?),
        8 => Stored::Binary,
        9 => fail!(Unsupported, "`{name}` holds rasters; convert them with `gdal_translate IN out.tif`"),
        10 | 11 => Stored::Guid,
        13 => Stored::Number(NumberType::I64),
        14 => Stored::Date,
        15 => Stored::Time,
        16 => Stored::ZonedTime,
        _ => fail!(Unsupported, "its field `{name}` has the unknown type {code}"),
    };
    let default_bytes = match code {
        4 => unsigned(cursor)? as usize,
        6..=12 => 0,
        _ => cursor.byte()?.into(),
    };
    cursor.take(if flags & HAS_DEFAULT == 0 { 0 } else { default_bytes })?;
    let kind = match stored {
        Stored::Number(number) => Some(Kind::Number(number)),
        Stored::Binary | Stored::Geometry(_) | Stored::Id => None,
        _ => Some(Kind::Text),
    };
    let (is_nullable, place) = (flags & NULLABLE != 0, kind.map(|_| schema.fields.len()));
    schema.fields.extend(kind.map(|kind| Field { name, kind, may_be_null: is_nullable }));
    Ok(Column { stored, is_nullable, place })
}

/// Reads the description of the geometries, and gives `schema` their CRS and extent.
fn geometry(cursor: &mut Cursor, table_flags: u32, schema: &mut Schema) -> Result<Grid> {
    let length = u16::from_le_bytes(cursor.array()?);
    // A table with no CRS has a GUID in braces here.
    schema.crs = stated_crs(None, Some(utf16(cursor.take(length.into())?)).filter(|text| text.contains('[')));
    let flags = cursor.byte()?;
    let [with_m, with_z] = [2, 4].map(|bit| usize::from(flags & bit != 0));
    let mut doubles = |count: usize| -> Result<Vec<f64>> {
        Ok(cursor.items(count, 8)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    };
    let (plane, _m, z) = (doubles(3)?, doubles(2 * with_m)?, doubles(2 * with_z)?);
    let _tolerances = doubles(1 + with_m + with_z)?;
    schema.extent = extent_of(&doubles(4)?);
    let _ranges = doubles(2 * (table_flags & (HAS_Z | HAS_M)).count_ones() as usize)?;
    cursor.byte()?;
    let index_levels = cursor.length()?;
    cursor.items(index_levels, 8)?;
    let [z_origin, z_scale] = z.try_into().unwrap_or([0.0, 1.0]);
    Ok(Grid { origin: [plane[0], plane[1], z_origin], scale: [plane[2], plane[2], z_scale] })
}

pub fn utf16(bytes: &[u8]) -> String {
    encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into_owned()
}
