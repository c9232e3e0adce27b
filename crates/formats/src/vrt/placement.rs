//! Where a source lies in a mosaic. A cell of the mosaic takes the source's cell that is under its centre.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::raster::CellWindow;

/// A finer source would be read in full to keep a few of its cells.
const MOST_CELLS_TO_ONE: f64 = 4.0;
/// Offsets are printed with about 15 digits, so a centre on a cell's edge may seem to fall just short of it.
const SLACK: f64 = 1e-8;

/// For columns and then rows, the offset and the length of a rectangle in the source and of its place in the mosaic.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Placement {
    pub from: [[f64; 2]; 2],
    pub to: [[f64; 2]; 2],
}

impl Placement {
    /// Whether each cell of the source is one of the mosaic, so that no resampling would change it.
    pub fn is_cell_for_cell(&self) -> bool {
        self.from.iter().zip(&self.to).all(|([from, from_length], [to, to_length])| {
            (from_length - to_length).abs() < 1e-3 && (from - to - (from - to).round()).abs() < 1e-3
        })
    }

    /// The mosaic's columns (axis 0) or rows (axis 1) within `window` whose centres the source covers.
    pub fn covered(&self, axis: usize, window: CellWindow) -> Range<u32> {
        let ([offset, length], all) = (self.to[axis], window.range(axis));
        let first_after = |edge: f64| ((edge - 0.5 - SLACK).ceil() as u32).clamp(all.start, all.end);
        first_after(offset)..first_after(offset + length)
    }

    pub fn meets(&self, window: CellWindow) -> bool {
        (0..2).all(|axis| !self.covered(axis, window).is_empty())
    }

    /// The source's column or row under one of the mosaic. It may be outside the source.
    pub fn under(&self, axis: usize, cell: u32) -> f64 {
        let ([from, from_length], [to, to_length]) = (self.from[axis], self.to[axis]);
        (from + (f64::from(cell) + 0.5 - to) * from_length / to_length + SLACK).floor()
    }

    /// The cells of a source of `size` that are under a window that it [`meets`](Self::meets).
    pub fn needed(&self, window: CellWindow, size: [u32; 2]) -> Result<Option<CellWindow>> {
        if (0..2).any(|axis| self.from[axis][1] > MOST_CELLS_TO_ONE * self.to[axis][1] * (1.0 + SLACK)) {
            fail!(
                Unsupported,
                "its cells are over {MOST_CELLS_TO_ONE} times as fine as the VRT's; build the VRT with `-resolution highest`"
            );
        }
        let [columns, rows] = [0, 1].map(|axis| {
            let covered = self.covered(axis, window);
            self.under(axis, covered.start) as u32..(self.under(axis, covered.end - 1) + 1.0) as u32
        });
        Ok(CellWindow::new(columns, rows).overlap(&CellWindow { first: [0; 2], size }))
    }
}
