//! Choosing the points of one tile that other tiles need.

use swathe_core::Extent;

use super::{Points, columns::marked_rows};

/// For each of `targets`, the rows of `points` that are within their own reach of it. A negative reach meets nothing.
///
/// No target comes into `interior`, which lets most points be ruled out at once.
pub fn halo_rows(points: &Points, reaches: &[f32], interior: Extent, targets: &[Extent]) -> Vec<Vec<u32>> {
    // Rounding a reach to `f32` must not lose a point.
    let reach_of = |reach: f32| f64::from(reach) * (1.0 + 1e-6);
    let all = points.x.iter().zip(&points.y).zip(reaches);
    let candidates = marked_rows(all.map(|((&x, &y), &reach)| {
        let inner = interior.widened(-reach_of(reach), -reach_of(reach));
        (reach >= 0.0) & !inner.contains(x, y)
    }));
    let candidate =
        |&row: &u32| [points.x[row as usize], points.y[row as usize], reach_of(reaches[row as usize])];
    let circles: Vec<[f64; 3]> = candidates.iter().map(candidate).collect();
    let rows_for = |target: &Extent| {
        let mut rows =
            marked_rows(circles.iter().map(|&[x, y, reach]| target.widened(reach, reach).contains(x, y)));
        rows.iter_mut().for_each(|row| *row = candidates[*row as usize]);
        rows.shrink_to_fit();
        rows
    };
    targets.iter().map(rows_for).collect()
}
