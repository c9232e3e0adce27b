//! The `raster_zscore` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Patch, Spikes};

use super::{
    dem::Dem,
    hook::{Inputs, MAX_KERNEL, OutputKind, OutputOptions, RasterHook, Windowing, check_within},
};

/// Empties the cells that stand out from those around them, in the DEM that the run made last or else in each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterZscoreArgs {
    /// The most standard deviations that a cell may be from the mean of its square. Default: 3.
    pub threshold: Option<f64>,
    /// The cells along the side of the square. Default: 5.
    pub kernel_size: Option<u32>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Serialize, Deserialize)]
pub struct RemoveSpikes(Spikes);

impl RasterZscoreArgs {
    fn spikes(&self) -> Spikes {
        Spikes { threshold: self.threshold.unwrap_or(3.0), side: self.kernel_size.unwrap_or(5) }
    }
}

impl RasterHook for RasterZscoreArgs {
    const NAMES: &'static [&'static str] = &["raster_zscore", "raster-zscore"];
    const OUTPUT: OutputKind = OutputKind::dem("_zscore");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = RemoveSpikes;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        check_within("threshold", self.threshold, 0.0..=1e6)?;
        check_within("kernel_size", self.kernel_size, 2..=MAX_KERNEL)?;
        let Spikes { threshold, side } = self.spikes();
        if threshold * threshold >= f64::from(side * side - 1) {
            fail!(
                InvalidArgument,
                "no cell of a square of {side} can score over {threshold}; raise `kernel_size` or lower `threshold`"
            );
        }
        Ok(Inputs::default())
    }

    fn plan(&self, _: &Dem) -> Result<RemoveSpikes> {
        Ok(RemoveSpikes(self.spikes()))
    }
}

impl RasterOperation for RemoveSpikes {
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
