//! A raster as a continuous surface: its heights anywhere within its valid cells.

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use swathe_core::{Window, vectorized};

use crate::{Patch, cropped, flat, resample::SNAP_CELLS};

/// How heights between the centres of cells are found. Both keep a plane exact up to the edge of the valid cells.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Interpolant {
    /// Straight between four centres.
    Bilinear,
    /// A Catmull-Rom spline through sixteen, which has no creases.
    Cubic,
}

/// The cells around a patch's core that [`sample`] depends on.
pub const HALO: usize = 4;

/// The x and y of a place in each cell of `window`, row by row. `inset` is 0.5 for the centres.
pub fn places(geotransform: &[f64; 6], window: Window, inset: f64) -> [Vec<f64>; 2] {
    [0, 1].map(|axis| {
        let [origin, by_column, by_row] = geotransform.as_chunks().0[axis];
        let across =
            Vec::from_iter(window.range(0).map(|column| origin + (column as f64 + inset) * by_column));
        let mut all = Vec::with_capacity(across.len() * window.size[1] as usize);
        for down in window.range(1).map(|row| (row as f64 + inset) * by_row) {
            all.extend(across.iter().map(move |across| across + down));
        }
        all
    })
}

/// Turns each x and y into a column and row of a raster, with their fractions.
pub fn to_positions(geotransform: &[f64; 6], [x, y]: [&mut [f64]; 2]) {
    let [x0, a, b, y0, c, d] = *geotransform;
    let area = a * d - b * c;
    for (x, y) in x.iter_mut().zip(y) {
        let (east, north) = (*x - x0, *y - y0);
        (*x, *y) = ((east * d - north * b) / area, (north * a - east * c) / area);
    }
}

/// The heights of `patch` at each column and row, with their fractions. A place outside the valid cells of the core
/// gets NaN. A place on an edge belongs to the cell after it, so adjoining cores leave no gap.
pub fn sample(mut patch: Patch, interpolant: Interpolant, [columns, rows]: [&[f64]; 2]) -> Vec<f64> {
    let mut heights = nearest(&patch, [columns, rows]);
    if interpolant == Interpolant::Cubic {
        patch.cells = extended(extended(patch.cells));
    }
    let places = heights.iter_mut().zip(columns).zip(rows).filter(|((z, _), _)| !z.is_nan());
    vectorized(
        #[inline(always)]
        || {
            for ((z, &column), &row) in places {
                *z = match interpolant {
                    Interpolant::Bilinear => patch.bilinear_at([column, row].map(past_edge)).into(),
                    Interpolant::Cubic => cubic_at(&patch, [column, row]),
                };
            }
        },
    );
    heights
}

/// Moves a position that rounding has left just short of a cell's edge onto it.
#[inline(always)]
fn past_edge(position: f64) -> f64 {
    let edge = (position + SNAP_CELLS).floor();
    if edge > position { edge } else { position }
}

/// Like [`sample`], but gives the value of the cell that each place is in.
pub fn nearest(patch: &Patch, [columns, rows]: [&[f64]; 2]) -> Vec<f64> {
    let (cells, width) = (flat(&patch.cells), patch.cells.ncols());
    let [left, top] = patch.first.map(|first| f64::from(first) - SNAP_CELLS);
    let [across, down] = patch.core.each_ref().map(|core| core.start as f64..core.end as f64);
    let value = |(column, row): (&f64, &f64)| match (column - left, row - top) {
        (x, y) if across.contains(&x) && down.contains(&y) => {
            cells[y as i32 as usize * width + x as i32 as usize].into()
        }
        _ => f64::NAN,
    };
    columns.iter().zip(rows).map(value).collect()
}

/// The least patch that holds `values` at these columns and rows, of which there is at least one.
pub fn patch_of([columns, rows]: [&[f64]; 2], values: &[f64]) -> Patch {
    let [[left, right], [top, bottom]] =
        [columns, rows].map(|all| swathe_core::min_max(all).map(|at| at as usize));
    let mut cells = Array2::from_elem((bottom - top + 1, right - left + 1), f32::NAN);
    for ((&column, &row), &value) in columns.iter().zip(rows).zip(values) {
        cells[[row as usize - top, column as usize - left]] = (value as f32).clamp(f32::MIN, f32::MAX);
    }
    Patch::new([left as i32, top as i32], cells, 0)
}

impl Patch {
    /// Empty cells: a core of `size` columns and rows from `first`, and a halo around it.
    pub fn empty(first: [u32; 2], size: [u32; 2], halo: usize) -> Self {
        let [width, height] = size.map(|cells| cells as usize + 2 * halo);
        Self::new(first.map(|at| at as i32 - halo as i32), Array2::from_elem((height, width), f32::NAN), halo)
    }

