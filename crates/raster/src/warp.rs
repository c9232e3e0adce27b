//! Resampling a raster at the cells of another, by the rules of GDAL's warper.

use serde::{Deserialize, Serialize};

use crate::{
    Patch, flat,
    surface::{catmull_rom, convolve},
};

/// A place that rounding has left just short of a cell's edge is in the cell beyond it.
const NUDGE: f64 = 1e-10;
/// A kernel is stretched once an output cell spans this many source cells, so that all of them count.
const STRETCHED_FROM: f64 = 2.0 - 1e-6;

/// The empty cells around a source's core that an unstretched kernel may read.
pub const RIM: usize = 3;

/// How an output cell is made from the source's cells.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kernel {
    /// The cell under its centre.
    Nearest,
    /// Straight between the four centres around its own.
    Bilinear,
    /// A Catmull-Rom spline through sixteen. Where one of those is empty it is bilinear.
    Cubic,
    /// The mean of the cells that it covers, each weighted by the part covered.
    Average,
}

/// A kernel, for output cells of some size.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Resampler {
    /// How an output cell is made.
    pub kernel: Kernel,
    /// How many of the source's columns and rows an output cell spans.
    pub span: [f64; 2],
    /// The columns in a turn around the earth, if the source's CRS repeats.
    pub turn: Option<f64>,
}

impl Resampler {
    /// How far from a place, in the source's cells, the kernel reads.
    pub fn reach(&self) -> usize {
        let [across, down] = self.stretch().unwrap_or([1.0; 2]);
        (across.max(down) * self.radius()).ceil() as usize + 1
    }

    /// Whether [`resample`](Self::resample) takes the corners of the output's cells, instead of their centres.
    pub fn takes_corners(&self) -> bool {
        self.kernel == Kernel::Average
    }

    /// Fills each empty one of `cells`, which are rows of `width`, whose place is in the core of `source`. The
    /// places are the source's columns and rows, and `source` has every cell within [`reach`](Self::reach) of them,
    /// and an empty [`RIM`].
    pub fn resample(&self, source: &Patch, places: [&[f64]; 2], cells: &mut [f32], width: usize) {
        let (all, stride) = (flat(&source.cells), source.cells.ncols());
        match (self.kernel, self.stretch()) {
            (Kernel::Average, _) => self.average(source, places, cells, width),
            (Kernel::Nearest, _) => at_centres(source, places, cells, |_, own| own.into()),
            (_, Some(stretch)) => {
                let mut weights = Default::default();
                at_centres(source, places, cells, |at, _| self.stretched(source, at, stretch, &mut weights));
            }
            (Kernel::Bilinear, None) => at_centres(source, places, cells, |at, _| bilinear(all, stride, at)),
            (Kernel::Cubic, None) => at_centres(source, places, cells, |at @ [x, y], _| {
                let (column, row) = ((x - 1.5) as usize, (y - 1.5) as usize);
                let weights = [x - 1.5 - column as f64, y - 1.5 - row as f64].map(catmull_rom);
                let z = convolve(all, stride, row * stride + column, weights);
                if z.is_nan() { bilinear(all, stride, at) } else { z }
            }),
        }
    }

    fn radius(&self) -> f64 {
        if self.kernel == Kernel::Cubic { 2.0 } else { 1.0 }
    }

    fn stretch(&self) -> Option<[f64; 2]> {
        let is_smooth = matches!(self.kernel, Kernel::Bilinear | Kernel::Cubic);
        (is_smooth && self.span.iter().any(|&span| span >= STRETCHED_FROM))
            .then(|| self.span.map(|span| span.max(1.0)))
    }

    fn stretched(&self, source: &Patch, at: [f64; 2], stretch: [f64; 2], weights: &mut [Vec<f64>; 2]) -> f64 {
        let first = [0, 1].map(|axis| {
            let (reach, shrink) = (self.radius() * stretch[axis], stretch[axis].recip());
            let (core, ends) = (&source.core[axis], [-reach, reach].map(|by| (at[axis] + 0.5 + by) as usize));
            let cells = ends[0].max(core.start)..ends[1].min(core.end);
            let weight = |cell: usize| match ((cell as f64 + 0.5 - at[axis]).abs() * shrink, self.kernel) {
                (d, Kernel::Bilinear) => 1.0 - d,
                (d, _) if d < 1.0 => 1.0 + d * d * (1.5 * d - 2.5),
                (d, _) => 2.0 + d * (d * (2.5 - 0.5 * d) - 4.0),
            };
            weights[axis].clear();
            weights[axis].extend(cells.clone().map(weight));
            cells.start
        });
        weighted_mean(source, first, weights)
    }

