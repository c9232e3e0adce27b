//! The `slope` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Gradients, Patch};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, check_within},
};

/// Writes how steep each cell is, for the DEM that the run made last or else for each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SlopeArgs {
    /// Gives the rise as a percentage of the run, in place of degrees.
    pub percent: bool,
    /// Exaggerates heights. Their unit, and cells in degrees, are allowed for without it. Default: 1.
    pub z_factor: Option<f64>,
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Serialize, Deserialize)]
pub struct Slope {
    gradients: Gradients,
    in_percent: bool,
}

impl RasterHook for SlopeArgs {
    const NAMES: &'static [&'static str] = &["slope"];
    const OUTPUT: OutputKind = OutputKind { suffix: "_slope", endings: &["tif", "tiff"], is_dem: false };
    type Operation = Slope;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        check_within("z_factor", self.z_factor, -1e6..=1e6).map(|()| Inputs::default())
    }

    fn plan(&self, dem: &Dem) -> Result<Slope> {
        Ok(Slope { gradients: dem.gradients(self.z_factor)?, in_percent: self.percent })
    }
}

impl RasterOperation for Slope {
    fn halo(&self) -> Halo {
        Halo::Cells(Gradients::HALO)
    }

    fn produces(&self) -> Products {
        let unit = if self.in_percent { "percent" } else { "degree" };
        Layer::Values { name: "slope", unit: Some(unit.to_owned()) }.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        let slope = |east: f32, north: f32| {
            let rise = (east * east + north * north).sqrt();
            if self.in_percent { 100.0 * rise } else { libm::atanf(rise).to_degrees() }
        };
        Ok(self.gradients.map(&patch, slope).into())
    }
}
