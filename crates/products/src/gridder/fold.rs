//! The driver's side of gridding: adding up the sums of each piece.

use futures::future::LocalBoxFuture;
use swathe_core::{Extent, Host, Lattice, Result, Window, out_of_line};
use swathe_engine::{sink::Fold, tally::Tally};
use swathe_raster::Partial;

use super::bin::Bin;
use crate::{grid_definition::GridDefinition, meridian, sums::Sums};

pub struct GridFold<'a, H: Host> {
    pub sums: Sums<'a, H>,
    /// The extent so far, if there is no region. It lets a grid fail as soon as it outgrows the
    /// size limit.
    pub growing: Option<Growing>,
}

#[derive(Clone, Copy)]
pub struct Growing {
    pub lattice: Lattice,
    pub extent: Extent,
    /// The grid's period, if gridding should stop and restart when the points turn out to straddle
    /// the antimeridian.
    pub trial_period: Option<f64>,
}

impl<H: Host> Fold for GridFold<'_, H> {
    type Sink = Bin;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, partial: Option<Partial>, tally: &Tally) -> Result<()> {
        if let Some(Growing { lattice, extent, trial_period }) =
            self.growing.as_mut().filter(|_| !tally.grid_extent.is_empty())
        {
            *extent = extent.union(&tally.grid_extent);
            if let Some(period) = trial_period {
                meridian::check_narrow(extent, *period)?;
            }
            lattice.covering(extent)?;
        }
        match partial {
            Some(partial) => self.sums.add(&partial).await,
            None => Ok(()),
        }
    }

    fn scratch(&self) -> Self {
        Self { sums: self.sums.blank(), growing: self.growing }
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.growing = scratch.growing;
        out_of_line(self.sums.absorb(scratch.sums)).await
    }
}

/// Sees the cells that each source of a grid touches.
pub trait CellWatcher {
    fn turn_to(&self, source: usize);
    fn add<'a>(&'a self, partial: &'a Partial) -> LocalBoxFuture<'a, Result<()>>;
    /// Tells it the grid's cells, once every source is read.
    fn finish(&self, definition: &GridDefinition, window: Window);
}

/// A grid's fold if it has an output, and anything that watches it. A watcher also sees sources that later fail.
pub struct Watched<'a, 'w, H: Host> {
    pub fold: Option<GridFold<'a, H>>,
    pub watcher: Option<&'w dyn CellWatcher>,
}

impl<H: Host> Fold for Watched<'_, '_, H> {
    type Sink = Bin;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, partial: Option<Partial>, tally: &Tally) -> Result<()> {
        if let Some((watcher, partial)) = self.watcher.zip(partial.as_ref()) {
            watcher.add(partial).await?;
        }
        self.fold.add(partial, tally).await
    }

    fn turn_to(&mut self, source: usize) {
        self.watcher.iter().for_each(|watcher| watcher.turn_to(source));
    }

    fn scratch(&self) -> Self {
        Self { fold: self.fold.scratch(), watcher: self.watcher }
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.fold.absorb(scratch.fold).await
    }
}
