//! The quadtree that tiles are taken from.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Lattice, Window};

/// A square of a quadtree over a lattice. Level 0 is the finest, and each level doubles the side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Square {
    /// Its level.
    pub level: u8,
    /// Its column and row among the squares of its level.
    pub place: [i64; 2],
}

impl Square {
    /// The level whose squares are the lattice's cells.
    pub const CELL_LEVEL: u8 = 8;
    /// Four squares of this level hold every position that can be sorted.
    pub const TOP_LEVEL: u8 = 50;
    /// The squares of level 0 along a cell's side.
    pub(super) const PER_CELL: f64 = (1 << Self::CELL_LEVEL) as f64;

    /// The greatest level whose squares are at most `side` along x and y, or else level 0.
    pub fn level_within(side: f64, lattice: &Lattice) -> u8 {
        let [_, width, .., height] = lattice.geotransform([0; 2]);
        let finest = width.max(-height) / Self::PER_CELL;
        (1..=Self::TOP_LEVEL).take_while(|level| finest * (1_u64 << level) as f64 <= side).last().unwrap_or(0)
    }

    /// The square of `level` that holds this one. `level` is not below its own.
    #[inline]
    #[must_use]
    pub fn ancestor(self, level: u8) -> Self {
        Self { level, place: self.place.map(|place| place >> (level - self.level)) }
    }

    /// Its four quarters. It is above level 0.
    pub fn quarters(self) -> [Self; 4] {
        let [column, row] = self.place.map(|place| 2 * place);
        [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|[east, south]| Self { level: self.level - 1, place: [column + east, row + south] })
    }

    /// Where it is. Squares that touch get the same edge, whatever their levels.
    pub fn extent(self, lattice: &Lattice) -> Extent {
        let [x, width, _, y, _, height] = lattice.geotransform([0; 2]);
        let cells = |place: i64| (place << self.level) as f64 / Self::PER_CELL;
        let [column, row] = self.place;
        Extent {
            west: x + cells(column) * width,
            east: x + cells(column + 1) * width,
            south: y + cells(row + 1) * height,
            north: y + cells(row) * height,
        }
    }

    /// The cells of `grid` whose centres it holds, so that each cell belongs to one square.
    pub fn cells(self, lattice: &Lattice, grid: &Lattice) -> Window {
        let Extent { west, east, south, north } = self.extent(lattice);
        let first_after = |axis: usize, edge: f64| (grid.position(axis, edge) - 0.5).ceil() as i64;
        let (first, end) =
            ([first_after(0, west), first_after(1, north)], [first_after(0, east), first_after(1, south)]);
        Window { first, size: [0, 1].map(|axis| (end[axis] - first[axis]) as u32) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quarters_share_out_the_cells_of_any_grid() {
        let mut random = fastrand::Rng::with_seed(1);
        let lattice = Lattice::snapped([1.0; 2]);
        for _ in 0..1000 {
            let grid = Lattice::anchored([random.f64(), 0.0], [0.25 * f64::from(random.u8(1..40)); 2]);
            let square =
                Square { level: random.u8(1..16), place: [random.i64(-99..99), random.i64(-99..99)] };
            let count = |square: Square| square.cells(&lattice, &grid).size.iter().product::<u32>();
            assert_eq!(square.quarters().map(count).iter().sum::<u32>(), count(square));
            assert!(square.quarters().iter().all(|quarter| quarter.ancestor(square.level) == square));
        }
    }
}
