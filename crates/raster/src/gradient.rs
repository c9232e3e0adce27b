//! How steeply the ground rises at each cell, by Horn's method.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Patch, cells_from_rows};

const WGS84_RADIUS: f64 = 6_378_137.0;
const WGS84_ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

/// What turns differences between a DEM's cells into gradients on the ground.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gradients {
    /// Turns heights into the unit of x and y, or into metres if those are degrees, and exaggerates them.
    pub z_scale: f64,
    /// GDAL's six numbers, from the middle of the DEM's top edge.
    pub geotransform: [f64; 6],
    /// Whether x and y are longitude and latitude.
    pub is_geographic: bool,
    /// On a map that is far from true to scale, what a unit of x and of y is on the ground, down the DEM.
    pub ground: Option<GroundScale>,
}

/// The ground that units of x and y span, in those units, at even steps from a DEM's top edge to its bottom edge.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GroundScale {
    /// The DEM's height.
    pub rows: u32,
    /// Along x and along y.
    pub lengths: [[f32; 2]; 24],
}

impl GroundScale {
    fn at(&self, row: i32) -> [f64; 2] {
        let steps = self.lengths.len() - 1;
        let position = (f64::from(row) + 0.5) / f64::from(self.rows) * steps as f64;
        let step = (position as usize).min(steps - 1);
        let (above, below) = (self.lengths[step].map(f64::from), self.lengths[step + 1].map(f64::from));
        [0, 1].map(|axis| above[axis] + (below[axis] - above[axis]) * (position - step as f64))
    }
}

impl Gradients {
    /// The cells that [`map`](Self::map) needs around a patch's core.
    pub const HALO: u32 = 1;

    /// Gives each valid cell of the core the `value` of its rise towards the east and towards the north. Empty
    /// cells stay empty. `value` must give NaN for a gradient of NaN, which is how a cell beside a gap is noticed.
    #[inline]
    pub fn map(&self, patch: &Patch, value: impl Fn(f32, f32) -> f32) -> Array2<f32> {
        let [columns, rows] = &patch.core;
        let width = columns.len();
        let mut values = vec![0.0; width * rows.len()];
        for (y, values) in rows.clone().zip(values.chunks_exact_mut(width)) {
            let to_gradient = self.matrix_at(patch.first[1] + y as i32);
            let value_of = |[a, b, c, d, _, f, g, h, i]: [f32; 9]| {
                // Differences come first, so that a gentle slope at a great height survives rounding.
                let (across, down) = ((c - a) + 2.0 * (f - d) + (i - g), (g - a) + 2.0 * (h - b) + (i - c));
                let [east, north] = to_gradient.map(|by| by[0] * across + by[1] * down);
                value(east, north)
            };
            let part =
                |row: usize, shift: usize| &patch.row(y + row - 1)[columns.start + shift - 1..][..width];
            let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|at| part(at / 3, at % 3));
            let around = |x: usize| [a[x], b[x], c[x], d[x], e[x], f[x], g[x], h[x], i[x]];
            // This loop has no branch, so it vectorises. The product carries an empty centre's NaN into the result.
            for (x, value) in values.iter_mut().enumerate() {
                *value = value_of(around(x)) + e[x] * 0.0;
            }
            for (x, value) in values.iter_mut().enumerate() {
                if value.is_nan() && !e[x].is_nan() {
                    *value = value_of(completed(around(x)));
                }
            }
        }
        cells_from_rows(values, width)
    }

    /// The matrix from Horn's sums along a row and down a column to the rises towards east and north.
    fn matrix_at(&self, row: i32) -> [[f32; 2]; 2] {
        let [_, a, b, top, c, d] = self.geotransform;
        let [east, north] = match &self.ground {
            Some(ground) => ground.at(row),
            None if self.is_geographic => metres_per_degree(top + (f64::from(row) + 0.5) * d),
            None => [1.0; 2],
        };
        let scale = self.z_scale / (8.0 * (a * d - b * c));
        [[d / east, -c / east], [-b / north, a / north]].map(|by| by.map(|by| (by * scale) as f32))
    }
}

/// The lengths of a degree of longitude and of latitude.
fn metres_per_degree(latitude: f64) -> [f64; 2] {
    // A row may be centred on a pole, where it has no width.
    let (sin, cos) = libm::sincos(latitude.clamp(-89.999, 89.999).to_radians());
    let squashed = 1.0 - WGS84_ECCENTRICITY_SQUARED * sin * sin;
    let normal = WGS84_RADIUS / squashed.sqrt();
    [normal * cos, normal * (1.0 - WGS84_ECCENTRICITY_SQUARED) / squashed].map(f64::to_radians)
}

/// Gives the empty cells of a 3 by 3 square the heights of the slope continued through its centre.
pub(crate) fn completed(mut cells: [f32; 9]) -> [f32; 9] {
    let centre = cells[4];
    for (side, opposite) in [(1, 7), (7, 1), (3, 5), (5, 3)] {
        if cells[side].is_nan() {
            cells[side] = if cells[opposite].is_nan() { centre } else { centre + (centre - cells[opposite]) };
        }
    }
    for (corner, first, second) in [(0, 1, 3), (2, 1, 5), (6, 7, 3), (8, 7, 5)] {
        if cells[corner].is_nan() {
            cells[corner] = cells[first] + (cells[second] - centre);
        }
    }
    cells
}
