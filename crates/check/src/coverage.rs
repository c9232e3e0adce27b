//! Where a file has points: counts in square cells, whose side is a power of two metres.
//!
//! All lengths here are coordinates times the metres in their unit, so every file in a CRS shares one lattice.

use rustc_hash::FxHashMap;
use swathe_core::Extent;

/// A cell's row from the south, and its column.
pub type CellKey = [i64; 2];

/// With this many points in the average cell, chance alone leaves almost none empty.
const POINTS_PER_CELL: u64 = 12;
/// Cells around the origin never merge, so this many may be left however coarse they are.
const FEWEST_CELLS: usize = 4;

/// Cells that are still being counted. Only those with points are held, so a stray point costs one cell.
#[derive(Default)]
pub struct Cells {
    level: u32,
    counts: FxHashMap<CellKey, u64>,
}

/// A file's cells, sorted by row and column.
#[derive(Default)]
pub struct Coverage {
    /// The side of a cell is two to this power.
    pub level: u32,
    pub cells: Vec<(CellKey, u64)>,
}

impl Cells {
    /// Takes counts in cells of one metre, and coarsens until `most` cells hold everything.
    pub fn add(&mut self, counts: &[(CellKey, u32)], most: usize) {
        for &(key, count) in counts {
            *self.counts.entry(coarser(key, self.level)).or_default() += u64::from(count);
        }
        self.coarsen_to(most);
    }

    /// Coarsens until a cell with no points is a gap in the survey.
    pub fn coarsen_for(&mut self, points: u64) {
        self.coarsen_to(usize::try_from(points / POINTS_PER_CELL).unwrap_or(usize::MAX));
    }

    pub fn coarsen_to(&mut self, most: usize) {
        while self.counts.len() > most.max(FEWEST_CELLS) {
            for (key, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(coarser(key, 1)).or_default() += count;
            }
            self.level += 1;
        }
    }

    pub fn coverage(&self) -> Coverage {
        let mut cells: Vec<_> = self.counts.iter().map(|(&key, &count)| (key, count)).collect();
        cells.sort_unstable();
        Coverage { level: self.level, cells }
    }
}

impl Coverage {
    pub fn keys(&self) -> impl Iterator<Item = CellKey> {
        self.cells.iter().map(|&(key, _)| key)
    }

    pub fn has(&self, key: CellKey) -> bool {
        self.cells.binary_search_by_key(&key, |&(key, _)| key).is_ok()
    }

    /// How many of the nine cells at and around `key` have points.
    pub fn count_around(&self, [row, column]: CellKey) -> usize {
        (0..9).filter(|at| self.has([row + at / 3 - 1, column + at % 3 - 1])).count()
    }

    /// The area of the cells, less what lies outside `extent`.
    pub fn area_within(&self, extent: &Extent) -> f64 {
        self.keys().fold(0.0, |all, key| all + area(&square(key, self.level).intersection(extent)))
    }
}

/// The cell that holds this one, so many levels up.
pub fn coarser(key: CellKey, levels: u32) -> CellKey {
    key.map(|index| index >> levels)
}

pub fn side(level: u32) -> f64 {
    (1_u64 << level) as f64
}

pub fn square(key: CellKey, level: u32) -> Extent {
    let ([south, west], side) = (key.map(|index| index as f64 * side(level)), side(level));
    Extent { west, east: west + side, south, north: south + side }
}

pub fn area(extent: &Extent) -> f64 {
    (extent.east - extent.west).max(0.0) * (extent.north - extent.south).max(0.0)
}

pub fn scaled(extent: &Extent, factor: f64) -> Extent {
    extent.edges().map(|edge| edge * factor).into()
}
