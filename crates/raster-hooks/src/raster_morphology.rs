//! The `raster_morphology` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{
    Extreme::{Greatest, Least},
    Morphology, Patch,
};

use super::{
    dem::Dem,
    hook::{Inputs, MAX_KERNEL, OutputKind, OutputOptions, RasterHook, Windowing, check_within},
};

/// Erodes, dilates, opens or closes the DEM that the run made last, or else each raster entry. Empty cells stay empty.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RasterMorphologyArgs {
    /// Default: `erosion`.
    pub op: Option<MorphologyOp>,
    /// The cells along the side of the square. Default: 3.
    pub kernel: Option<u32>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
#[allow(missing_docs, reason = "each variant is named for its operation")]
pub enum MorphologyOp {
    Erosion,
    Dilation,
    Opening,
    Closing,
}

#[derive(Serialize, Deserialize)]
pub struct Morph(Morphology);

impl RasterHook for RasterMorphologyArgs {
    const NAMES: &'static [&'static str] = &["raster_morphology", "raster-morphology"];
    const OUTPUT: OutputKind = OutputKind::dem("_morph");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = Morph;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        check_within("kernel", self.kernel, 1..=MAX_KERNEL).map(|()| Inputs::default())
    }

    fn plan(&self, dem: &Dem) -> Result<Morph> {
        let steps = match self.op.unwrap_or(MorphologyOp::Erosion) {
            MorphologyOp::Erosion => vec![Least],
            MorphologyOp::Dilation => vec![Greatest],
            MorphologyOp::Opening => vec![Least, Greatest],
            MorphologyOp::Closing => vec![Greatest, Least],
        };
        Ok(Morph(Morphology { steps, side: self.kernel.unwrap_or(3), size: dem.layout.size }))
    }
}

impl RasterOperation for Morph {
    fn halo(&self) -> Halo {
        Halo::Cells(self.0.halo())
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        Ok(self.0.apply(patch).into())
    }
}
