//! The edges that the boxes of a region share. A point on one belongs to the box east or south of it, as it would to
//! a grid's cell, and every other edge keeps its points.

use swathe_sources::region::Area;

use crate::{
    planner::Planner,
    steps::{Verdict, Within},
};

impl Planner<'_> {
    /// Removes the points that other boxes take.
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
