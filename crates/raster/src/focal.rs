//! Filters that look at a square of cells around each cell. Empty cells take no part, and stay empty.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Patch, flat};

/// Keeps the score of a cell among equals from being 0 divided by 0.
const LEAST_DEVIATION: f64 = 1e-6;

/// One step of grey-level morphology.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Extreme {
    /// Erosion.
    Least,
    /// Dilation.
    Greatest,
}

/// Gives each cell the extreme of its square, once or twice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Morphology {
    /// The steps, in order.
    pub steps: Vec<Extreme>,
    /// The cells along the square's side.
    pub side: u32,
    /// The DEM's columns and rows.
    pub size: [u32; 2],
}

/// Empties the cells that stand out from their squares.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spikes {
    /// The most standard deviations that a cell may be from the mean.
    pub threshold: f64,
    /// The cells along the square's side.
    pub side: u32,
}

impl Morphology {
    /// The cells that [`apply`](Self::apply) needs around a patch's core.
    pub fn halo(&self) -> u32 {
        self.side / 2 * self.steps.len() as u32
    }

    /// The new core of `patch`.
    pub fn apply(&self, mut patch: Patch) -> Array2<f32> {
        let (width, [before, after]) = (patch.cells.ncols(), reach(self.side));
        let is_inside =
            |axis: usize, at: usize| (0..self.size[axis] as i32).contains(&(patch.first[axis] + at as i32));
        let mut cells = flat(&patch.cells).to_vec();
        for step in &self.steps {
            // The two squares mirror each other, so that one with an even side does not shift an opening.
            cells = match step {
                Extreme::Least => over_squares(&cells, width, [before, after], f32::NAN, f32::min),
                Extreme::Greatest => over_squares(&cells, width, [after, before], f32::NAN, f32::max),
            };
            for (row, cells) in cells.chunks_exact_mut(width).enumerate() {
                for (column, z) in cells.iter_mut().enumerate() {
                    *z = if is_inside(0, column) && is_inside(1, row) { *z } else { f32::NAN };
                }
            }
        }
        patch.cells.iter_mut().zip(cells).for_each(|(z, new)| *z = if z.is_nan() { *z } else { new });
        patch.into_core()
    }
}

impl Spikes {
    /// The cells that [`remove`](Self::remove) needs around a patch's core.
    pub fn halo(self) -> u32 {
        self.side / 2
    }

    /// The core of `patch`, without its spikes.
    pub fn remove(self, mut patch: Patch) -> Array2<f32> {
        let sums_of = |term: fn(f64) -> f64| {
            let terms = flat(&patch.cells).iter().map(|&z| if z.is_nan() { 0.0 } else { term(z.into()) });
            over_squares(&Vec::from_iter(terms), patch.cells.ncols(), reach(self.side), 0.0, |a, b| a + b)
        };
        let (counts, sums, squares) = (sums_of(|_| 1.0), sums_of(|z| z), sums_of(|z| z * z));
        for (at, z) in patch.cells.iter_mut().enumerate() {
            let mean = sums[at] / counts[at];
            let deviation = (squares[at] / counts[at] - mean * mean).max(0.0).sqrt().max(LEAST_DEVIATION);
            *z = if (f64::from(*z) - mean).abs() > self.threshold * deviation { f32::NAN } else { *z };
        }
        patch.into_core()
    }
}

/// The cells of a square's side that come before its middle, and after it.
fn reach(side: u32) -> [usize; 2] {
    [side / 2, (side - 1) / 2].map(|cells| cells as usize)
}

/// Combines the square around each cell, along its rows and then down. The order is the same for every cell.
fn over_squares<T: Copy>(
    cells: &[T],
    width: usize,
    [before, after]: [usize; 2],
    start: T,
    combine: impl Fn(T, T) -> T,
) -> Vec<T> {
    let sweep = |cells: &[T], line: usize, stride: usize| {
        let mut results = vec![start; cells.len()];
        for (results, cells) in results.chunks_exact_mut(line).zip(cells.chunks_exact(line)) {
            for offset in 0..=before + after {
                let [to, from] = [before.saturating_sub(offset), offset.saturating_sub(before)]
                    .map(|cells| line.min(cells * stride));
                results[to..]
                    .iter_mut()
                    .zip(&cells[from..])
                    .for_each(|(result, &z)| *result = combine(*result, z));
            }
        }
        results
    };
    sweep(&sweep(cells, width, 1), cells.len(), width)
}
