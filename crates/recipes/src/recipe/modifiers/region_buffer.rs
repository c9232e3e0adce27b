//! The `region-buffer` modifier.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Extent, Result, fail};

const DEFAULT_PERCENT: f64 = 5.0;

/// Widens each box of the region on every side.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RegionBuffer {
    /// By this much, in the region's unit.
    buffer_val: Option<f64>,
    /// By this percentage of the mean of the box's width and height.
    buffer_pct: Option<f64>,
}

impl RegionBuffer {
    pub fn of_percent(percent: f64) -> Result<Self> {
        Self { buffer_pct: Some(percent), ..Self::default() }.checked()
    }

    pub fn checked(self) -> Result<Self> {
        match (self.buffer_val, self.buffer_pct) {
            (Some(_), Some(_)) => fail!(InvalidArgument, "give `buffer_val` or `buffer_pct`, not both"),
            (Some(amount), _) | (_, Some(amount)) if !(0.0..f64::INFINITY).contains(&amount) => {
                fail!(InvalidArgument, "a buffer must be a number, and cannot be negative")
            }
            _ => Ok(self),
        }
    }

    pub fn around(&self, extent: Extent) -> Extent {
        let mean_side = (extent.east - extent.west).midpoint(extent.north - extent.south);
        let margin =
            self.buffer_val.unwrap_or(mean_side * self.buffer_pct.unwrap_or(DEFAULT_PERCENT) / 100.0);
        extent.widened(margin, margin)
    }
}
