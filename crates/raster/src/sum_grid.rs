//! The driver's share of gridding: partial sums in, bands out.

use std::hint::select_unpredictable;

use swathe_core::{Result, Window, fail, vectorized};

use crate::{
    Partial, Statistic,
    records::read_records,
    statistic::{RANK, specialised},
    tiles::{SIDE, Tiles, number_of},
};

/// The value of a cell that no point reached, in every band.
pub const NODATA: f32 = -9999.0;
/// No lattice has cells so far out.
const MAX_POSITION: u64 = 1 << 43;

/// Sums of cells, in memory.
#[derive(Debug)]
pub struct SumGrid {
    statistic: Statistic,
    sums: Tiles,
}

impl SumGrid {
    /// An empty grid.
    pub fn new(statistic: Statistic) -> Self {
        Self { statistic, sums: Tiles::new(statistic.width()) }
    }

    /// The memory that it holds.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.sums.bytes()
    }

    /// Takes the cells in order, and stops once it holds more than `most_bytes`, since a few scattered points can claim
    /// many tiles. Returns how many it took.
    ///
    /// Floating-point addition depends on order, so callers keep input order. An empty cell takes the sums exactly.
    pub fn merge(&mut self, partial: &Partial, most_bytes: u64) -> usize {
        let statistic = self.statistic;
        specialised!(statistic => {
            let width = statistic.width();
            for (taken, (place, sums)) in partial.places().zip(partial.sums.chunks_exact(width)).enumerate() {
                let Some(tile) = self.sums.tile_mut(place, most_bytes) else { return taken };
                statistic.merge(&mut tile[number_of(place) * width..][..width], sums);
            }
        });
        partial.count()
    }

    /// Takes the cells within `window`, of the [records](Partial::to_records) of the square that begins at `corner`.
    pub fn merge_records(&mut self, records: &[u8], corner: [i64; 2], window: Window) {
        let (statistic, columns, rows) = (self.statistic, window.range(0), window.range(1));
        specialised!(statistic => {
            let width = statistic.width();
            for (place, sums) in read_records(records, statistic, corner) {
                if columns.contains(&place[0]) & rows.contains(&place[1])
                    && let Some(tile) = self.sums.tile_mut(place, u64::MAX)
                {
                    statistic.merge(&mut tile[number_of(place) * width..][..width], &sums[..width]);
                }
            }
        });
    }

    /// The north-west cell of each tile of 32 by 32 that holds any sums.
    pub fn corners(&self) -> impl Iterator<Item = [i64; 2]> {
        self.sums.corners()
    }

    /// The filled cells of `window`, which is made of whole tiles.
    pub fn cells(&self, window: Window) -> Partial {
        let mut partial = Partial::new(self.statistic, window);
        for (corner, values) in self.sums.meeting(window) {
            let width = self.statistic.width();
            for (row, cells) in (corner[1]..).zip(values.chunks_exact(SIDE * width)) {
                for col in set_bits(filled_in_row(cells, width)) {
                    partial
                        .push([corner[0] + col as i64, row], cells[col * width..][..width].iter().copied());
                }
            }
        }
        partial
    }

    /// Appends each tile that meets `window`, little-endian: the column and row of its corner as `i64`, a bit
    /// for each cell, and the sums of the cells whose bit is set.
    pub fn store(&self, window: Window, bytes: &mut Vec<u8>) {
        let statistic = self.statistic;
        for (corner, values) in self.sums.meeting(window) {
            bytes.extend(corner.map(i64::to_le_bytes).as_flattened());
            specialised!(statistic => {
                let width = statistic.width();
                let row = |row: usize| &values[row * SIDE * width..][..SIDE * width];
                let filled: [u32; SIDE] = std::array::from_fn(|at| filled_in_row(row(at), width));
                bytes.extend(filled.map(u32::to_le_bytes).as_flattened());
                for (at, filled) in filled.into_iter().enumerate() {
                    for col in set_bits(filled) {
                        row(at)[col * width..][..width].iter().for_each(|sum| bytes.extend(sum.to_le_bytes()));
                    }
                }
            });
        }
    }

    /// Takes a tile that was [stored](Self::store) off the front of `bytes`, giving each cell of a stack its new
    /// rank.
    pub fn restored(
        bytes: &mut &[u8],
        statistic: Statistic,
        rerank: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<Partial> {
        let mut read = || {
            let words = bytes.split_off(..16)?.as_chunks().0;
            let corner = [0, 1].map(|axis| i64::from_le_bytes(words[axis]));
            let is_corner = corner.iter().all(|at| at % SIDE as i64 == 0 && at.unsigned_abs() < MAX_POSITION);
            let marks = bytes.split_off(..SIDE * SIDE / 8).filter(|_| is_corner)?;
            let mut cells = Vec::new();
            for (row, filled) in marks.as_chunks().0.iter().enumerate() {
                cells.extend(set_bits(u32::from_le_bytes(*filled)).map(|col| (row * SIDE + col) as u32));
            }
            let words = bytes.split_off(..8 * statistic.width() * cells.len())?.as_chunks().0;
            let mut sums: Vec<_> = words.iter().copied().map(f64::from_le_bytes).collect();
            for rank in sums.chunks_exact_mut(statistic.width()).filter_map(|cell| cell.get_mut(RANK)) {
                *rank = rerank(*rank as u32)?.into();
            }
            Some(Partial { statistic, window: Window { first: corner, size: [SIDE as u32; 2] }, cells, sums })
        };
        let Some(cells) = read() else { fail!(Damaged, "a tile of its sums makes no sense") };
        Ok(cells)
    }

    /// Each band of `part` of the grid `whole`, row by row, with NaN in empty cells; or no bands if all are empty.
    ///
    /// Cells just past the east or south edge of `whole` join their neighbours inside, which is how points exactly on
    /// those edges land in a grid that has no region.
    pub fn bands(&self, whole: Window, part: Window) -> Vec<Vec<f32>> {
        let (statistic, [width, height]) = (self.statistic, part.size.map(|cells| cells as usize));
        let mut bands = Vec::new();
        let mut set = |[col, row]: [i64; 2], cells: &[f64], length: usize, count: usize| {
            let rows = cells.chunks(SIDE * statistic.width()).take(count).map(|row| &row[..length]);
            if bands.is_empty() {
                if rows.clone().all(|row| filled_in_row(row, statistic.width()) == 0) {
                    return;
                }
                bands.resize_with(statistic.bands().len(), || vec![f32::NAN; width * height]);
            }
            let first = (row - part.first[1]) as usize * width + (col - part.first[0]) as usize;
            vectorized(
                #[inline(always)]
                || {
                    specialised!(statistic => for (row, cells) in rows.enumerate() {
                        finish_row(statistic, cells, &mut bands, first + row * width);
                    })
                },
            );
        };
        for (corner, values) in self.sums.meeting(part) {
            let [columns, rows] = [0, 1].map(|axis| {
                corner[axis].max(part.first[axis])..(corner[axis] + SIDE as i64).min(part.range(axis).end)
            });
            let (first, length) = ([columns.start, rows.start], columns.count() * statistic.width());
            set(first, &values[number_of(first) * statistic.width()..], length, rows.count());
        }
        let last = [0, 1].map(|axis| whole.range(axis).end - 1);
        let edge = |axis: usize| part.range(1 - axis).filter(move |_| part.range(axis).contains(&last[axis]));
        for place in edge(0).map(|row| [last[0], row]).chain(edge(1).map(|col| [col, last[1]])) {
            let mut joined = vec![0.0; statistic.width()];
            let [columns, rows] =
                [0, 1].map(|axis| place[axis]..=place[axis] + i64::from(place[axis] == last[axis]));
            let cells =
                rows.flat_map(|row| columns.clone().filter_map(move |col| self.sums.cell([col, row])));
            cells.filter(|sums| sums[0] != 0.0).for_each(|sums| statistic.merge(&mut joined, sums));
            set(place, &joined, joined.len(), 1);
        }
        bands
    }
}

/// A bit for each cell of a tile's row that is filled. In a sparse survey, a branch on each cell would be mispredicted.
#[inline(always)]
fn filled_in_row(cells: &[f64], width: usize) -> u32 {
    let mut filled = 0;
    for (col, sums) in cells.chunks_exact(width).enumerate() {
        filled |= u32::from(sums[0] != 0.0) << col;
    }
    filled
}

#[inline]
fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let lowest = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        lowest
    })
}

/// Writes some cells' values into each band from `at`.
#[inline(always)]
fn finish_row(statistic: Statistic, cells: &[f64], bands: &mut [Vec<f32>], at: usize) {
    let cells = cells.chunks_exact(statistic.width());
    if statistic.bands().len() == 1 {
        // In a sparse survey, a branch on which cells are empty would cost more than one band does.
        for (value, sums) in bands[0][at..].iter_mut().zip(cells) {
            *value = select_unpredictable(sums[0] == 0.0, f32::NAN, statistic.finish(sums)[0] as f32);
        }
    } else {
        for (at, sums) in (at..).zip(cells).filter(|(_, sums)| sums[0] != 0.0) {
            bands.iter_mut().zip(statistic.finish(sums)).for_each(|(band, value)| band[at] = value as f32);
        }
    }
}
