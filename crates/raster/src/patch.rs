//! A piece of a DEM with the cells around it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Cells row by row. NaN marks an empty one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    /// The row of the DEM that it starts at.
    pub top: i32,
    /// Cells in a row.
    pub width: usize,
    /// The columns and rows that a result is wanted for, counted within the patch.
    pub core: [Range<usize>; 2],
    /// Whole rows.
    #[serde(with = "swathe_core::bulk")]
    pub cells: Vec<f32>,
}

impl Patch {
    pub(crate) fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.cells[row * self.width..][..self.width]
    }

    /// The cells of the core alone.
    pub fn into_core(self) -> Vec<f32> {
        let [columns, rows] = &self.core;
        if columns.len() * rows.len() == self.cells.len() {
            return self.cells;
        }
        rows.clone().map(|row| &self.row(row)[columns.clone()]).collect::<Vec<_>>().concat()
    }
}

/// How many cells hold a value.
#[inline(never)]
pub fn count_filled(cells: &[f32]) -> u64 {
    cells.iter().filter(|cell| !cell.is_nan()).count() as u64
}

/// Half the size, rounding up: each cell is the mean of those among the four beneath it that are not empty.
pub fn halve(cells: &[f32], width: usize) -> Vec<f32> {
    let mean = |four: [f32; 4]| {
        let sum: f64 = four.iter().map(|&cell| if cell.is_nan() { 0.0 } else { f64::from(cell) }).sum();
        (sum / four.iter().map(|cell| f64::from(u8::from(!cell.is_nan()))).sum::<f64>()) as f32
    };
    let mut half = Vec::with_capacity(cells.len() / 4 + width);
    for rows in cells.chunks(2 * width) {
        // A last row or column that is alone counts twice, which leaves its mean as it is.
        let ((upper, odd), lower) = (rows[..width].as_chunks::<2>(), &rows[rows.len() - width..]);
        half.extend(upper.iter().zip(lower.as_chunks().0).map(|(&[a, b], &[c, d])| mean([a, b, c, d])));
        half.extend(odd.iter().map(|&a| mean([a, a, lower[width - 1], lower[width - 1]])));
    }
    half
}
