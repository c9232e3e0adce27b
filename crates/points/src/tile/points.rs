//! Points as columns.

use swathe_core::{Result, Values, fail};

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
}
