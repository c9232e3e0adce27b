//! The `raster_flats` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Flats, Patch};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing, check_within},
};

/// The halo of each patch is as wide as the threshold.
const MAX_CELLS: f64 = 1000.0;

/// Empties the level areas, such as flattened water, of the DEM that the run made last or else of each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterFlatsArgs {
    /// An area of touching cells of one height is emptied if it has more cells than this. Default: 1.
    pub size_threshold: Option<f64>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Serialize, Deserialize)]
pub struct RemoveFlats(Flats);

impl RasterHook for RasterFlatsArgs {
    const NAMES: &'static [&'static str] = &["raster_flats", "raster-flats"];
    const OUTPUT: OutputKind = OutputKind::dem("_deflat");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = RemoveFlats;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        check_within("size_threshold", self.size_threshold, 1.0..=MAX_CELLS).map(|()| Inputs::default())
    }

    fn plan(&self, _: &Dem) -> Result<RemoveFlats> {
        Ok(RemoveFlats(Flats { most_cells: self.size_threshold.unwrap_or(1.0) as u32 }))
    }
}

impl RasterOperation for RemoveFlats {
    fn halo(&self) -> Halo {
        Halo::Cells(self.0.halo())
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(self.0.remove(patch).into())
    }
}
