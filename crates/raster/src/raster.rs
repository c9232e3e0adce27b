//! Finished bands, sparse like the sums that they came from.

use crate::tiles::{SIDE, Tiles};

/// The value of a cell that no point reached, in every band.
pub const NODATA: f32 = -9999.0;

/// Bands of `f32`, with the north-west cell at column 0 and row 0.
#[derive(Debug)]
pub struct Raster {
    size: [u32; 2],
    bands: usize,
    filled: u64,
    cells: Tiles<f32>,
}

impl Raster {
    pub(crate) fn new(size: [u32; 2], bands: usize) -> Self {
        Self { size, bands, filled: 0, cells: Tiles::new(bands, NODATA) }
    }

    /// Fills an empty cell.
    #[inline(always)]
    pub(crate) fn set(&mut self, place: [i64; 2], values: &[f64]) {
        self.filled += 1;
        for (band, &value) in self.cells.cell_mut(place).iter_mut().zip(values) {
            // The sea floor reaches -9999 m, and must not vanish there.
            *band = if value as f32 == NODATA { NODATA.next_up() } else { value as f32 };
        }
    }

    /// Columns and rows.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// How many cells have a value.
    pub fn filled(&self) -> u64 {
        self.filled
    }

    /// One band of the square at `corner`, row by row, or `None` if nothing was written there.
    /// `corner` and `side` are multiples of 32.
    pub fn square(&self, band: usize, corner: [u32; 2], side: usize) -> Option<Vec<f32>> {
        let mut square = None;
        for top in (0..side).step_by(SIDE) {
            for left in (0..side).step_by(SIDE) {
                let place = [i64::from(corner[0]) + left as i64, i64::from(corner[1]) + top as i64];
                let Some(tile) = self.cells.tile(place) else { continue };
                let rows =
                    square.get_or_insert_with(|| vec![NODATA; side * side]).chunks_exact_mut(side).skip(top);
                for (row, cells) in rows.zip(tile.chunks_exact(SIDE * self.bands)) {
                    let values = cells.chunks_exact(self.bands).map(|cell| cell[band]);
                    row[left..].iter_mut().zip(values).for_each(|(to, value)| *to = value);
                }
            }
        }
        square
    }

    /// Half the size: each cell is the mean of the filled cells among the four beneath it.
    #[must_use]
    pub fn overview(&self) -> Self {
        let mut overview = Self::new(self.size.map(|cells| cells.div_ceil(2)), self.bands);
        let mut means = vec![0.0; self.bands];
        for (corner, tile) in self.cells.iter() {
            for (col, row) in (0..SIDE / 2).flat_map(|row| (0..SIDE / 2).map(move |col| (col, row))) {
                let four = [0, 1, SIDE, SIDE + 1].map(|step| (2 * (row * SIDE + col) + step) * self.bands);
                let shares = four.map(|at| f64::from(u8::from(tile[at] != NODATA)));
                let filled: f64 = shares.iter().sum();
                if filled > 0.0 {
                    for (band, mean) in means.iter_mut().enumerate() {
                        *mean =
                            (0..4).map(|i| shares[i] * f64::from(tile[four[i] + band])).sum::<f64>() / filled;
                    }
                    overview.set([corner[0] / 2 + col as i64, corner[1] / 2 + row as i64], &means);
                }
            }
        }
        overview
    }
}
