//! The `raster_sieve` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Patch, Sieve};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing, check_within},
};

/// The halo of each patch is twice as wide as `size`.
const MAX_CELLS: u32 = 500;

/// Merges small areas of one whole number into their surroundings, in the DEM that the run made last or else in each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterSieveArgs {
    /// An area with fewer cells than this is merged. Default: 100.
    pub size: Option<u32>,
    /// 4 if cells touch only by their sides, or 8 if by their corners too. Default: 8.
    pub connectivity: Option<u32>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Serialize, Deserialize)]
pub struct MergeSmall(Sieve);

impl RasterHook for RasterSieveArgs {
    const NAMES: &'static [&'static str] = &["raster_sieve", "raster-sieve"];
    const OUTPUT: OutputKind = OutputKind::dem("_sieve");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = MergeSmall;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        if let Some(given) = self.connectivity.filter(|given| ![4, 8].contains(given)) {
            fail!(InvalidArgument, "`connectivity` is {given}, but must be 4 or 8");
        }
        check_within("size", self.size, 1..=MAX_CELLS).map(|()| Inputs::default())
    }

    fn plan(&self, _: &Dem) -> Result<MergeSmall> {
        Ok(MergeSmall(Sieve {
            least_cells: self.size.unwrap_or(100),
            joins_corners: self.connectivity != Some(4),
        }))
    }
}

impl RasterOperation for MergeSmall {
    fn halo(&self) -> Halo {
        Halo::Cells(self.0.halo())
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(self.0.merge(patch).into())
    }
}
