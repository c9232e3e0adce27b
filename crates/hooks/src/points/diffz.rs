//! The `diffz` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_engine::portable::WorkerType;
use swathe_filters::{
    reference::Request,
    residual::{CompareWithReference, Tolerance},
};
use swathe_raster::warp::Kernel;

use super::filtering::{FilterOptions, range};
use crate::chain::{Chain, Hook};

/// Keeps the points whose z, less the cell of a raster that they are in, is within a range.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["raster"]))]
pub struct DiffZFilterArgs {
    /// The raster. A point that it does not cover is removed.
    #[schemars(extend("x-role" = "file"))]
    pub raster: String,
    /// The least difference.
    pub min_diff: Option<f64>,
    /// The greatest difference.
    pub max_diff: Option<f64>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

impl Hook for DiffZFilterArgs {
    const NAMES: &'static [&'static str] = &["diffz"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        chain.push::<Self>(CompareWithReference {
            request: Request::of_raster(&self.raster)?,
            kernel: Kernel::Nearest,
            tolerance: Tolerance::Range(range(["min_diff", "max_diff"], [self.min_diff, self.max_diff])?),
            verdict: self.filter.verdict()?,
            caution: None,
        })
    }
}
