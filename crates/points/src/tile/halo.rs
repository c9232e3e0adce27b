//! Choosing the points of one tile that other tiles need.

use swathe_core::Extent;

use super::{Points, columns::marked_rows};

/// For each of `targets`, the rows of `points` that are within their own reach of it. A negative reach meets nothing.
///
/// No target comes into `interior`, which lets most points be ruled out at once.
pub fn halo_rows(points: &Points, reaches: &[f32], interior: Extent, targets: &[Extent]) -> Vec<Vec<u32>> {
    let is_near_edge =
        move |((&x, &y), &reach): ((&f64, &f64), &f32)| (reach >= 0.0) & !is_in(&interior, x, y, -reach);
    let candidates = marked_rows(points.x.iter().zip(&points.y).zip(reaches).map(is_near_edge));
    let rows = || candidates.iter().map(|&row| row as usize);
    let [x, y] = [&points.x, &points.y].map(|axis| rows().map(|row| axis[row]).collect::<Vec<_>>());
    let reaches: Vec<f32> = rows().map(|row| reaches[row]).collect();
    let rows_for = |&target: &Extent| {
        let all = x.iter().zip(&y).zip(&reaches);
        let mut rows = marked_rows(all.map(move |((&x, &y), &reach)| is_in(&target, x, y, reach)));
        rows.iter_mut().for_each(|row| *row = candidates[*row as usize]);
        rows
    };
    targets.iter().map(rows_for).collect()
}

/// Whether a place is in `extent` once that is widened by `reach`.
#[inline(always)]
fn is_in(extent: &Extent, x: f64, y: f64, reach: f32) -> bool {
    // Rounding a reach to `f32` must not lose a point.
    let reach = f64::from(reach) * (1.0 + 1e-6);
    extent.widened(reach, reach).contains(x, y)
}
