//! The change from one surface to another and its volume, and emptying cells by their place or value.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Zip};
use swathe_core::Extent;

/// `after` less `before`, whose heights are first multiplied by `before_scale`. It is empty where either is.
pub fn subtract(after: ArrayView2<f32>, before: ArrayView2<f32>, before_scale: f64) -> Array2<f32> {
    let mut change = Array2::zeros(after.dim());
    Zip::from(&mut change).and(after).and(before).for_each(|change, &after, &before| {
        *change = (f64::from(after) - f64::from(before) * before_scale) as f32;
    });
    change
}

/// Empties the cells whose centres are in none of `boxes`. `first` is the raster's column and row of the first cell.
/// A centre on an edge is inside if that edge is the west or the north, so that adjoining boxes share no cell.
pub fn empty_outside(cells: &mut Array2<f32>, first: [i32; 2], geotransform: &[f64; 6], boxes: &[Extent]) {
    let [left, a, b, top, c, d] = *geotransform;
    for ((row, column), cell) in cells.indexed_iter_mut() {
        let (column, row) =
            (f64::from(first[0]) + column as f64 + 0.5, f64::from(first[1]) + row as f64 + 0.5);
        let (x, y) = (left + a * column + b * row, top + c * column + d * row);
        if !boxes.iter().any(|area| area.west <= x && x < area.east && area.south < y && y <= area.north) {
            *cell = f32::NAN;
        }
    }
}

/// `cells`, but empty where `measures` is outside the limits. A cell with no measure is kept.
pub fn empty_beyond(
    cells: ArrayView2<f32>,
    measures: ArrayView2<f32>,
    [least, most]: [f32; 2],
) -> Array2<f32> {
    let mut kept = Array2::zeros(cells.dim());
    Zip::from(&mut kept).and(cells).and(measures).for_each(|kept, &z, &measure| {
        *kept = if measure < least || measure > most { f32::NAN } else { z };
    });
    kept
}

/// The columns and rows that the valid cells span, if there are any.
pub fn valid_span(cells: &Array2<f32>) -> Option<[Range<u32>; 2]> {
    let (mut span, is_valid) = (None::<[Range<u32>; 2]>, |z: &f32| !z.is_nan());
    for (row, cells) in (0..).zip(crate::flat(cells).chunks_exact(cells.ncols())) {
        if let Some((first, last)) = cells.iter().position(is_valid).zip(cells.iter().rposition(is_valid)) {
            let [columns, rows] = span.get_or_insert([first as u32..last as u32, row..row]);
            (*columns, rows.end) =
                (columns.start.min(first as u32)..columns.end.max(last as u32 + 1), row + 1);
        }
    }
    span
}

/// The volume that a run of cells has lost, the volume that it has gained, and the area of its valid cells.
/// `areas` has one for each cell. A change that is smaller than `threshold` adds no volume.
pub fn cut_fill_and_area(changes: &[f32], areas: &[f64], threshold: f32) -> [f64; 3] {
    let (mut cut, mut fill, mut compared) = (0.0, 0.0, 0.0);
    for (&change, &area) in changes.iter().zip(areas) {
        let volume = if change.abs() >= threshold { f64::from(change) * area } else { 0.0 };
        cut -= if volume < 0.0 { volume } else { 0.0 };
        fill += if volume > 0.0 { volume } else { 0.0 };
        compared += if change.is_nan() { 0.0 } else { area };
    }
    [cut, fill, compared]
}
