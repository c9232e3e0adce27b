//! The `raster_limits` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Patch, empty_beyond};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing, limits},
};

/// Empties the cells that are too low or too high, in the DEM that the run made last or else in each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterLimitsArgs {
    /// The least height that is kept.
    pub min_z: Option<f32>,
    /// The greatest height that is kept.
    pub max_z: Option<f32>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Serialize, Deserialize)]
pub struct KeepBetween([f32; 2]);

impl RasterLimitsArgs {
    fn limits(&self) -> Result<[f32; 2]> {
        limits(("min_z", self.min_z), ("max_z", self.max_z))
    }
}

impl RasterHook for RasterLimitsArgs {
    const NAMES: &'static [&'static str] = &["raster_limits", "raster-limits"];
    const OUTPUT: OutputKind = OutputKind::dem("_processed");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = KeepBetween;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.limits().map(|_| Inputs::default())
    }

    fn plan(&self, _: &Dem) -> Result<KeepBetween> {
        self.limits().map(KeepBetween)
    }
}

impl RasterOperation for KeepBetween {
    fn halo(&self) -> Halo {
        Halo::Cells(0)
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(empty_beyond(patch.core_cells(), patch.core_cells(), self.0).into())
    }
}
