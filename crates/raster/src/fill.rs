//! Filling the empty cells of a DEM.
//!
//! An empty cell finds the nearest valid cell in eight directions: along its row and its column, and in the four
//! quadrants between them. It takes the height of a plane through those, weighted by inverse squared distance.
//! Only the cells' relative positions are used, so the result is the same wherever a patch is cut.

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Patch, ValidCell, flat};

/// How strongly a plane is pulled towards level, which tames its slope where the cells found are all to one side.
const DAMPING: f64 = 0.01;

/// How to fill.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fill {
    /// How far to look for valid cells, in cells.
    pub max_dist: f64,
    /// Passes of a 3 by 3 mean over the filled cells.
    pub smoothing: u32,
    /// The least and greatest height of a filled cell.
    pub limits: [f32; 2],
}

impl Fill {
    /// Fills the core of `patch`. Around the core it needs `smoothing` more cells, and to either side of those as
    /// many as it takes to meet a valid cell or to pass `max_dist`. It also needs [`Patch::beyond`].
    pub fn fill(&self, mut patch: Patch) -> Array2<f32> {
        let ((height, width), top, margin) = (patch.cells.dim(), patch.first[1], self.smoothing as usize);
        let wanted = patch.core[0].start.saturating_sub(margin)..(patch.core[0].end + margin).min(width);
        let [mut above, under_patch] = std::mem::take(&mut patch.beyond);
        let mut below = vec![ValidCell::NONE[0]; width];
        let (mut places, mut heights, mut search) = (Vec::new(), Vec::new(), Search::default());
        let all = flat(&patch.cells);
        for (y, cells) in all.chunks_exact(width).enumerate() {
            let row = top + y as i32;
            let is_valid = |cell: &f32| !cell.is_nan();
            let mut from = wanted.start;
            while let Some(skipped) = cells[from..wanted.end].iter().position(|cell| cell.is_nan()) {
                let first = from + skipped;
                let west = cells[..first].iter().rposition(is_valid);
                let east = cells[first..].iter().position(is_valid).map(|past| first + past);
                let (span, gap) = (
                    west.unwrap_or(0)..east.map_or(width, |east| east + 1),
                    first..east.unwrap_or(width).min(wanted.end),
                );
                for (x, below) in
                    span.clone().zip(&mut below[span.clone()]).filter(|(_, below)| below.row <= row)
                {
                    let mut column =
                        (y + 1..height).map(|y| ValidCell { row: top + y as i32, z: all[y * width + x] });
                    *below = column.find(|cell| !cell.z.is_nan()).unwrap_or(under_patch[x]);
                }
                search.run([&above, &below], row, &span, &gap);
                for x in gap.clone() {
                    let mut plane = Plane::new(self.max_dist);
                    for end in [west, east].into_iter().flatten() {
                        plane.add(end as i32 - x as i32, 0, cells[end]);
                    }
                    for (known, sides) in [&above, &below].into_iter().zip(&search.nearest) {
                        for column in [sides[0][x - first], x, sides[1][gap.end - 1 - x]] {
                            if let Some(cell) = known.get(column) {
                                plane.add(column as i32 - x as i32, cell.row - row, cell.z);
                            }
                        }
                    }
                    if let Some(z) = plane.height() {
                        places.push([x as u32, y as u32]);
                        heights.push(z);
                    }
                }
                from = gap.end;
            }
            for (above, &z) in above.iter_mut().zip(cells) {
                *above = if z.is_nan() { *above } else { ValidCell { row, z } };
            }
        }
        for _ in 0..self.smoothing {
            put(&mut patch, &places, &heights);
            let cells = flat(&patch.cells);
            heights.iter_mut().zip(&places).for_each(|(z, &place)| *z = mean_around(cells, width, place));
        }
        heights.iter_mut().for_each(|z| *z = z.clamp(self.limits[0], self.limits[1]));
        put(&mut patch, &places, &heights);
        patch.into_core()
    }
}

fn put(patch: &mut Patch, places: &[[u32; 2]], heights: &[f32]) {
    // Indexing the array by row and column would cost the whole fill 4% more.
    let width = patch.cells.ncols();
    let cells = patch.cells.as_slice_mut().expect("cells are stored row by row");
    for (&[x, y], &z) in places.iter().zip(heights) {
        cells[y as usize * width + x as usize] = z;
    }
}

/// The mean of the valid cells in the 3 by 3 square around a column and row of `cells`, which are whole rows.
#[inline]
fn mean_around(cells: &[f32], width: usize, [x, y]: [u32; 2]) -> f32 {
    let (x, y) = (x as usize, y as usize);
    let three = |y: usize| cells.get(y * width + x - 1..)?.first_chunk::<3>();
    if x > 0
        && y > 0
        && x + 1 < width
        && let (Some(a), Some(b), Some(c)) = (three(y - 1), three(y), three(y + 1))
    {
        let column = |at: usize| f64::from(a[at]) + f64::from(b[at]) + f64::from(c[at]);
        let sum = column(0) + column(1) + column(2);
        if !sum.is_nan() {
            return (sum / 9.0) as f32;
        }
    }
    let (mut sum, mut count) = (0.0, 0.0);
    for row in cells.chunks_exact(width).take(y + 2).skip(y.saturating_sub(1)) {
        for &z in row[x.saturating_sub(1)..(x + 2).min(width)].iter().filter(|z| !z.is_nan()) {
            (sum, count) = (sum + f64::from(z), count + 1.0);
        }
    }
    (sum / count) as f32
}

