//! Bringing one raster's heights to the cells of another.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{Patch, flat, gradient::completed};

/// A position this near to a cell's centre is meant to be on it, and rounding has moved it.
pub(crate) const SNAP_CELLS: f64 = 1e-6;

/// Some cells of a source raster, and where the cells of a target lie among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlay {
    /// The source's cells, with one more all round than any position falls in.
    pub source: Patch,
    /// Where the target's cells are in the source.
    pub positions: Positions,
}

/// The source's column and row, with their fractions, at the centres of a sample of the target's cells. The
/// others are interpolated, since a change of CRS is smooth and slow to compute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Positions {
    /// The target's cells from one sample to the next, along both axes. The first cell is sampled.
    pub step: usize,
    /// Samples in a row. The last is beyond the target's last cell.
    pub across: usize,
    /// Row by row. NaN where the source's CRS cannot hold the place.
    #[serde(with = "swathe_core::bulk")]
    pub samples: Vec<[f64; 2]>,
}

impl Overlay {
    /// Gives each empty cell of `target` the source's height at its centre, by bilinear interpolation. A centre
    /// that falls in an empty cell gets none. Beside an empty cell the slope is continued, so a plane stays exact.
    pub fn resample(&self, target: &mut Array2<f32>) {
        let Positions { step, across, samples } = &self.positions;
        let between = |from: [f64; 2], to: [f64; 2], steps: usize| {
            let share = steps as f64 / *step as f64;
            [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
        };
        for (y, mut row) in target.rows_mut().into_iter().enumerate() {
            let (above, below) = (&samples[y / step * across..], &samples[(y / step + 1) * across..]);
            let mut cells = row.iter_mut();
            for sample in 0..across - 1 {
                let [left, right] = [sample, sample + 1].map(|at| between(above[at], below[at], y % step));
                for (x, cell) in cells.by_ref().take(*step).enumerate().filter(|(_, cell)| cell.is_nan()) {
                    *cell = self.source.bilinear_at(between(left, right, x));
                }
            }
        }
    }
}

impl Patch {
    /// The height at a column and row of the raster, with their fractions.
    #[inline(always)]
    pub(crate) fn bilinear_at(&self, position: [f64; 2]) -> f32 {
        let cells = &self.cells;
        let [x, y] = [0, 1].map(|axis| position[axis] - f64::from(self.first[axis]));
        if !(x >= 1.0 && y >= 1.0 && x < cells.ncols() as f64 - 1.0 && y < cells.nrows() as f64 - 1.0) {
            return f32::NAN;
        }
        let (column, row, width, cells) = (x as i32, y as i32, cells.ncols(), flat(cells));
        let at = row as usize * width + column as usize;
        let (right, down, own) = (x - f64::from(column) - 0.5, y - f64::from(row) - 0.5, cells[at]);
        if own.is_nan() || (right.abs() < SNAP_CELLS && down.abs() < SNAP_CELLS) {
            return own;
        }
        // Within the 3 by 3 square around the cell, the column and row on the position's side of its centre.
        let [near_column, near_row] = [right, down].map(|offset| 2 * usize::from(offset >= 0.0));
        let nearest = [[1, near_column], [near_row, 1], [near_row, near_column]];
        let square = &cells[at - width - 1..];
        let mut others = nearest.map(|[y, x]| square[y * width + x]);
        if others.iter().any(|z| z.is_nan()) {
            others = continued(square, width, nearest);
        }
        let [beside, under, diagonal] = others.map(|z| f64::from(z) - f64::from(own));
        let (right, down) = (right.abs(), down.abs());
        (f64::from(own) + right * beside + down * under + right * down * (diagonal - beside - under)) as f32
    }
}

/// Some rows and columns of the 3 by 3 cells that `square` begins with, once its empty ones continue the slope.
#[cold]
fn continued(square: &[f32], width: usize, wanted: [[usize; 2]; 3]) -> [f32; 3] {
    let square = completed(std::array::from_fn(|at| square[at / 3 * width + at % 3]));
    wanted.map(|[y, x]| square[y * 3 + x])
}

/// The mean of each group of so many columns and rows of `cells`, or nothing if under half of a group is valid.
/// A much finer raster is averaged before it is resampled, so that all of its cells count.
pub fn coarsen(cells: ArrayView2<f32>, [columns, rows]: [usize; 2]) -> Array2<f32> {
    ndarray::Zip::from(cells.exact_chunks((rows, columns))).map_collect(|group| {
        let add =
            |(sum, count), &z: &f32| if z.is_nan() { (sum, count) } else { (sum + f64::from(z), count + 1) };
        let (sum, count) = group.rows().into_iter().fold((0.0, 0), |total, row| row.iter().fold(total, add));
        if 2 * count >= group.len() { (sum / count as f64) as f32 } else { f32::NAN }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_stays_exact_up_to_the_edge_of_its_cells() {
        let (mut random, plane) = (fastrand::Rng::with_seed(1), |[x, y]: [f64; 2]| 3.0 * x - 2.0 * y);
        let is_valid = |[x, y]: [f64; 2]| (2.0..12.0).contains(&x) && (2.0..12.0).contains(&y);
        let cells = Array2::from_shape_fn((14, 14), |(y, x)| {
            let centre = [x as f64 + 0.5, y as f64 + 0.5];
            if is_valid(centre) { plane(centre) as f32 } else { f32::NAN }
        });
        for _ in 0..50 {
            let ([x, y, a, b], step) = ([(); 4].map(|()| random.f64() * 2.0), random.usize(1..9));
            let place = |column: usize, row: usize| {
                let (column, row) = (column as f64, row as f64);
                [x + a * column + b / 3.0 * row, y + a * row - b / 3.0 * column]
            };
            let across = 19 / step + 2;
            let samples = (0..across * across).map(|at| place(at % across * step, at / across * step));
            let positions = Positions { step, across, samples: samples.collect() };
            let mut target = Array2::from_elem((20, 20), f32::NAN);
            Overlay { source: Patch::new([0, 0], cells.clone(), 0), positions }.resample(&mut target);
            for ((row, column), &z) in target.indexed_iter() {
                let at = place(column, row);
                assert!(if is_valid(at) { (f64::from(z) - plane(at)).abs() < 1e-4 } else { z.is_nan() });
            }
        }
    }

    #[test]
    fn a_coarser_cell_needs_half_of_its_group() {
        let nan = f32::NAN;
        let coarse = coarsen(ndarray::array![[1.0, 2.0, 5.0, nan], [nan, nan, nan, nan]].view(), [2, 2]);
        assert!(coarse[[0, 0]] == 1.5 && coarse[[0, 1]].is_nan());
    }
}
