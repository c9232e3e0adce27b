//! A quadratic B-spline with a coefficient for each cell, which is refined from level to level, as in Lee, Wolberg
//! and Shin's multilevel approximation.

use serde::{Deserialize, Serialize};
use swathe_core::Window;

use super::{
    planes::{Planes, VARIANCE, Z, area, each_cell},
    samples::{self, OFFSETS},
};

/// The pull of a trend towards level, which settles its slope across samples that lie in a line.
const DAMPING: f64 = 1e-5;
/// Samples whose spread across is less than this share of their spread along are taken to lie in a line.
const THIN: f64 = 0.02;

/// The plane that fits one level's samples best. A spline that starts from it keeps any plane exact.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trend {
    origin: [i64; 2],
    /// The mean column, row and height, counted from the origin.
    middle: [f64; 3],
    slope: [f64; 2],
    variance: f64,
}

impl Trend {
    /// The trend of the samples in some tiles, each given as its window and its packs. There must be a sample.
    pub fn of(tiles: &[(Window, Vec<u8>)]) -> Self {
        let (origin, mut points, mut variance) = (tiles[0].0.first, Vec::new(), 0.0);
        for (window, bytes) in tiles {
            let all = Planes::unpack(bytes, *window, samples::BANDS);
            each_cell(*window, |place| {
                let value = |band: usize| f64::from(all.bands[band][all.index(place)]);
                if !value(Z).is_nan() {
                    let [x, y] =
                        [0, 1].map(|axis| (place[axis] - origin[axis]) as f64 + value(OFFSETS[axis]));
                    points.push([x, y, value(Z)]);
                    variance += value(VARIANCE);
                }
            });
        }
        let count = points.len() as f64;
        let middle = [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / count);
        let moment = |[a, b]: [usize; 2]| {
            points.iter().map(|at| (at[a] - middle[a]) * (at[b] - middle[b])).sum::<f64>()
        };
        let [xx, xy, yy, xz, yz, zz] = [[0, 0], [0, 1], [1, 1], [0, 2], [1, 2], [2, 2]].map(moment);
        let is_thin = xx * yy - xy * xy < (THIN * (xx + yy)).powi(2);
        let damping = (xx + yy) * if is_thin { THIN / 10.0 } else { DAMPING } + 1e-9;
        let (xx, yy) = (xx + damping, yy + damping);
        let slope = [xz * yy - yz * xy, yz * xx - xz * xy].map(|rise| rise / (xx * yy - xy * xy));
        Self { origin, middle, slope, variance: (variance + zz) / count }
    }

    /// The same plane on the next level.
    #[must_use]
    pub fn halved(self) -> Self {
        let [x, y] = [0, 1].map(|axis| (self.middle[axis] + (self.origin[axis] & 1) as f64 - 0.5) / 2.0);
        let (origin, slope) = (self.origin.map(|at| at >> 1), self.slope.map(|rise| 2.0 * rise));
        Self { origin, middle: [x, y, self.middle[2]], slope, ..self }
    }

    pub(super) fn spline(&self, window: Window) -> Planes {
        let mut heights = Vec::with_capacity(area(window) as usize);
        each_cell(window, |place| {
            let [x, y] = [0, 1].map(|axis| (place[axis] - self.origin[axis]) as f64 - self.middle[axis]);
            heights.push((self.middle[2] + x * self.slope[0] + y * self.slope[1]) as f32);
        });
        Planes { window, bands: vec![heights, vec![self.variance as f32; area(window) as usize]] }
    }
}

/// The same splines, one for each band, on the cells of `window` in the level below.
pub(super) fn refine(coarse: &Planes, window: Window) -> Planes {
    let around = |at: i64, axis: usize| {
        [at >> 1, (at >> 1) + 2 * (at & 1) - 1].map(|at| (at - coarse.window.first[axis]) as usize)
    };
    let (columns, width) =
        (Vec::from_iter(window.range(0).map(|column| around(column, 0))), window.size[0] as usize);
    let between = |near: f32, far: f32| near + 0.25 * (far - near);
    let band = |band: &Vec<f32>| {
        let mut wide = Vec::with_capacity(width * coarse.window.size[1] as usize);
        for row in band.chunks_exact(coarse.width()) {
            wide.extend(columns.iter().map(|&[near, far]| between(row[near], row[far])));
        }
        let mut fine = Vec::with_capacity(area(window) as usize);
        for row in window.range(1) {
            let [near, far] = around(row, 1).map(|row| &wide[row * width..][..width]);
            fine.extend(near.iter().zip(far).map(|(&near, &far)| between(near, far)));
        }
        fine
    };
    Planes { window, bands: coarse.bands.iter().map(band).collect() }
}

/// Where a sample is among the 3 by 3 coefficients around it.
pub(super) struct Stencil {
    /// The index of the north-west coefficient.
    first: usize,
    weights: [[f32; 3]; 2],
}

impl Stencil {
    #[inline(always)]
    pub fn new(index: usize, width: usize, offsets: [f32; 2]) -> Self {
        let weights =
            offsets.map(|by| [0.5 * (0.5 - by) * (0.5 - by), 0.75 - by * by, 0.5 * (0.5 + by) * (0.5 + by)]);
        Self { first: index - width - 1, weights }
    }

    /// The index of the sample's own cell.
    pub fn middle(&self, width: usize) -> usize {
        self.first + width + 1
    }

    /// Differences from the middle coefficient are summed, so that a level surface stays exact at any height.
    #[inline(always)]
    pub fn value(&self, cells: &[f32], width: usize) -> f32 {
        let ([across, down], middle) = (self.weights, cells[self.first + width + 1]);
        let along = |row: usize| {
            let cells = &cells[self.first + row * width..][..3];
            down[row]
                * (across[0] * (cells[0] - middle)
                    + across[1] * (cells[1] - middle)
                    + across[2] * (cells[2] - middle))
        };
        middle + (along(0) + along(1) + along(2))
    }

    #[inline(always)]
    pub fn spread(&self, amount: f32, cells: &mut [f32], width: usize) {
        let [across, down] = self.weights;
        for (row, of_row) in down.into_iter().enumerate() {
            let cells = &mut cells[self.first + row * width..][..3];
            (0..3).for_each(|column| cells[column] += amount * of_row * across[column]);
        }
    }
}

/// The spline's height in the cell at `index`, at `offsets` from its centre. The cell must not be on the window's rim.
#[inline(always)]
pub(super) fn height(spline: &Planes, index: usize, offsets: [f32; 2]) -> f32 {
    Stencil::new(index, spline.width(), offsets).value(&spline.bands[Z], spline.width())
}
