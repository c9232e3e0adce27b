//! The `range-z` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
    steps::{InRange, Verdict},
};

use super::filtering::{FilterOptions, range};
use crate::chain::{Chain, Hook};

/// Keeps the points from one height to another, both included. Heights are in the first source's unit.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RangeZArgs {
    /// The least height.
    pub min_z: Option<f64>,
    /// The greatest height.
    pub max_z: Option<f64>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

pub struct RangeZ(pub [f64; 2], pub Verdict);

impl Hook for RangeZArgs {
    const NAMES: &'static [&'static str] = &["range-z", "range_z"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let range = range(["min_z", "max_z"], [self.min_z, self.max_z])?;
        chain.push::<Self>(RangeZ(range, self.filter.verdict()?))
    }
}

impl Map for RangeZ {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self(range, verdict) = self;
            planner.share_height_unit_with_hook();
            for pipeline in &mut planner.pipelines {
                let range = pipeline.rounding("z").widened(*range);
                pipeline.filter(InRange { column: "z".to_owned(), range }, verdict);
            }
            Ok(())
        })
    }
}
