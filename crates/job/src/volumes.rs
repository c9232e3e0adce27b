//! The volumes between two surfaces, as a summary gives them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What was removed and added between two surfaces.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Volumes {
    /// Where the later surface is lower. It is never negative.
    pub cut: f64,
    /// Where the later surface is higher.
    pub fill: f64,
    /// Fill less cut.
    pub net: f64,
    /// Where both surfaces have a height.
    pub area: f64,
    /// The later surface's height unit. Volumes are in its cube, and areas in its square.
    pub unit: String,
    /// The same figures within each zone, in the order of their file.
    pub zones: Vec<ZoneVolumes>,
}

/// The volumes within one zone.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ZoneVolumes {
    /// The zone's name, id or position.
    pub label: Value,
    /// Where the later surface is lower. It is never negative.
    pub cut: f64,
    /// Where the later surface is higher.
    pub fill: f64,
    /// Fill less cut.
    pub net: f64,
    /// The part of the zone where both surfaces have a height.
    pub area: f64,
}

impl Volumes {
    /// Adds those of another DEM, which have the same unit and zones.
    pub fn add(&mut self, other: &Self) {
        (self.cut, self.fill, self.area) =
            (self.cut + other.cut, self.fill + other.fill, self.area + other.area);
        self.net = self.fill - self.cut;
        for (zone, more) in self.zones.iter_mut().zip(&other.zones) {
            (zone.cut, zone.fill, zone.area) =
                (zone.cut + more.cut, zone.fill + more.fill, zone.area + more.area);
            zone.net = zone.fill - zone.cut;
        }
    }
}
