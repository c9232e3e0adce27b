//! Carrying the difference between two sources outward from where they overlap, and fading it to nothing.

use serde::{Deserialize, Serialize};
use swathe_core::Window;

use super::{
    planes::{Planes, Z, area, each_cell, widened},
    samples::OFFSETS,
};

/// A margin is this many cells wide on its level, or up to twice as many, which still fits in a halo.
const LEAST_RADIUS: f32 = 8.0;
/// No grid has more cells along a side.
const WIDEST: f64 = (1 << 24) as f64;
/// Added to squared distances, so that no one sample has all the weight.
const SOFTENING: f32 = 0.5;

/// The distance over which a difference fades.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Margin {
    /// The level on which the difference is spread. It is not 0.
    pub level: u32,
    radius: f32,
}

impl Margin {
    /// A margin of so many of the grid's cells.
    pub fn new(cells: f64) -> Self {
        let mut margin = Self { level: 1, radius: cells.min(WIDEST) as f32 / 2.0 };
        while margin.radius >= 2.0 * LEAST_RADIUS {
            margin = Self { level: margin.level + 1, radius: margin.radius / 2.0 };
        }
        margin
    }

    /// The distance, in the grid's cells, beyond which nothing is bent.
    pub fn reach(&self) -> u32 {
        (self.radius as u32 + 4) << self.level
    }

    /// A spline over `core`. Outside the `differences`, it is a mean of the nearest, times a smooth step down.
    pub(super) fn spread(&self, differences: &Planes, core: Window) -> Planes {
        let (width, reach) = (differences.width(), self.radius * self.radius);
        let (mut sums, mut nearest) =
            (vec![[0.0_f32; 2]; area(core) as usize], vec![reach; area(core) as usize]);
        let mut spline = Planes { window: core, bands: vec![vec![0.0; area(core) as usize]; 2] };
        each_cell(differences.window, |place| {
            let index = differences.index(place);
            let is_open = |other: usize| differences.bands[Z].get(other).is_some_and(|z| z.is_nan());
            let beside = [index.wrapping_sub(1), index + 1, index.wrapping_sub(width), index + width];
            if !differences.has(index) || !beside.into_iter().any(is_open) {
                return;
            }
            let around = widened(Window { first: place, size: [1; 2] }, self.radius as u32 + 1);
            let (z, offsets) =
                (differences.bands[Z][index], OFFSETS.map(|band| differences.bands[band][index]));
            each_cell(around.overlap(&core).unwrap_or(Window { size: [0; 2], ..core }), |other| {
                let [x, y] = [0, 1].map(|axis| (other[axis] - place[axis]) as f32 - offsets[axis]);
                let (square, at) = (x * x + y * y, spline.index(other));
                if square < reach {
                    let root = (reach - square) / (square + SOFTENING);
                    sums[at] = [sums[at][0] + root * root * z, sums[at][1] + root * root];
                    nearest[at] = if square < nearest[at] { square } else { nearest[at] };
                }
            });
        });
        each_cell(core, |place| {
            let (index, at) = (differences.index(place), spline.index(place));
            let ([sum, weight], left) = (sums[at], 1.0 - (nearest[at] / reach).sqrt());
            spline.bands[Z][at] = match differences.has(index) {
                true => differences.bands[Z][index],
                false if weight > 0.0 => sum / weight * left * left * (3.0 - 2.0 * left),
                false => 0.0,
            };
        });
        spline
    }
}
