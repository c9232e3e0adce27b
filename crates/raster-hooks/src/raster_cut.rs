//! The `raster_cut` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Remedy, Result, Spelling, fail};

use super::{
    cut::{Cut, parse_region},
    dem::{Dem, geotransform_of},
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing},
    raster_warp::KeepHeights,
};

/// Empties the cells whose centres are outside a box, in the DEM that the run made last or else in each raster entry. The raster keeps its size.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterCutArgs {
    /// West, east, south and north, and perhaps `@` and their CRS. Default: the run's region.
    pub region: Option<Spelling>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

impl RasterHook for RasterCutArgs {
    const NAMES: &'static [&'static str] = &["raster_cut", "raster-cut"];
    const OUTPUT: OutputKind = OutputKind::dem("_cut");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        Ok(Inputs { cut: Some(Cut::Empty(parse_region(self.region.as_ref())?)), ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<KeepHeights> {
        if dem.region.is_none() {
            fail!(InvalidArgument, [Remedy::region("give one")], "it has no region to cut to");
        }
        geotransform_of(dem.layout).map(|_| KeepHeights)
    }
}
