//! The `ms_cudem` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, WholeWork},
    raster_warp::KeepHeights,
    step_down::{
        BELOW_SEA_LEVEL, StepDown, SurfaceLimits, numbers, padded, resolutions, tension, tier_count,
    },
};

/// Makes a DEM with no gaps from a stack, as `ms_binary_cudem` does, from Globato's older arguments.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MsCudemArgs {
    /// The number of tiers after the first. Default: as many as the longest list needs.
    pub steps: Option<u8>,
    /// The weight at which each tier begins. The last tier takes the rest. Default: 1/0.5.
    pub weights: Option<Spelling>,
    /// Each tier's cell size, starting with the stack's. Default: the stack's, and three times that.
    pub resolutions: Option<Spelling>,
    /// The interpolator, which sets a spline's tension: `raster_fill`, `interp_gmt` or `interp_rbf`. Default: `raster_fill`.
    pub algo: Option<String>,
    /// How many of its own cells each tier may bend the poorer ones around it. Default: 5.
    pub blend_dist: Option<Spelling>,
    #[serde(flatten)]
    pub limits: SurfaceLimits,
    #[serde(flatten)]
    pub output: OutputOptions,
}

impl RasterHook for MsCudemArgs {
    const NAMES: &'static [&'static str] = &["ms_cudem", "ms-cudem"];
    const OUTPUT: OutputKind = OutputKind::dem("_cudem");
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        let or = |list: Vec<f64>, usual: &[f64]| if list.is_empty() { usual.to_vec() } else { list };
        let weights = or(numbers("weights", self.weights.as_ref())?, &[1.0, 0.5]);
        let blends = or(numbers("blend_dist", self.blend_dist.as_ref())?, &[5.0]);
        let sizes = resolutions(self.resolutions.as_ref())?;
        let longest = weights.len().max(blends.len()).max(if sizes.is_empty() { 2 } else { sizes.len() });
        let tiers = tier_count(self.steps.map_or(longest, |steps| usize::from(steps) + 1))?;
        let work = StepDown {
            tiers,
            weights: (0..tiers - 1).map(|place| padded(&weights, place) as f32).chain([0.0]).collect(),
            resolutions: (0..tiers)
                .filter(|_| !sizes.is_empty())
                .map(|place| padded(&sizes, place))
                .collect(),
            tensions: vec![tension(self.algo.as_deref().unwrap_or("raster_fill"), 0.95)?],
            blends,
            caps: ["ocean", "estuary"].map(|class| (class.to_owned(), BELOW_SEA_LEVEL)).into(),
            inland_reach: None,
            bounds: self.limits.bounds()?,
        };
        Ok(Inputs {
            polygons: self.limits.file()?,
            whole: Some(WholeWork::StepDown(work)),
            ..Inputs::default()
        })
    }

    fn plan(&self, _: &Dem) -> Result<KeepHeights> {
        Ok(KeepHeights)
    }
}