/// Finds the nearest cell in each quadrant for a whole gap in a row, in time that grows only with its length.
#[derive(Default)]
struct Search {
    /// Above and below, to the west and to the east: a column for each cell of the gap, or `usize::MAX`. Those to
    /// the east are listed from the gap's east end.
    nearest: [[Vec<usize>; 2]; 2],
    /// Candidates: steps from the start of the sweep, and the square of the distance from there.
    envelope: Vec<[i64; 2]>,
}

impl Search {
    /// The search goes no further to the sides than `span`, which ends at the valid cells that close the gap.
    fn run(&mut self, known: [&[ValidCell]; 2], row: i32, span: &Range<usize>, gap: &Range<usize>) {
        for (known, [west, east]) in known.into_iter().zip(&mut self.nearest) {
            let rise = |column: usize| i64::from(known[column].row - row);
            sweep(
                &mut self.envelope,
                gap.start - span.start..gap.end - span.start,
                |step| span.start + step,
                rise,
                west,
            );
            sweep(
                &mut self.envelope,
                span.end - gap.end..span.end - gap.start,
                |step| span.end - 1 - step,
                rise,
                east,
            );
        }
    }
}

/// For each of the `wanted` steps along a row, the earlier column whose cell is nearest; of equals, the latest.
/// Squared distances are parabolas in the step, and this keeps their lower envelope, in exact integers.
#[inline(always)]
fn sweep(
    envelope: &mut Vec<[i64; 2]>,
    wanted: Range<usize>,
    column: impl Fn(usize) -> usize,
    rise: impl Fn(usize) -> i64,
    nearest: &mut Vec<usize>,
) {
    envelope.clear();
    nearest.clear();
    let mut best = 0;
    for step in 0..wanted.end {
        let at = step as i64;
        if step >= wanted.start {
            let distance = |[from, square]: [i64; 2]| square - 2 * from * at;
            while envelope.get(best + 1).is_some_and(|&next| distance(next) <= distance(envelope[best])) {
                best += 1;
            }
            nearest.push(envelope.get(best).map_or(usize::MAX, |&[from, _]| column(from as usize)));
        }
        let rise = rise(column(step));
        if rise.abs() <= MAX_REACH.into() {
            let square = at * at + rise * rise;
            while let [.., [a, square_a], [b, square_b]] = envelope[best..]
                && (square - square_b) * (b - a) <= (square_b - square_a) * (at - b)
            {
                envelope.pop();
            }
            envelope.push([at, square]);
        }
    }
}

/// The greatest `max_dist`. It keeps the search's products within 64 bits.
pub const MAX_REACH: u32 = 100_000;

/// A weighted least-squares plane through some cells, placed relative to the cell that is being filled.
struct Plane {
    reach_squared: f64,
    /// Σw, Σwx, Σwy, Σwz, Σwxx, Σwxy, Σwyy, Σwxz and Σwyz.
    sums: [f64; 9],
    range: [f32; 2],
}

impl Plane {
    fn new(reach: f64) -> Self {
        Self { reach_squared: reach * reach, sums: [0.0; 9], range: [f32::INFINITY, f32::NEG_INFINITY] }
    }

    #[inline(always)]
    fn add(&mut self, x: i32, y: i32, height: f32) {
        let (x, y, z) = (f64::from(x), f64::from(y), f64::from(height));
        let square = x * x + y * y;
        if square <= self.reach_squared {
            let w = 1.0 / square;
            let (wx, wy) = (w * x, w * y);
            let terms = [w, wx, wy, w * z, wx * x, wx * y, wy * y, wx * z, wy * z];
            self.sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            let [low, high] = self.range;
            self.range = [if height < low { height } else { low }, if height > high { height } else { high }];
        }
    }

    /// The plane's height at the cell, kept within the heights that it was fitted to.
    #[inline(always)]
    fn height(&self) -> Option<f32> {
        let ([w, wx, wy, wz, xx, xy, yy, xz, yz], [low, high]) = (self.sums, self.range);
        (w > 0.0).then(|| {
            let [x, y, z] = [wx, wy, wz].map(|sum| sum / w);
            let damping = DAMPING * (xx + yy);
            let (xx, xy, yy) = (xx - wx * x + damping, xy - wx * y, yy - wy * y + damping);
            let (xz, yz) = (xz - wx * z, yz - wy * z);
            let drop = (x * (xz * yy - yz * xy) + y * (yz * xx - xz * xy)) / (xx * yy - xy * xy);
            ((z - drop) as f32).clamp(low, high)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_finds_what_trying_every_column_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let most = random.i64(1..40);
            let rises: Vec<_> =
                (0..60).map(|_| if random.bool() { random.i64(1..=most) } else { 1 << 28 }).collect();
            let (wanted, mut got) = (random.usize(..30)..60, Vec::new());
            sweep(&mut Vec::new(), wanted.clone(), |step| step, |column| rises[column], &mut got);
            let nearest = |x: usize| {
                let known = (0..x).rev().filter(|&column| rises[column] <= most);
                known
                    .min_by_key(|&column| ((x - column) as i64).pow(2) + rises[column].pow(2))
                    .unwrap_or(usize::MAX)
            };
            assert_eq!(got, wanted.map(nearest).collect::<Vec<_>>());
        }
    }
}