    /// Copies the cells that it shares with `other`, once that is moved by `shift` columns and rows.
    pub fn paste(&mut self, other: &Self, shift: [i32; 2]) {
        let (ours, theirs) = (self.first, [0, 1].map(|axis| other.first[axis] + shift[axis]));
        let size = |patch: &Self, axis: usize| patch.cells.shape()[1 - axis] as i32;
        let both = [0, 1].map(|axis| {
            ours[axis].max(theirs[axis])
                ..(ours[axis] + size(self, axis)).min(theirs[axis] + size(other, axis))
        });
        if both.iter().all(|range| !range.is_empty()) {
            let within = |first: [i32; 2]| {
                [0, 1].map(|axis| {
                    (both[axis].start - first[axis]) as usize..(both[axis].end - first[axis]) as usize
                })
            };
            cropped(self.cells.view_mut(), within(ours)).assign(&cropped(other.cells.view(), within(theirs)));
        }
    }
}

/// The weights of the four cells around a place that is `share` of the way from the second centre to the third.
#[inline(always)]
pub(crate) fn catmull_rom(share: f64) -> [f64; 4] {
    let (t, half) = (share, 0.5 * share);
    [
        half * (t * (2.0 - t) - 1.0),
        1.0 + half * t * (3.0 * t - 5.0),
        half * (1.0 + t * (4.0 - 3.0 * t)),
        half * t * (t - 1.0),
    ]
}

/// The weighted sum of the 4 by 4 `cells` that start at `first`, in rows of `width`.
#[inline(always)]
pub(crate) fn convolve(cells: &[f32], width: usize, first: usize, [across, down]: [[f64; 4]; 2]) -> f64 {
    let mut columns = [0.0; 4];
    for (row, weight) in down.into_iter().enumerate() {
        let row = &cells[first + row * width..][..4];
        (0..4).for_each(|column| columns[column] += weight * f64::from(row[column]));
    }
    (columns[0] * across[0] + columns[1] * across[1]) + (columns[2] * across[2] + columns[3] * across[3])
}

#[inline(always)]
fn cubic_at(patch: &Patch, position: [f64; 2]) -> f64 {
    let [x, y] = [0, 1].map(|axis| position[axis] - f64::from(patch.first[axis]) - 1.5);
    let (column, row, width) = (x as usize, y as usize, patch.cells.ncols());
    let weights = [x - column as f64, y - row as f64].map(catmull_rom);
    convolve(flat(&patch.cells), width, row * width + column, weights)
}

/// Gives each empty cell beside a valid one the height at which the slopes that lead to it arrive.
fn extended(cells: Array2<f32>) -> Array2<f32> {
    const STEPS: [[isize; 2]; 8] = [[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]];
    let mut wider = cells.clone();
    for ((row, column), cell) in wider.indexed_iter_mut().filter(|(_, cell)| cell.is_nan()) {
        let at = |[y, x]: [isize; 2], times: isize| {
            let place = [row.wrapping_add_signed(y * times), column.wrapping_add_signed(x * times)];
            cells.get(place).map_or(f64::NAN, |&z| z.into())
        };
        let mean = |steps: &[[isize; 2]], height: &dyn Fn([isize; 2]) -> f64| {
            let valid = steps.iter().map(|&step| height(step)).filter(|z| !z.is_nan());
            let (sum, count) = valid.fold((0.0, 0.0), |(sum, count), z| (sum + z, count + 1.0));
            (count > 0.0).then_some(sum / count)
        };
        if let Some(level) = mean(&STEPS, &|step| at(step, 1)) {
            let continued = |step| 2.0 * at(step, 1) - at(step, 2);
            *cell = mean(&STEPS[..4], &continued).or_else(|| mean(&STEPS[4..], &continued)).unwrap_or(level)
                as f32;
        }
    }
    wider
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_is_exact_in_every_valid_cell_and_absent_elsewhere() {
        let (mut random, plane) = (fastrand::Rng::with_seed(1), |x: f64, y: f64| 3.0 * x - 2.0 * y);
        let is_valid = |x: f64, y: f64| {
            (0.0..16.0).contains(&x) && (0.0..16.0).contains(&y) && !((5.0..9.0).contains(&x) && y >= 6.0)
        };
        let mut patch = Patch::empty([0; 2], [16; 2], HALO);
        for ((row, column), cell) in patch.cells.indexed_iter_mut() {
            let [x, y] = [column, row].map(|at| at as f64 - HALO as f64 + 0.5);
            *cell = if is_valid(x, y) { plane(x, y) as f32 } else { f32::NAN };
        }
        let [columns, rows] = [(); 2].map(|()| Vec::from_iter((0..5_000).map(|_| random.f64() * 20.0 - 2.0)));
        for interpolant in [Interpolant::Bilinear, Interpolant::Cubic] {
            let heights = sample(patch.clone(), interpolant, [&columns, &rows]);
            for ((&x, &y), z) in columns.iter().zip(&rows).zip(heights) {
                assert!(if is_valid(x, y) { (z - plane(x, y)).abs() < 1e-4 } else { z.is_nan() }, "{x} {y}");
            }
        }
    }
}
