//! Steps that move or check x and y.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Remedy, Result, deferred_in_unit};

use super::{columns::map_column, shift::place_by_grids};
use crate::{
    placement::{Placement, check_latitudes, keeps_numbers},
    step::{Change, Effects, Step, StepContext},
};

/// Reprojects the points, and removes any that are outside the placement's region or grid.
#[derive(Serialize, Deserialize)]
pub struct Move(pub Placement);

/// Removes the points outside a region, and leaves the others' coordinates alone.
#[derive(Serialize, Deserialize)]
pub struct Clip(pub Placement);

/// Brings x to within half a period of the middle, on a map that repeats.
#[derive(Serialize, Deserialize)]
pub struct Wrap {
    pub middle: f64,
    pub period: f64,
}

/// Refuses a piece that was read with a y beyond the poles.
#[derive(Serialize, Deserialize)]
pub struct CheckLatitudes {
    /// The setting that would swap the source's x and y.
    pub swap: Option<Remedy>,
}

impl Step for Move {
    fn effects(&self) -> Effects {
        let moved = [("x", Change::Recomputed), ("y", Change::Recomputed)];
        let is_moved =
            self.0.reprojection.as_ref().is_some_and(|[from, to]| !keeps_numbers(Some(from), Some(to)));
        Effects { reach: self.0.reach(), ..Effects::per_point(&[], if is_moved { &moved } else { &[] }) }
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let keep = match context.prepared {
            [] => self.0.apply(chunk.floats(["x", "y"])?, context.tally)?,
            _ => deferred_in_unit(|| place_by_grids(&self.0, chunk, context))?,
        };
        context.tally.left_out.outside_region += keep.map_or(0, |keep| chunk.retain(&keep));
        Ok(())
    }
}

impl Step for Clip {
    fn effects(&self) -> Effects {
        Effects { reach: self.0.reach(), ..Effects::per_point(&[], &[]) }
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let [mut x, mut y] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
        let keep = self.0.test([&mut x, &mut y], context.tally)?;
        context.tally.left_out.outside_region += keep.map_or(0, |keep| chunk.retain(&keep));
        Ok(())
    }
}

impl Step for Wrap {
    fn effects(&self) -> Effects {
        Effects::per_point(&[], &[("x", Change::Recomputed)])
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        let Self { middle, period } = self;
        map_column(chunk, "x", |x| x - period * ((x - middle) / period + 0.5).floor());
        Ok(())
    }
}

impl Step for CheckLatitudes {
    fn effects(&self) -> Effects {
        Effects::per_point(&[], &[])
    }

    fn apply(&self, _: &mut Chunk, context: &mut StepContext) -> Result<()> {
        check_latitudes(&context.tally.source_extent, self.swap.as_ref())
    }
}
