//! The `raster_warp` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_products::dem::{
    operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results},
    warp::WarpSettings,
};
use swathe_raster::{Patch, warp::Kernel};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook},
};

/// Reprojects or resamples the DEM that the run made last, or else each raster entry, and cuts it to the region.
/// Ahead of the stream hooks, it gives them the new rasters to read.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterWarpArgs {
    /// The new CRS. A vertical part moves the heights too. Default: EPSG:4326 for an angular `res` on a projected
    /// raster, else the raster's.
    #[schemars(extend("x-role" = "crs"))]
    pub dst_crs: Option<Spelling>,
    /// Another name for `dst_crs`.
    #[schemars(extend("x-role" = "redundant"))]
    pub dst_srs: Option<Spelling>,
    /// The new cell size, or an x/y pair: `10`, `30metre`, `1s`. Default: about the raster's own.
    pub res: Option<Spelling>,
    /// How a new cell is made from the old ones. Default: `bilinear`.
    pub resampling: Option<Resampling>,
    #[serde(flatten)]
    pub output: OutputOptions,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
#[allow(missing_docs, reason = "each variant is named for its method")]
pub enum Resampling {
    #[serde(alias = "near")]
    Nearest,
    Bilinear,
    Cubic,
    Average,
}

/// The patches are cut from the warped DEM, so nothing is left to do to them.
#[derive(Serialize, Deserialize)]
pub struct KeepHeights;

impl RasterHook for RasterWarpArgs {
    const NAMES: &'static [&'static str] = &["raster_warp", "raster-warp"];
    const OUTPUT: OutputKind = OutputKind::dem("_warped");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        if self.dst_crs.is_some() && self.dst_srs.is_some() {
            fail!(InvalidArgument, "`dst_crs` and `dst_srs` are one argument; give it once");
        }
        let crs = self.dst_crs.as_ref().or(self.dst_srs.as_ref()).map(|crs| Crs::parse(&crs.to_string()));
        let increments = self.res.as_ref().map(|res| Increment::parse_pair(&res.to_string()));
        if crs.is_none() && increments.is_none() {
            fail!(InvalidArgument, "it needs `dst_crs`, the new CRS, or `res`, the new cell size");
        }
        let kernel = match self.resampling.unwrap_or(Resampling::Bilinear) {
            Resampling::Nearest => Kernel::Nearest,
            Resampling::Bilinear => Kernel::Bilinear,
            Resampling::Cubic => Kernel::Cubic,
            Resampling::Average => Kernel::Average,
        };
        let warp = WarpSettings { crs: crs.transpose()?, increments: increments.transpose()?, kernel };
        Ok(Inputs { warp: Some(warp), ..Inputs::default() })
    }

    fn plan(&self, _: &Dem) -> Result<KeepHeights> {
        Ok(KeepHeights)
    }
}

impl RasterOperation for KeepHeights {
    fn halo(&self) -> Halo {
        Halo::Cells(0)
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(patch.into_core().into())
    }
}
