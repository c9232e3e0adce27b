//! The driver's share of gridding: partial sums in, a raster out.

use std::collections::BTreeMap;

use swathe_core::{Result, Window, fail};

use crate::{Partial, Raster, Statistic, tiles::Tiles};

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
            if self.sums.bytes() > self.budget {
                fail!(
                    TooLarge,
                    "the grid needs more memory than the limit allows; use a coarser increment or a smaller \
                     region, or raise `memory`"
                );
            }
        }
        Ok(())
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
