//! Runs whose output is one tile of a survey, and which borrow a halo of points from the other tiles.

use swathe_core::{Extent, Host, Result};
use swathe_job::observer::Observer;
use swathe_sources::region::Area;

use crate::{limits::footprint, pipeline::Pipeline, planner::Planner, run::Neighbours, steps::Clip};

impl<'a> Planner<'a> {
    /// How many of the sources, from the first, have points in the output.
    pub fn own_sources(&self) -> usize {
        self.neighbours.as_ref().map_or(self.sources.len(), |neighbours| neighbours.own_sources)
    }

    /// Keeps only the neighbours' points that affect results within `wanted`. No early pass may have run.
    pub fn limit_neighbours(&mut self, wanted: Area) {
        let (own, Some(halo)) = (self.own_sources(), self.with_halos(wanted)) else { return };
        for pipeline in &mut self.pipelines[own..] {
            let source = pipeline.source;
            if let Some(mut part) = footprint(source, &halo) {
                let claimed = source.claimed_extent().unwrap_or(Extent::EMPTY);
                part.retain(|extent| extent.meets(&claimed));
                source.part.get_or_init(|| part);
            }
            pipeline.push_first(Clip(Pipeline::new(source).placement_in(&halo)));
        }
    }

    /// If the run has neighbours, makes the early passes with them, and then leaves them out.
    pub async fn finish_with_neighbours<H: Host>(
        &mut self,
        host: &'a H,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        let Some(Neighbours { own_sources, own, .. }) = self.neighbours.clone() else { return Ok(()) };
        self.limit_neighbours(own);
        self.run_early_passes(host, observer).await?;
        (self.sources, self.neighbours) = (&self.sources[..own_sources], None);
        self.pipelines.truncate(own_sources);
        self.early_passes.clear();
        Ok(())
    }
}
