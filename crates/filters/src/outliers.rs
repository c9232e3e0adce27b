//! Removing the heights that are far from their file's mean.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::{Portable, decode, encode},
    step::{Effects, Reach, StepContext},
    steps::{Test, Verdict},
    survey::{Findings, Survey},
};
use swathe_job::summary::LeftOut;
use swathe_points::spread::Spread;

pub struct RemoveOutliers(pub NearMean, pub Verdict);

/// Passes the heights within this many standard deviations of the mean.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct NearMean(pub f64);

/// The survey of a file's heights.
#[derive(Serialize, Deserialize)]
pub struct MeasureSpread;

struct Total(Spread);

impl Map for RemoveOutliers {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        for pipeline in &mut planner.pipelines {
            pipeline.filter_after(Some(Portable::new(Arc::new(MeasureSpread))), self.0, &self.1);
        }
        Box::pin(async { Ok(()) })
    }
}

impl Survey for MeasureSpread {
    fn measure(&self, chunk: &mut Chunk) -> Result<Vec<u8>> {
        encode(&Spread::of(chunk.floats(["z"])?[0]))
    }

    fn findings(&self, _: u64) -> Box<dyn Findings> {
        Box::new(Total(Spread::default()))
    }
}

impl Findings for Total {
    fn add(&mut self, measured: &[u8]) -> Result<()> {
        decode(measured).map(|spread| self.0.add(spread))
    }

    fn end_pass(&mut self) -> Result<Option<Vec<u8>>> {
        encode(&self.0).map(Some)
    }
}

impl Test for NearMean {
    fn effects(&self) -> Effects {
        let reason = "`outlierz` cannot be split by tile, since it measures each whole file";
        Effects { reach: Reach::Unbounded(reason.into()), ..Effects::per_point(&[], &[]) }
    }

    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>> {
        Ok(decode::<Spread>(context.prepared)?.within(self.0, chunk.floats(["z"])?[0]))
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.out_of_range
    }
}