    /// An output cell is taken to be the upright box between its first and last corner.
    fn average(&self, source: &Patch, corners: [&[f64]; 2], cells: &mut [f32], width: usize) {
        let mut weights: [Vec<f64>; 2] = Default::default();
        for (at, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| cell.is_nan()) {
            let (corner, mut first) = (at + at / width, [0; 2]);
            for axis in 0..2 {
                let (a, b) = (corners[axis][corner], corners[axis][corner + width + 2]);
                let (mut low, mut high) = if a < b { (a, b) } else { (b, a) };
                // The corners of a cell on the edge of a global raster are at opposite ends of it.
                if let Some(turn) = self.turn.filter(|turn| axis == 0 && high - low > turn / 2.0) {
                    (low, high) = if turn - high > low { (high, turn) } else { (0.0, low) };
                }
                let (origin, core) = (i64::from(source.first[axis]), &source.core[axis]);
                let start = ((low + NUDGE) as i64).max(origin + core.start as i64);
                let end = ((high - NUDGE).ceil() as i64).max(start + 1).min(origin + core.end as i64);
                weights[axis].clear();
                if high > start as f64 + NUDGE && low < end as f64 - NUDGE {
                    // A box that overhangs the raster gives the overhang to the last cell, as GDAL does.
                    let share = |cell: i64| match cell {
                        _ if end - start == 1 => 1.0,
                        _ if cell == start => (start + 1) as f64 - low,
                        _ if cell == end - 1 => high - cell as f64,
                        _ => 1.0,
                    };
                    weights[axis].extend((start..end).map(share));
                    first[axis] = (start - origin) as usize;
                }
            }
            *cell = weighted_mean(source, first, &weights) as f32;
        }
    }
}

/// Calls `value` with each place that is in a valid cell of the core, counted within the patch, and that cell.
#[inline(always)]
fn at_centres(
    source: &Patch,
    [columns, rows]: [&[f64]; 2],
    cells: &mut [f32],
    mut value: impl FnMut([f64; 2], f32) -> f64,
) {
    let (all, stride, [left, top]) = (flat(&source.cells), source.cells.ncols(), source.first.map(f64::from));
    let [across, down] =
        source.core.each_ref().map(|core| core.start as f64 - NUDGE..core.end as f64 - NUDGE);
    for ((cell, column), row) in cells.iter_mut().zip(columns).zip(rows) {
        let (x, y) = (column - left, row - top);
        if across.contains(&x) && down.contains(&y) && cell.is_nan() {
            let own = all[(y + NUDGE) as i32 as usize * stride + (x + NUDGE) as i32 as usize];
            if !own.is_nan() {
                *cell = value([x, y], own) as f32;
            }
        }
    }
}

/// Empty cells are left out, and the others share their weight.
#[inline(always)]
fn bilinear(cells: &[f32], stride: usize, [x, y]: [f64; 2]) -> f64 {
    let (column, row) = ((x - 0.5) as i32, (y - 0.5) as i32);
    let (right, down) = (x - 0.5 - f64::from(column), y - 0.5 - f64::from(row));
    let first = row as usize * stride + column as usize;
    let (upper, lower) = (&cells[first..][..2], &cells[first + stride..][..2]);
    let [a, b, c, d] = [upper[0], upper[1], lower[0], lower[1]].map(f64::from);
    let (north, south) = (a + (b - a) * right, c + (d - c) * right);
    let z = north + (south - north) * down;
    if !z.is_nan() {
        return z;
    }
    let weights = [(1.0 - right) * (1.0 - down), right * (1.0 - down), (1.0 - right) * down, right * down];
    let valid = [a, b, c, d].into_iter().zip(weights).filter(|(z, _)| !z.is_nan());
    let (sum, total) = valid.fold((0.0, 0.0), |(sum, total), (z, weight)| (sum + z * weight, total + weight));
    sum / total
}

/// The mean of the valid cells from `first` on, each weighted by its column's weight times its row's.
#[inline(always)]
fn weighted_mean(source: &Patch, first: [usize; 2], [across, down]: &[Vec<f64>; 2]) -> f64 {
    let rows =
        || down.iter().enumerate().map(|(row, weight)| (&source.row(first[1] + row)[first[0]..], weight));
    let along =
        |cells: &[f32]| cells.iter().zip(across).map(|(&z, weight)| f64::from(z) * weight).sum::<f64>();
    let sum: f64 = rows().map(|(cells, weight)| along(cells) * weight).sum();
    if !sum.is_nan() {
        return sum / (across.iter().sum::<f64>() * down.iter().sum::<f64>());
    }
    let (mut sum, mut total) = (0.0, 0.0);
    for (cells, of_row) in rows() {
        for (&z, of_column) in cells.iter().zip(across).filter(|(z, _)| !z.is_nan()) {
            (sum, total) = (sum + f64::from(z) * of_row * of_column, total + of_row * of_column);
        }
    }
    if total > 0.0 { sum / total } else { f64::NAN }
}

/// A value for each of `size` columns and rows, from `nodes` at every `step`th, which go one past the last.
pub fn between_nodes(nodes: &[f64], step: u32, size: [u32; 2]) -> Vec<f64> {
    let (step, [width, height]) = (step as usize, size.map(|cells| cells as usize));
    let (across, mut values) = ((width - 1) / step + 2, Vec::with_capacity(width * height));
    let shares = Vec::from_iter((0..step).map(|at| at as f64 / step as f64));
    for row in 0..height {
        let (above, below) = nodes[row / step * across..].split_at(across);
        let line = Vec::from_iter(above.iter().zip(below).map(|(a, b)| a + (b - a) * shares[row % step]));
        for ends in line.windows(2) {
            values.extend(shares.iter().map(|share| ends[0] + (ends[1] - ends[0]) * share));
        }
        values.truncate((row + 1) * width);
    }
    values
}

/// Makes each cell the sum of itself and its rise, each times its factor.
pub fn raise(cells: &mut [f32], rises: &[f64], [of_cell, of_rise]: [f64; 2]) {
    cells.iter_mut().zip(rises).for_each(|(z, rise)| *z = (f64::from(*z) * of_cell + rise * of_rise) as f32);
}
