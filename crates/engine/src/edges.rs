//! The edges that the boxes of a region share. A point on a shared edge belongs to the box east or
//! south of it, as with a grid's cells. A box keeps the points on its other edges.

use swathe_sources::region::Area;

use crate::{
    planner::Planner,
    steps::{Verdict, Within},
};

impl Planner<'_> {
    /// Removes the points on edges that belong to neighbouring boxes.
    pub fn cede_edges(&mut self) {
        let Some(region) = self.region else { return };
        let verdict = Verdict { invert: true, ..Verdict::default() };
        for &edges in &self.options.region_cedes {
            let mut line: Area = region.clone();
            line.extent = edges.into();
            for pipeline in &mut self.pipelines {
                pipeline.filter(Within { placement: pipeline.placement_in(&line), clip: None }, &verdict);
            }
        }
    }
}
