//! The `hillshade` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Gradients, Hillshade, Patch};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, check_within},
};

/// Shades the DEM that the run made last, or else each raster entry. Writes a GeoTIFF, or a PNG if `output` ends in `.png`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HillshadeArgs {
    #[serde(flatten)]
    pub light: Light,
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Light {
    /// Where the light comes from, in degrees clockwise from north. Default: 315.
    pub azimuth: Option<f64>,
    /// The light's angle above the horizon, in degrees. Default: 45.
    pub altitude: Option<f64>,
    /// Exaggerates heights. Their unit, and cells in degrees, are allowed for without it. Default: 1.
    pub z_factor: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Shade(Hillshade);

impl Light {
    pub fn check(&self) -> Result<()> {
        check_within("azimuth", self.azimuth, -360.0..=360.0)?;
        check_within("altitude", self.altitude, 0.0..=90.0)?;
        check_within("z_factor", self.z_factor, -1e6..=1e6)
    }

    pub fn on(&self, dem: &Dem) -> Result<Hillshade> {
        Ok(Hillshade {
            azimuth: self.azimuth.unwrap_or(315.0),
            altitude: self.altitude.unwrap_or(45.0),
            gradients: dem.gradients(self.z_factor)?,
        })
    }
}

impl RasterHook for HillshadeArgs {
    const NAMES: &'static [&'static str] = &["hillshade"];
    const OUTPUT: OutputKind =
        OutputKind { suffix: "_hillshade", endings: &["tif", "tiff", "png"], is_dem: false };
    type Operation = Shade;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.light.check().map(|()| Inputs::default())
    }

    fn plan(&self, dem: &Dem) -> Result<Shade> {
        self.light.on(dem).map(Shade)
    }
}

impl RasterOperation for Shade {
    fn halo(&self) -> Halo {
        Halo::Cells(Gradients::HALO)
    }

    fn produces(&self) -> Products {
        Layer::Shades { name: "hillshade" }.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(self.0.shade(&patch).into())
    }
}
