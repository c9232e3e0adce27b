//! The `raster_crop` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling};

use super::{
    cut::{Cut, parse_region},
    dem::{Dem, geotransform_of},
    hook::{Chunking, Inputs, OutputKind, OutputOptions, RasterHook, Replaces},
    raster_warp::KeepHeights,
};

/// Trims the empty margins off the DEM that the run made last, or else off each raster entry. `output` may name a file that the run made, which is then replaced.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterCropArgs {
    /// A box to cut to first: west, east, south and north, and perhaps `@` and their CRS.
    pub region: Option<Spelling>,
    /// Lets a raster of several bands be written with only its first.
    pub strip_bands: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _chunking: Chunking,
}

impl RasterHook for RasterCropArgs {
    const NAMES: &'static [&'static str] = &["raster_crop", "raster-crop"];
    const OUTPUT: OutputKind = OutputKind::dem("_cropped");
    const MAY_PRECEDE_STREAM: bool = true;
    const REPLACES: Replaces = Replaces::WhatItNames;
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        let cut = Some(Cut::Crop(parse_region(self.region.as_ref())?));
        Ok(Inputs { cut, keeps_bands: !self.strip_bands, ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<KeepHeights> {
        if dem.region.is_some() {
            geotransform_of(dem.layout)?;
        }
        Ok(KeepHeights)
    }
}
