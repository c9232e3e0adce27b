//! The `format_cog` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_formats::geotiff::Labels;

use super::{
    dem::Dem,
    hook::{Chunking, Inputs, OutputKind, OutputOptions, RasterHook, Replaces},
    raster_warp::KeepHeights,
};

/// Writes each raster entry as a Cloud Optimized GeoTIFF. A DEM that the run made is one already, and stays as it is.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FormatCogArgs {
    /// Powers of two. There is always an overview at each, until one tile holds the whole raster.
    #[schemars(extend("x-role" = "redundant"))]
    pub overviews: Option<Spelling>,
    /// How overviews are made. Only `average` is supported.
    #[schemars(extend("x-role" = "redundant"))]
    pub resampling: Option<String>,
    /// Lets a raster of several bands be written with only its first.
    pub strip_bands: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _chunking: Chunking,
}

impl RasterHook for FormatCogArgs {
    const NAMES: &'static [&'static str] = &["format_cog", "format-cog"];
    const OUTPUT: OutputKind = OutputKind::dem("_cog");
    const REPLACES: Replaces = Replaces::ItsDem;
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        let is_made = |factor: &String| {
            factor.parse::<u32>().is_ok_and(|factor| factor > 1 && factor.is_power_of_two())
        };
        if let Some(factor) = self.overviews.iter().flat_map(Spelling::items).find(|factor| !is_made(factor))
        {
            fail!(
                Unsupported,
                "`overviews` has `{factor}`, but overviews are made only at 2, 4, 8 and so on"
            );
        }
        if let Some(given) = self.resampling.as_ref().filter(|given| !given.eq_ignore_ascii_case("average")) {
            fail!(Unsupported, "`resampling` is `{given}`, but overviews are made only by `average`");
        }
        Ok(Inputs { labels: Some(Labels::default()), keeps_bands: !self.strip_bands, ..Inputs::default() })
    }

    fn plan(&self, _: &Dem) -> Result<KeepHeights> {
        Ok(KeepHeights)
    }
}
