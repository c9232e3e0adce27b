//! The `diff-z` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_engine::{portable::WorkerType, step::Step, worker_type};
use swathe_filters::{
    reference::Request,
    residual::{Subtract, SubtractReference},
};

use crate::chain::{Chain, Hook};

/// Takes from each point's z the cell of a raster that it is in, which gives heights above a DEM.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["raster"]))]
pub struct DiffZArgs {
    /// The raster. A point that it does not cover is removed.
    #[schemars(extend("x-role" = "file"))]
    pub raster: String,
}

impl Hook for DiffZArgs {
    const NAMES: &'static [&'static str] = &["diff-z", "diff_z"];
    const WORKER_TYPES: &[WorkerType] = &[worker_type!(Subtract as dyn Step)];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        chain.push::<Self>(SubtractReference(Request::of_raster(&self.raster)?))
    }
}
