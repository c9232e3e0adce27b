//! A raster's bands, as results describe them.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use swathe_core::Result;
use swathe_formats::raster::Band;

/// How to understand a band's cells.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct BandInfo {
    /// Its number, from 1.
    pub band: usize,
    /// What the file calls it.
    pub name: Option<String>,
    /// Its unit after scale and offset, as the file spells it.
    pub unit: Option<String>,
    /// The stored value of its empty cells.
    pub nodata: Option<Nodata>,
    /// A cell stands for its stored value times `scale`, plus `offset`.
    pub scale: f64,
    /// See `scale`.
    pub offset: f64,
}

/// The stored value of empty cells. Those that JSON has no number for are written as text.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(with = "serde_json::Value", extend("anyOf" = [{ "type": "number" }, { "enum": ["nan", "inf", "-inf"] }]))]
pub struct Nodata(pub f64);

impl BandInfo {
    /// `index` counts from 0.
    pub fn new(index: usize, band: &Band) -> Self {
        let Band { name, nodata, scale, offset, unit, .. } = band.clone();
        Self { band: index + 1, name, unit, nodata: nodata.map(Nodata), scale, offset }
    }
}

impl PartialEq for Nodata {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.0.is_nan() && other.0.is_nan()
    }
}

impl Serialize for Nodata {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_finite() {
            true => serializer.serialize_f64(self.0),
            false => serializer.serialize_str(&self.0.to_string().to_lowercase()),
        }
    }
}
