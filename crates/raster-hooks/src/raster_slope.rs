//! The `raster_slope` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Gradients, Patch, empty_beyond};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing, limits},
};

/// Empties the cells that are too level or too steep, in the DEM that the run made last or else in each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterSlopeArgs {
    /// The least slope that is kept, as rise over run.
    pub min_val: Option<f32>,
    /// The greatest slope that is kept. 1 is 45 degrees.
    pub max_val: Option<f32>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Serialize, Deserialize)]
pub struct KeepSlopes {
    gradients: Gradients,
    limits: [f32; 2],
}

impl RasterSlopeArgs {
    fn limits(&self) -> Result<[f32; 2]> {
        limits(("min_val", self.min_val), ("max_val", self.max_val))
    }
}

impl RasterHook for RasterSlopeArgs {
    const NAMES: &'static [&'static str] = &["raster_slope", "raster-slope"];
    const OUTPUT: OutputKind = OutputKind::dem("_slope_filtered");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = KeepSlopes;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.limits().map(|_| Inputs::default())
    }

    fn plan(&self, dem: &Dem) -> Result<KeepSlopes> {
        dem.check_cells_are_lengths(None)?;
        Ok(KeepSlopes { gradients: dem.gradients(Some(1.0))?, limits: self.limits()? })
    }
}

impl RasterOperation for KeepSlopes {
    fn halo(&self) -> Halo {
        Halo::Cells(Gradients::HALO)
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        let slopes = self.gradients.map(&patch, |east, north| (east * east + north * north).sqrt());
        Ok(empty_beyond(patch.core_cells(), slopes.view(), self.limits).into())
    }
}
