//! The `ms_blend` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_raster::mosaic::Feather;

use super::{
    dem::Dem,
    hook::{Chunking, Inputs, OutputKind, OutputOptions, RasterHook, WholeWork, check_within},
    raster_warp::KeepHeights,
};

/// Together these keep a tile and its halo within a unit's memory.
const MAX_WIDTH: u16 = 200;
const MAX_CLOSING: u16 = 20;

/// Eases a stack's poorer cells into its better ones, so that no step is left where they meet. It gives a stack with
/// the same gaps.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MsBlendArgs {
    /// The weight at which the better cells begin. They stay as they are. Default: 1.
    pub weight_threshold: Option<f32>,
    /// The width of the seam around the better cells, in cells. Default: 5.
    pub blend_dist: Option<u16>,
    /// Poorer cells in gaps of up to twice this width between better ones are replaced. Default: 1.
    pub core_dist: Option<u16>,
    /// The share of the steep cells that stay as they are, at the seam's far edge. It falls to none beside the better
    /// cells. Default: 0.025.
    pub random_scale: Option<f32>,
    /// A cell is steep from this share of the steepest slope in the seam nearby. Default: 0.5.
    pub slope_scale: Option<f32>,
    /// How the seam is spanned. Default: `linear`.
    pub algo: Option<SeamShape>,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _chunking: Chunking,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum SeamShape {
    Linear,
    Cubic,
}

impl RasterHook for MsBlendArgs {
    const NAMES: &'static [&'static str] = &["ms_blend", "ms-blend"];
    const OUTPUT: OutputKind = OutputKind::dem("_blended");
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        check_within("weight_threshold", self.weight_threshold, 0.0..=1e9)?;
        check_within("blend_dist", self.blend_dist, 0..=MAX_WIDTH)?;
        check_within("core_dist", self.core_dist, 0..=MAX_CLOSING)?;
        check_within("random_scale", self.random_scale, 0.0..=1.0)?;
        check_within("slope_scale", self.slope_scale, 0.0..=1.0)?;
        let feather = Feather {
            least_weight: self.weight_threshold.unwrap_or(1.0),
            width: self.blend_dist.unwrap_or(5),
            closing: self.core_dist.unwrap_or(1),
            spared: self.random_scale.unwrap_or(0.025),
            steep: self.slope_scale.unwrap_or(0.5),
        };
        let tension = if self.algo == Some(SeamShape::Cubic) { 0.0 } else { 0.5 };
        Ok(Inputs { whole: Some(WholeWork::Blend { feather, tension }), ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<KeepHeights> {
        if dem.weight_band().is_none() {
            fail!(
                InvalidArgument,
                "it is not a stack of seven bands, so it has no weights; make one with `multi_stack`"
            );
        }
        Ok(KeepHeights)
    }
}
