//! The `aspect` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Gradients, Patch};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook},
};

/// Writes the direction that each cell faces, in degrees clockwise from north, for the DEM that the run made last or else for each raster entry. Flat cells are empty.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AspectArgs {
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Serialize, Deserialize)]
pub struct Aspect(Gradients);

impl RasterHook for AspectArgs {
    const NAMES: &'static [&'static str] = &["aspect"];
    const OUTPUT: OutputKind = OutputKind { suffix: "_aspect", endings: &["tif", "tiff"], is_dem: false };
    type Operation = Aspect;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        Ok(Inputs::default())
    }

    fn plan(&self, dem: &Dem) -> Result<Aspect> {
        dem.check_cells_are_lengths(None)?;
        dem.gradients(Some(1.0)).map(Aspect)
    }
}

impl RasterOperation for Aspect {
    fn halo(&self) -> Halo {
        Halo::Cells(Gradients::HALO)
    }

    fn produces(&self) -> Products {
        Layer::Values { name: "aspect", unit: Some("degree".to_owned()) }.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        // A slope faces away from the direction in which it rises.
        let aspect = |east: f32, north: f32| match libm::atan2f(east, north).to_degrees() + 180.0 {
            _ if east == 0.0 && north == 0.0 => f32::NAN,
            360.0.. | ..0.0 => 0.0,
            degrees => degrees,
        };
        Ok(self.0.map(&patch, aspect).into())
    }
}
