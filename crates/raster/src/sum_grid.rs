//! The driver's share of gridding: partial sums in, a raster out.

use std::collections::BTreeMap;

use swathe_core::{Result, Window, fail};

use crate::{
    Partial, Raster, Statistic,
    statistic::RANK,
    tiles::{SIDE, Tiles},
};

/// No lattice has cells so far out.
const MAX_POSITION: u64 = 1 << 43;

/// Every cell's sums so far.
#[derive(Debug)]
pub struct SumGrid {
    statistic: Statistic,
    sums: Tiles<f64>,
    budget: u64,
}

impl SumGrid {
    /// An empty grid that may grow to `budget` bytes.
    pub fn new(statistic: Statistic, budget: u64) -> Self {
        Self { statistic, sums: Tiles::new(statistic.width(), 0.0), budget }
    }

    /// An empty grid with what is left of this one's budget.
    #[must_use]
    pub fn scratch(&self) -> Self {
        Self::new(self.statistic, self.budget.saturating_sub(self.sums.bytes()))
    }

    /// Adds a worker's sums. Floating-point addition depends on order, so callers keep input order.
    pub fn merge(&mut self, partial: &Partial) -> Result<()> {
        for (place, sums) in partial.cells() {
            self.statistic.merge(self.sums.cell_mut(place), sums);
            self.check_budget()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_budget(&self) -> Result<()> {
        if self.sums.bytes() > self.budget {
            fail!(
                TooLarge,
                "the grid needs more memory than the limit allows; use a coarser increment or a smaller \
                 region, or raise `memory`"
            );
        }
        Ok(())
    }

    /// Each tile of 32 by 32 cells as it is stored, little-endian: the column and row of its corner as `i64`, a bit
    /// for each cell, and the sums of the cells whose bit is set.
    pub fn stored(&self) -> impl Iterator<Item = Vec<u8>> {
        self.sums.iter().map(|(corner, values)| {
            let mut bytes = corner.map(i64::to_le_bytes).concat();
            let marks = bytes.len();
            bytes.resize(marks + SIDE * SIDE / 8, 0);
            for (cell, sums) in values.chunks_exact(self.statistic.width()).enumerate() {
                if sums[0] != 0.0 {
                    bytes[marks + cell / 8] |= 1 << (cell % 8);
                    bytes.extend(sums.iter().flat_map(|sum| sum.to_le_bytes()));
                }
            }
            bytes
        })
    }

    /// Takes back whole tiles of a stack that was [`stored`](Self::stored), giving each cell its new rank.
    pub fn restore(&mut self, mut bytes: &[u8], rerank: &dyn Fn(u32) -> Option<u32>) -> Result<()> {
        while !bytes.is_empty() {
            let Some(()) = self.restore_tile(&mut bytes, rerank) else {
                fail!(Damaged, "a tile of its sums makes no sense")
            };
            self.check_budget()?;
        }
        Ok(())
    }

    fn restore_tile(&mut self, bytes: &mut &[u8], rerank: &dyn Fn(u32) -> Option<u32>) -> Option<()> {
        let words = bytes.split_off(..16)?.as_chunks().0;
        let corner = [0, 1].map(|axis| i64::from_le_bytes(words[axis]));
        let is_corner = corner.iter().all(|at| at % SIDE as i64 == 0 && at.unsigned_abs() < MAX_POSITION);
        let marks = bytes.split_off(..SIDE * SIDE / 8).filter(|_| is_corner)?;
        for cell in (0..SIDE * SIDE).filter(|cell| marks[cell / 8] >> (cell % 8) & 1 == 1) {
            let words = bytes.split_off(..8 * (RANK + 1))?.as_chunks().0;
            let mut sums: [f64; RANK + 1] = std::array::from_fn(|sum| f64::from_le_bytes(words[sum]));
            sums[RANK] = rerank(sums[RANK] as u32)?.into();
            let place = [corner[0] + (cell % SIDE) as i64, corner[1] + (cell / SIDE) as i64];
            self.sums.cell_mut(place).copy_from_slice(&sums);
        }
        Some(())
    }

    /// Adds all of a [`scratch`](Self::scratch) grid.
    pub fn absorb(&mut self, other: Self) {
        other.sums.drain(|place, sums| {
            if sums[0] != 0.0 {
                self.statistic.merge(self.sums.cell_mut(place), sums);
            }
        });
    }

    /// The bands over `window`. Cells just past its east or south edge join their neighbours inside,
    /// which is how points exactly on those edges land in a grid that has no region.
    pub fn finish(self, window: Window) -> Raster {
        let statistic = self.statistic;
        let mut raster = Raster::new(window.size, statistic.bands().len());
        let last = window.size.map(|cells| i64::from(cells) - 1);
        let mut rim: BTreeMap<[i64; 2], Vec<f64>> = BTreeMap::new();
        self.sums.drain(|place, sums| {
            let [col, row] = [0, 1].map(|axis| place[axis] - window.first[axis]);
            if sums[0] == 0.0 {
            } else if col < last[0] && row < last[1] {
                raster.set([col, row], &statistic.finish(sums));
            } else {
                let inside = rim.entry([col.min(last[0]), row.min(last[1])]);
                statistic.merge(inside.or_insert_with(|| vec![0.0; sums.len()]), sums);
            }
        });
        rim.into_iter().for_each(|(place, sums)| raster.set(place, &statistic.finish(&sums)));
        raster
    }
}
