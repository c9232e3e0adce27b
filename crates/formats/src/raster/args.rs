//! The reader arguments that all raster formats share.

use schemars::JsonSchema;
use serde::Deserialize;

// Each raster format includes these in its own arguments with `#[serde(flatten)]`.
/// A raster, whose cells are points at their centres.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterArgs {
    /// The band that holds z, counted from 1. Default: 1.
    pub band_no: Option<usize>,
    /// The band that holds each point's weight, counted from 1.
    pub w_band: Option<usize>,
    /// The band that holds each point's uncertainty, counted from 1.
    pub u_band: Option<usize>,
    /// The band that holds x. Default: the cell's centre.
    pub x_band: Option<usize>,
    /// The band that holds y. Default: the cell's centre.
    pub y_band: Option<usize>,
    /// Lowers the weight of uncertain points, dividing it by 1 + uncertainty / `uncertainty_scale`.
    pub auto_weight: Option<bool>,
    /// The least weight that `auto_weight` gives. Default: 0.
    pub min_weight: Option<f64>,
    /// The uncertainty at which `auto_weight` halves a weight. Default: 1.
    pub uncertainty_scale: Option<f64>,
}
