//! A worker's side of gridding: the sums of the cells that one piece touches.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Lattice, Result, Values, Window};
use swathe_engine::{
    sink::{Arrived, Destination, Sink},
    step::{Effects, Step, StepContext},
};
use swathe_raster::{Partial, Statistic, Weighting, bin};

#[derive(Serialize, Deserialize)]
pub struct Bin {
    pub lattice: Lattice,
    pub statistic: Statistic,
    pub weighting: Weighting,
    /// Whether the caller also gets each piece's cells.
    pub show_cells: bool,
}

/// Keeps the points in one task's cells, and makes the tally's extent theirs.
#[derive(Serialize, Deserialize)]
pub struct KeepCells {
    pub lattice: Lattice,
    pub cells: Window,
}

impl Sink for Bin {
    const KIND: &'static str = "bin";
    type Partial = Partial;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, Arrived { mut chunk, .. }: Arrived) -> Result<(Partial, Option<Chunk>)> {
        let own = ["w", "u"].map(|name| chunk.get(name).map(Values::to_f64));
        let [x, y, z] = chunk.floats(["x", "y", "z"])?;
        let partial = bin(
            &self.lattice,
            self.statistic,
            [x, y, z],
            &self.weighting,
            [own[0].as_deref(), own[1].as_deref()],
        )?;
        let shown = self.show_cells.then(|| partial.to_chunk(&self.lattice));
        Ok((partial, shown))
    }
}

impl Step for KeepCells {
    fn effects(&self) -> Effects {
        Effects::per_point(&[], &[])
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let [x, y] = chunk.floats(["x", "y"])?;
        let held: Vec<bool> =
            x.iter().zip(&*y).map(|(&x, &y)| self.lattice.holds(&self.cells, x, y)).collect();
        context.tally.left_out.outside_region += chunk.retain(&held);
        let [x, y] = chunk.floats(["x", "y"])?;
        context.tally.grid_extent = Extent::of(x, y);
        Ok(())
    }
}
