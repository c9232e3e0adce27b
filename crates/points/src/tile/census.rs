//! Statistics of a whole survey, which add up the same from pieces in any order.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::floor;

use super::{Points, Survey};

/// Cells are doubled until they fill no more blocks than this. That depends only on the set of points.
const MAX_BLOCKS: usize = 1 << 14;
/// Density is measured in cells that hold this many points on average, so that few inside a survey are empty.
const POINTS_PER_CELL: u64 = 16;
/// Cells stop growing at 2 to this power, for a survey of very few points.
const MAX_DOUBLINGS: u32 = 14;

/// Counts of some points, and the cells that they occupy.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Census {
    points: u64,
    /// A cell's side is 2 to this power.
    doublings: u32,
    /// Blocks of 8 by 8 cells, with a bit for each occupied cell.
    blocks: FxHashMap<[i64; 2], u64>,
}

impl Census {
    /// Counts `points`.
    pub fn of(points: &Points, measures_density: bool) -> Self {
        let mut census = Self { points: points.len() as u64, ..Self::default() };
        if measures_density {
            census.mark(points.x.iter().zip(&points.y).map(|(&x, &y)| [floor(x), floor(y)]));
            census.keep_small();
        }
        census
    }

    /// Takes in the census of other points.
    pub fn add(&mut self, mut other: Self) {
        self.points += other.points;
        let doublings = self.doublings.max(other.doublings);
        self.coarsen_to(doublings);
        other.coarsen_to(doublings);
        other.blocks.into_iter().for_each(|(block, bits)| *self.blocks.entry(block).or_default() |= bits);
        self.keep_small();
    }

    /// The statistics of all the points.
    pub fn survey(mut self) -> Survey {
        while self.points < POINTS_PER_CELL * self.cells()
            && self.cells() > 1
            && self.doublings < MAX_DOUBLINGS
        {
            self.coarsen_to(self.doublings + 1);
        }
        let side = (1_u64 << self.doublings) as f64;
        let area = self.cells() as f64 * side * side;
        let density = if area > 0.0 { self.points as f64 / area } else { 0.0 };
        Survey { points: self.points, density }
    }

    fn cells(&self) -> u64 {
        self.blocks.values().map(|bits| u64::from(bits.count_ones())).sum()
    }

    fn mark(&mut self, cells: impl Iterator<Item = [i64; 2]>) {
        let (mut latest, mut bits) = ([0; 2], 0);
        let mut store = |block, bits| {
            if bits != 0 {
                *self.blocks.entry(block).or_default() |= bits;
            }
        };
        for [column, row] in cells {
            if latest != [column >> 3, row >> 3] {
                store(latest, bits);
                (latest, bits) = ([column >> 3, row >> 3], 0);
            }
            bits |= 1_u64 << ((row & 7) << 3 | column & 7);
        }
        store(latest, bits);
    }

    fn keep_small(&mut self) {
        while self.blocks.len() > MAX_BLOCKS {
            self.coarsen_to(self.doublings + 1);
        }
    }

    fn coarsen_to(&mut self, doublings: u32) {
        let shift = doublings - std::mem::replace(&mut self.doublings, doublings);
        if shift > 0 {
            let blocks = std::mem::take(&mut self.blocks);
            self.mark(blocks.into_iter().flat_map(|([column, row], bits)| {
                let set = std::iter::successors(Some(bits), |&bits| {
                    Some(bits & (bits - 1)).filter(|&rest| rest != 0)
                });
                set.map(|bits| i64::from(bits.trailing_zeros()))
                    .map(move |bit| [(column << 3 | bit & 7) >> shift, (row << 3 | bit >> 3) >> shift])
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(positions: &[[f64; 2]], piece: usize) -> Survey {
        let mut all = Census::default();
        for some in positions.chunks(piece) {
            let (x, y) = some.iter().map(|&[x, y]| (x, y)).unzip();
            all.add(Census::of(&Points { x, y, ..Points::default() }, true));
        }
        all.survey()
    }

    #[test]
    fn density_ignores_order_pieces_and_a_stray_point() {
        let mut random = fastrand::Rng::with_seed(1);
        for side in [50.0, 500.0, 50_000.0] {
            let mut positions: Vec<_> =
                (0..40_000).map(|_| [random.f64() * side, -random.f64() * side]).collect();
            positions.push([1e6, 1e6]);
            let whole = survey(&positions, usize::MAX);
            assert!((whole.density * side * side / 40_000.0 - 1.0).abs() < 0.1, "{whole:?}");
            positions.sort_by(|a, b| a[0].total_cmp(&b[0]));
            assert_eq!(survey(&positions, 3000), whole);
        }
    }
}
