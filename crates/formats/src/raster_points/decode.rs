//! A point at the centre of each valid cell.

use serde::{Deserialize, Serialize};
use swathe_core::Chunk;

use crate::{
    Decoded,
    raster::{CellDecoder, Cells},
};

/// Which band supplies each column, as an index among the decoded bands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roles {
    pub x: Option<usize>,
    pub y: Option<usize>,
    pub z: usize,
    pub w: Option<usize>,
    pub u: Option<usize>,
    /// The weight of points that have none of their own.
    pub weight: f64,
    pub auto_weight: Option<AutoWeight>,
}

/// Lowers the weight of uncertain points.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct AutoWeight {
    pub uncertainty_scale: f64,
    pub least: f64,
}

impl AutoWeight {
    pub fn apply(self, weight: f64, uncertainty: f64) -> f64 {
        (weight / (1.0 + uncertainty.abs() / self.uncertainty_scale)).max(self.least)
    }
}

/// Turns a raster's pieces into points.
#[derive(Serialize, Deserialize)]
pub struct PointDecoder {
    pub cells: CellDecoder,
    pub(super) geotransform: [f64; 6],
    pub(super) roles: Roles,
    pub(super) columns: Vec<String>,
}

impl PointDecoder {
    /// The points of a decoded window.
    pub fn points(&self, mut cells: Cells) -> Decoded {
        let roles = &self.roles;
        cells.bands[roles.z].leave_out_markers(&self.cells.bands[roles.z]);
        let length = cells.window.cells() as usize;
        let mut keep = vec![true; length];
        let mut coordinate = |band: usize| {
            let values = cells.bands[band].scaled(&self.cells.bands[band]);
            let each = keep.iter_mut().zip(&cells.bands[band].valid).zip(&values);
            each.for_each(|((keep, valid), value)| *keep &= valid & value.is_finite());
            values
        };
        // A point with no weight or uncertainty gets the default, rather than being dropped.
        let optional = |band: Option<usize>, default: f64| {
            let Some(band) = band else { return vec![default; length] };
            let mut values = cells.bands[band].scaled(&self.cells.bands[band]);
            for (value, valid) in values.iter_mut().zip(&cells.bands[band].valid) {
                *value = if valid & value.is_finite() { *value } else { default };
            }
            values
        };
        let mut chunk = Chunk { length, columns: Vec::new() };
        for name in &self.columns {
            let values = match name.as_str() {
                "x" => roles.x.map_or_else(|| cells.window.centres(&self.geotransform, 0), &mut coordinate),
                "y" => roles.y.map_or_else(|| cells.window.centres(&self.geotransform, 1), &mut coordinate),
                "z" => coordinate(roles.z),
                "u" => optional(roles.u, 0.0),
                _ => {
                    let mut weights = optional(roles.w, roles.weight);
                    if let Some(auto) = roles.auto_weight {
                        for (w, u) in weights.iter_mut().zip(optional(roles.u, 0.0)) {
                            *w = auto.apply(*w, u);
                        }
                    }
                    weights
                }
            };
            chunk.columns.push((name.clone(), values.into()));
        }
        chunk.retain(&keep);
        chunk.into()
    }
}
