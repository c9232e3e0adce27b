//! A block of raster cells, and drawing triangles on it.

use std::ops::Range;

use swathe_core::{Extent, floor};

use super::Point;
use super::triangle::Triangle;
use crate::tile::Cells;

/// The centres of a block's columns or of its rows.
#[derive(Clone)]
struct Axis {
    centres: Vec<f64>,
    /// Negative for rows, which run south.
    cells_per_unit: f64,
}

impl Axis {
    fn new(origin: f64, step: f64, cells: Range<i64>) -> Self {
        // Counting from the lattice's origin gives a centre the same bits in every block.
        let centres = cells.map(|cell| origin + (cell as f64 + 0.5) * step).collect();
        Self { centres, cells_per_unit: 1.0 / step }
    }

    /// At most `count` equal parts, each with its first cell.
    fn parts(&self, count: usize) -> impl Iterator<Item = (usize, Self)> {
        let length = self.centres.len().div_ceil(count.max(1));
        let parts = self.centres.chunks(length).map(|centres| Self { centres: centres.to_vec(), ..*self });
        (0..).step_by(length).zip(parts)
    }

    /// A coordinate in cells from the first centre, kept near the block.
    #[inline]
    fn position(&self, coordinate: f64) -> f64 {
        ((coordinate - self.centres[0]) * self.cells_per_unit).max(-1.0).min(self.centres.len() as f64)
    }

    /// The cells whose centres are from `from` to `to`, and any that rounding leaves in doubt.
    #[inline]
    fn between(&self, from: f64, to: f64) -> Range<usize> {
        const DOUBT: f64 = 1.0 / 256.0;
        let cell = |position: f64| (floor(position) + 1).clamp(0, self.centres.len() as i64) as usize;
        cell(self.position(from) - DOUBT)..cell(self.position(to) + DOUBT)
    }

    #[inline]
    fn offset_from_nearest(&self, coordinate: f64) -> f64 {
        let nearest = floor(self.position(coordinate) + 0.5).clamp(0, self.centres.len() as i64 - 1);
        coordinate - self.centres[nearest as usize]
    }
}

/// A block of cells with a height at the centre of each, a row at a time from the north.
pub(super) struct Canvas {
    cols: Axis,
    rows: Axis,
    pub values: Vec<f32>,
}

impl Canvas {
    /// A block with no heights yet, or `None` if it has no cells.
    pub fn new(cells: &Cells) -> Option<Self> {
        let [west, width, _, north, _, height] = cells.lattice.geotransform([0, 0]);
        let cols = Axis::new(west, width, cells.window.range(0));
        let rows = Axis::new(north, height, cells.window.range(1));
        let values = vec![f32::NAN; cols.centres.len() * rows.centres.len()];
        (!values.is_empty()).then_some(Self { cols, rows, values })
    }

    /// Cuts the cells into so many columns and rows of blocks, and has `draw` give each its heights.
    pub fn in_blocks(&mut self, [across, down]: [usize; 2], mut draw: impl FnMut(&mut Self)) {
        let width = self.cols.centres.len();
        for (first_row, rows) in self.rows.parts(down) {
            for (first_col, cols) in self.cols.parts(across) {
                let values = vec![f32::NAN; cols.centres.len() * rows.centres.len()];
                let mut block = Self { cols, rows: rows.clone(), values };
                draw(&mut block);
                let lines = self.values.chunks_mut(width).skip(first_row);
                for (line, values) in lines.zip(block.values.chunks(block.cols.centres.len())) {
                    line[first_col..][..values.len()].copy_from_slice(values);
                }
            }
        }
    }

    /// The least extent that holds every centre.
    pub fn extent(&self) -> Extent {
        let (cols, rows) = (&self.cols.centres, &self.rows.centres);
        Extent { west: cols[0], east: cols[cols.len() - 1], south: rows[rows.len() - 1], north: rows[0] }
    }

    /// The square of the distance from a point to the nearest centre.
    #[inline]
    pub fn squared_distance(&self, &[x, y, _]: &Point) -> f64 {
        let (dx, dy) = (self.cols.offset_from_nearest(x), self.rows.offset_from_nearest(y));
        dx * dx + dy * dy
    }

    /// The x of each column's centre, and the y of each row's.
    pub fn centres(&self) -> [&[f64]; 2] {
        [&self.cols.centres, &self.rows.centres]
    }

    /// Raises each cell whose centre is in the triangle to the triangle's height there.
    /// Keeping the highest makes the order of triangles immaterial where they share an edge.
    #[inline]
    pub fn draw(&mut self, triangle: &Triangle) {
        let [a, b, c] = &triangle.corners;
        let all_cols = self.cols.between(a[0], b[0].max(c[0]));
        for row in self.rows.between(a[1].max(b[1]).max(c[1]), a[1].min(b[1]).min(c[1])) {
            let y = self.rows.centres[row];
            let mut cols = all_cols.clone();
            if cols.len() > 3 {
                let [west, east] = triangle.span(y);
                cols = self.cols.between(west, east);
            }
            for col in cols {
                if let Some(height) = triangle.height([self.cols.centres[col], y]) {
                    let value = &mut self.values[row * self.cols.centres.len() + col];
                    *value = value.max(height as f32 + 0.0);
                }
            }
        }
    }

    /// The centres of the cells that have no height.
    pub fn blanks(&self) -> impl Iterator<Item = [f64; 2]> {
        let rows = self.values.chunks(self.cols.centres.len()).zip(&self.rows.centres);
        rows.flat_map(|(values, &y)| {
            values.iter().zip(&self.cols.centres).filter(|cell| cell.0.is_nan()).map(move |(_, &x)| [x, y])
        })
    }

    /// Gives each cell that has no height the one that `height` has for its centre.
    pub fn fill(&mut self, mut height: impl FnMut([f64; 2]) -> f64) {
        for (values, &y) in self.values.chunks_mut(self.cols.centres.len()).zip(&self.rows.centres) {
            for (value, &x) in values.iter_mut().zip(&self.cols.centres).filter(|cell| cell.0.is_nan()) {
                let height = height([x, y]);
                // Arithmetic may give a NaN of either sign, depending on the processor.
                *value = if height.is_nan() { f32::NAN } else { height as f32 };
            }
        }
    }
}
