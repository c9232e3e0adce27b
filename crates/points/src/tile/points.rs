//! Points as columns.

use swathe_core::{NumberType, Result, Values, compact, fail};

use super::{
    Column,
    columns::{converted, resize},
    records::snap,
};

/// Coordinates, and other columns of the same length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Points {
    /// Finite, in the data's own units.
    pub x: Vec<f64>,
    /// Finite, in the data's own units.
    pub y: Vec<f64>,
    /// Finite, in the data's own units.
    pub z: Vec<f64>,
    /// Each other column's name and values.
    pub columns: Vec<(String, Values)>,
}

impl Points {
    /// The number of points.
    pub fn len(&self) -> usize {
        self.x.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.x.is_empty()
    }

    /// A column that the operation asked for.
    pub fn column(&self, name: &str) -> Result<&Values> {
        match self.columns.iter().find(|(other, _)| other == name) {
            Some((_, values)) => Ok(values),
            None => fail!(Internal, "the tile has no column `{name}`"),
        }
    }

    /// A column that the operation asked for as `U8`.
    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        let Values::U8(values) = self.column(name)? else { fail!(Internal, "`{name}` does not hold bytes") };
        Ok(values)
    }

    /// A column that the operation asked for as `F32`.
    pub fn singles(&self, name: &str) -> Result<&[f32]> {
        let Values::F32(values) = self.column(name)? else { fail!(Internal, "`{name}` does not hold f32") };
        Ok(values)
    }

    /// A column that the operation asked for as `F64`.
    pub fn doubles(&self, name: &str) -> Result<&[f64]> {
        let Values::F64(values) = self.column(name)? else { fail!(Internal, "`{name}` does not hold f64") };
        Ok(values)
    }

    /// Adds or replaces a column. One named `z` replaces the heights.
    pub fn set(&mut self, name: &str, values: Values) {
        if name != "z" {
            self.columns.retain(|(other, _)| other != name);
            self.columns.push((name.to_owned(), values));
        } else if let Values::F64(z) = converted(values, NumberType::F64) {
            self.z = z;
            // Packing snaps a halo's heights, and a tile's own must equal those.
            snap(&mut self.z);
        }
    }

    /// Leaves exactly the `wanted` columns, in their order and types, and returns the others. A missing one holds zeros.
    pub fn narrow_to(&mut self, wanted: &[Column]) -> Vec<(String, Values)> {
        let mut others = std::mem::take(&mut self.columns);
        for Column { name, number_type } in wanted {
            let values = match others.iter().position(|(other, _)| other == name) {
                Some(place) if others[place].1.number_type() == *number_type => others.swap_remove(place).1,
                Some(place) => converted(others[place].1.clone(), *number_type),
                None => number_type.zeros(self.len()),
            };
            self.columns.push((name.clone(), values));
        }
        others
    }

    /// Undoes [`narrow_to`](Self::narrow_to), which gave `others`.
    pub fn restore(&mut self, others: Vec<(String, Values)>) {
        others.into_iter().for_each(|(name, values)| self.set(&name, values));
    }

    /// Keeps the first `length` points.
    pub fn truncate(&mut self, length: usize) {
        [&mut self.x, &mut self.y, &mut self.z].into_iter().for_each(|axis| axis.truncate(length));
        self.columns.iter_mut().for_each(|(_, values)| resize(values, length));
    }

    /// Keeps the points that are marked.
    pub fn retain(&mut self, keep: &[bool]) {
        if keep.contains(&false) {
            for axis in [&mut self.x, &mut self.y, &mut self.z] {
                let kept = compact(axis, keep);
                axis.truncate(kept);
            }
            self.columns.iter_mut().for_each(|(_, values)| values.retain(keep));
        }
    }
}
