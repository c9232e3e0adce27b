//! Removing the returns from a water's surface.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Increment, Result};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::{Portable, decode, encode},
    spacing::Spacing,
    step::{Effects, Reach, StepContext},
    steps::{Always, Test, Verdict},
    survey::{Findings, Survey},
    tally::Tally,
};
use swathe_job::summary::LeftOut;
use swathe_points::water::{SeedFinder, WaterRules};

use crate::{
    barrier::Barrier,
    fields::{field, is_marked, number},
    frame::in_unit_of,
    mask::{InMask, Placed},
};

pub struct RemoveWater {
    pub barrier: Barrier,
    pub increments: [Increment; 2],
    /// All but the size of the cells, which depends on the CRS.
    pub rules: WaterRules,
    pub skip_entry: Option<String>,
    pub hard_clip_below: Option<f64>,
    pub verdict: Verdict,
}

/// Passes the points that are not water.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dry {
    land: InMask,
    /// Whether the mask's area holds all the land, so that all beyond it is water.
    has_all_land: bool,
    /// `None` if every point off the land is water.
    rules: Option<WaterRules>,
    has_depths: bool,
}

/// The survey of the water's levels.
#[derive(Serialize, Deserialize)]
pub struct FindSeeds(Dry, WaterRules);

struct Levels(SeedFinder);

impl Map for RemoveWater {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            planner.share_height_unit_with_hook();
            let masks = self.barrier.masks(self.increments, planner, files).await?;
            let has_all_land = planner.region.is_none() && matches!(self.barrier, Barrier::Polygons(_));
            for (pipeline, mask) in planner.pipelines.iter_mut().zip(masks) {
                let source = pipeline.source;
                if is_marked(source, self.skip_entry.as_deref()) {
                    pipeline.filter_after(None, Always(true), &Verdict::default());
                    continue;
                }
                let region = planner.region.unwrap_or(&mask.area);
                let increments = in_unit_of(self.increments, region.crs.as_ref());
                let size = Spacing::new(increments, mask.area.crs.as_ref(), pipeline, Some(region))?.size;
                let weight = field(source, "weight").and_then(number).unwrap_or(source.weight());
                let is_clipped = self.hard_clip_below.is_some_and(|least| weight < least);
                let rules = (!is_clipped).then_some(WaterRules { size, ..self.rules });
                let dry = Dry {
                    land: mask.test_for(pipeline),
                    has_all_land,
                    rules,
                    has_depths: pipeline.has_depths,
                };
                let survey =
                    rules.map(|rules| Portable::<dyn Survey>::new(Arc::new(FindSeeds(dry.clone(), rules))));
                pipeline.filter_after(survey, dry, &self.verdict);
            }
            Ok(())
        })
    }
}

impl Dry {
    /// The points' positions on the mask, and which of them are known to be off the land.
    fn off_land(&self, chunk: &mut Chunk, tally: &mut Tally) -> Result<([Vec<f64>; 2], Vec<bool>)> {
        let Placed { positions: [x, y], mut marks, within } = self.land.place(chunk, tally)?;
        marks.iter_mut().for_each(|mark| *mark = !*mark);
        for (at, is_within) in within.into_iter().enumerate() {
            marks[at] &= is_within || self.has_all_land && (x[at] + y[at]).is_finite();
        }
        Ok(([x, y], marks))
    }

    fn heights(&self, chunk: &mut Chunk) -> Result<Vec<f64>> {
        let up = if self.has_depths { -1.0 } else { 1.0 };
        Ok(chunk.floats(["z"])?[0].iter().map(|z| up * z).collect())
    }
}

impl Survey for FindSeeds {
    fn measure(&self, chunk: &mut Chunk) -> Result<Vec<u8>> {
        let Self(dry, rules) = self;
        let ([x, y], marks) = dry.off_land(chunk, &mut Tally::default())?;
        encode(&rules.gather([&x, &y, &dry.heights(chunk)?], &marks))
    }

    fn findings(&self, memory: u64) -> Box<dyn Findings> {
        Box::new(Levels(SeedFinder::new(self.1, memory)))
    }
}

impl Findings for Levels {
    fn add(&mut self, measured: &[u8]) -> Result<()> {
        decode(measured).map(|gathered| self.0.add(gathered))
    }

    fn end_pass(&mut self) -> Result<Option<Vec<u8>>> {
        self.0.end_pass().map(|seeds| encode(&seeds)).transpose()
    }
}

impl Test for Dry {
    fn effects(&self) -> Effects {
        let reason = "`water_surface_filter` cannot be split by tile, since it surveys each whole file";
        let own = self.land.effects();
        if self.rules.is_some() { Effects { reach: Reach::Unbounded(reason.into()), ..own } } else { own }
    }

    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>> {
        let ([x, y], mut marks) = self.off_land(chunk, context.tally)?;
        if let Some(rules) = self.rules.filter(|_| marks.contains(&true)) {
            rules.narrow(&decode(context.prepared)?, [&x, &y, &self.heights(chunk)?], &mut marks);
        }
        Ok(marks.into_iter().map(|is_water| !is_water).collect())
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.out_of_range
    }
}
