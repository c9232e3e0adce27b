//! The `decimate` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
    steps::Verdict,
    thinning::Thinning,
};

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Keeps the first point that reaches it and every nth after that, across all sources. It reads the sources twice,
/// unless they are LAS or LAZ and no other hook or region comes first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["step"]))]
pub struct DecimateArgs {
    /// One point in this many stays.
    pub step: u32,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

struct Decimate(u32, Verdict);

impl Hook for DecimateArgs {
    const NAMES: &'static [&'static str] = &["decimate"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.step == 0 {
            fail!(InvalidArgument, "it needs `step`, a whole number from 1");
        }
        chain.push::<Self>(Decimate(self.step, self.filter.verdict()?))
    }
}

impl Map for Decimate {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let thinning = Thinning::Every(self.0.into());
            planner.pipelines.iter_mut().for_each(|pipeline| pipeline.thin(thinning, &self.1));
            Ok(())
        })
    }
}
