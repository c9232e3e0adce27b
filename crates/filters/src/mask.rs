//! Telling which points are in the cells of a mask.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_engine::{
    pipeline::Pipeline,
    placement::Placement,
    step::{Effects, StepContext},
    steps::Test,
    tally::Tally,
};
use swathe_job::summary::LeftOut;
use swathe_raster::mask::CellMask;
use swathe_sources::region::Area;

/// Some of the cells of an area.
pub struct Mask {
    pub area: Area,
    pub cells: Arc<CellMask>,
}

/// Passes the points that are in a mask's cells.
#[derive(Clone, Serialize, Deserialize)]
pub struct InMask {
    placement: Placement,
    #[serde(serialize_with = "swathe_engine::bulky::serialize")]
    cells: Arc<CellMask>,
}

/// Where points fall on a mask.
pub struct Placed {
    /// Their x and y in the mask's CRS.
    pub positions: [Vec<f64>; 2],
    /// Those that are in the mask's cells.
    pub marks: Vec<bool>,
    /// Those that are in the mask's area. Empty if all are.
    pub within: Vec<bool>,
}

impl Mask {
    pub fn test_for(&self, pipeline: &Pipeline) -> InMask {
        InMask { placement: pipeline.placement_in(&self.area), cells: self.cells.clone() }
    }
}

impl InMask {
    pub fn place(&self, chunk: &mut Chunk, tally: &mut Tally) -> Result<Placed> {
        let [mut x, mut y] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
        let within = self.placement.test([&mut x, &mut y], tally)?.unwrap_or_default();
        let mut marks = self.cells.holds([&x, &y]);
        marks.iter_mut().zip(&within).for_each(|(mark, within)| *mark &= within);
        Ok(Placed { positions: [x, y], marks, within })
    }
}

impl Test for InMask {
    fn effects(&self) -> Effects {
        Effects { reach: self.placement.reach(), ..Effects::per_point(&[], &[]) }
    }

    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>> {
        Ok(self.place(chunk, context.tally)?.marks)
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.cropped
    }
}
