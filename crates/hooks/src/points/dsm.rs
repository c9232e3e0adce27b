//! The `dsm` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_engine::{portable::WorkerType, steps::ClassFilter};
use swathe_points::surface::{Canopy, Surface};

use super::{
    interpolating::{check_length, interpolating},
    model::ModelOptions,
};
use crate::chain::{Chain, Hook};

/// Writes a surface model: a TIN of the highest first return in each cell. Leaves out withheld points and noise.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["output"]))]
pub struct DsmArgs {
    #[serde(flatten)]
    pub model: ModelOptions,
    /// The widest gap between points to bridge, in metres. Default: 10, or 10 cells if that is more.
    pub max_edge: Option<f64>,
}

impl Hook for DsmArgs {
    const NAMES: &'static [&'static str] = &["dsm"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let Self { model, max_edge } = self;
        check_length("max_edge", max_edge)?;
        let tiled = interpolating(move |scale| {
            Surface::Top(Canopy { limits: scale.top_limits(max_edge), layers: Vec::new(), layer_edge: 0.0 })
        });
        model.end(chain, ClassFilter::without_noise(), tiled)
    }
}
