//! From a part's pages to geometries and attributes.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_formats::Detail;

use super::{cut::PartDetail, leaf::Leaf, values::Pages};
use crate::{
    batch::{Batch, Cell},
    geometry::{Geometries, Role},
    wkb,
};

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
            match column.floats_mut() {
                Some(floats) => *floats = pages.numbers()?.0,
                None => pages.for_each(|_, value| {
                    column.push(value.map_or(Cell::Null, |bytes| pages.leaf.cell(bytes)))
                })?,
            }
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
        (*axis, levels) = pages.numbers()?;
    }
    let ([x, y, z], deepest) = (&axes, columns[0].leaf.repetition);
    let has_nulls = |axis: &[f64]| axis.iter().fold(false, |any, value| any | value.is_nan());
    if deepest == 0 && role == Role::Points && x.len() == y.len() && !has_nulls(x) && !has_nulls(y) {
        geometries.add_lone_points(x, y, z);
        return Ok(());
    }
    // A vertex's level says which list it begins anew: 0 for a feature, and the deepest for none.
    let mut current = role;
    for (at, (&x, &y)) in x.iter().zip(y).enumerate() {
        let level = levels.get(at).copied().unwrap_or(0);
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
