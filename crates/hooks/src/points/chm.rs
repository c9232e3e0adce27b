//! The `chm` hook.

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

/// Writes a pit-free model of the canopy's height above the ground. The ground is found if no point is labelled so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["output"]))]
pub struct ChmArgs {
    #[serde(flatten)]
    pub model: ModelOptions,
    /// The widest gap between points to bridge, in metres. Default: 10, or 10 cells if that is more.
    pub max_edge: Option<f64>,
    /// The widest pit in a crown to close, in metres, or 0 to close none. Default: 1.5, or 3 cells if that is more.
    pub pit: Option<f64>,
}

impl Hook for ChmArgs {
    const NAMES: &'static [&'static str] = &["chm"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let Self { model, max_edge, pit } = self;
        let closes_pits = pit != Some(0.0);
        check_length("max_edge", max_edge)?;
        check_length("pit", pit.filter(|_| closes_pits))?;
        chain.push::<Self>(model.preparation(true)?)?;
        let tiled = interpolating(move |scale| {
            // The method's own heights, carried on past the tallest trees.
            let metres = [2].into_iter().chain((5..=120).step_by(5)).filter(|_| closes_pits);
            Surface::Canopy(Canopy {
                limits: scale.top_limits(max_edge),
                layers: metres.map(|metres| scale.height(f64::from(metres))).collect(),
                layer_edge: scale.length(pit, 1.5, 3.0),
            })
        });
        model.end(chain, ClassFilter::without_noise(), tiled)
    }
}
