//! The `dtm` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_engine::{
    heights::{GROUND_CLASS, TERRAIN_CLASSES},
    portable::WorkerType,
    steps::ClassFilter,
};
use swathe_job::options::Classes;
use swathe_points::surface::{Surface, TinLimits};

use super::{
    interpolating::{check_length, interpolating},
    model::ModelOptions,
};
use crate::chain::{Chain, Hook};

/// Writes a terrain model: a TIN of the ground and water (classes 2 and 9). The ground is found if no point is
/// labelled so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["output"]))]
pub struct DtmArgs {
    #[serde(flatten)]
    pub model: ModelOptions,
    /// The widest gap in the ground to bridge, in metres. Default: 100, or 5 cells if that is more.
    pub max_edge: Option<f64>,
}

impl Hook for DtmArgs {
    const NAMES: &'static [&'static str] = &["dtm"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let Self { model, max_edge } = self;
        check_length("max_edge", max_edge)?;
        let uses_ground = match &model.common.classes {
            Classes::Unstated => true,
            Classes::Only(classes) => classes.contains(&GROUND_CLASS),
            Classes::All => false,
        };
        if uses_ground {
            chain.push::<Self>(model.preparation(false)?)?;
        }
        // The margin gives a height to every cell that holds a ground point, also at the survey's edge.
        let tiled = interpolating(move |scale| {
            Surface::Tin(TinLimits { max_edge: scale.tin_edge(max_edge), margin: scale.cell })
        });
        model.end(chain, ClassFilter::without_noise().within(&Classes::Only(TERRAIN_CLASSES.into())), tiled)
    }
}
