//! The `ms_binary_cudem` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, WholeWork, check_within},
    raster_warp::KeepHeights,
    step_down::{BELOW_SEA_LEVEL, StepDown, SurfaceLimits, numbers, resolutions, tension, tier_count},
};

/// Makes a DEM with no gaps from a stack. The cells of the best tier of weights stay as they are, and each poorer tier
/// shapes the rest at a coarser resolution.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MsBinaryCudemArgs {
    /// The number of tiers after the first. A longer list below adds more. Default: 3.
    pub steps: Option<u8>,
    /// The weight at which each tier begins. The last tier takes the rest. Default: the stack's own, else 1, 0.5 and so on.
    pub weights: Option<Spelling>,
    /// Each tier's cell size, starting with the stack's. Default: three times the one before.
    pub resolutions: Option<Spelling>,
    /// Each tier's interpolator, which sets a spline's tension: `raster_fill`, `interp_gmt:tension=T` or `interp_rbf`.
    /// Default: `raster_fill`, and `interp_rbf` for the last.
    pub algos: Option<Spelling>,
    /// How many of its own cells each tier may bend the poorer ones around it. Default: 20.
    pub blend_dists: Option<Spelling>,
    /// With a `barrier`, the greatest height that is interpolated at sea, or in each `class` of its polygons:
    /// `ocean:-0.01,river:0,lake:None`. Default: -0.01.
    pub bathy_max_z: Option<Spelling>,
    /// Classes other than `ocean` are capped only within this many kilometres of it. 0 caps them everywhere. Default: 5.
    pub inland_decay_dist: Option<f64>,
    #[serde(flatten)]
    pub limits: SurfaceLimits,
    #[serde(flatten)]
    pub output: OutputOptions,
    /// Accepted as in Fetchez, if it is a smooth method. A spline carries each tier to the next.
    #[schemars(extend("x-role" = "redundant"))]
    pub previous_tier_resampling: Option<String>,
    /// Accepted as in Fetchez, if it is `raster`.
    #[schemars(extend("x-role" = "redundant"))]
    pub previous_tier_mode: Option<String>,
    /// Accepted as in Fetchez, if it is `weighted_mean`.
    #[schemars(extend("x-role" = "redundant"))]
    pub decimation_mode: Option<String>,
    /// Accepted as in Fetchez, if it is false. No tier has a file of its own.
    #[schemars(extend("x-role" = "redundant"))]
    pub keep_steps: bool,
}

impl MsBinaryCudemArgs {
    fn check_methods(&self) -> Result<()> {
        let smooth = ["bilinear", "cubic", "cubic_spline", "lanczos"];
        for (name, given, known) in [
            ("previous_tier_resampling", &self.previous_tier_resampling, &smooth[..]),
            ("previous_tier_mode", &self.previous_tier_mode, &["raster"]),
            ("decimation_mode", &self.decimation_mode, &["weighted_mean"]),
        ] {
            if let Some(given) = given.as_ref().filter(|given| !known.contains(&&*given.to_lowercase())) {
                fail!(Unsupported, "`{name}={given}` is not supported; use {}", known.join(" or "));
            }
        }
        if self.keep_steps {
            fail!(Unsupported, "`keep_steps` is not supported, since no tier is written to a file");
        }
        Ok(())
    }

    fn caps(&self) -> Result<Vec<(String, f32)>> {
        let mut caps = Vec::new();
        for rule in self.bathy_max_z.as_ref().map_or(vec![BELOW_SEA_LEVEL.to_string()], Spelling::items) {
            let rule = rule.to_lowercase();
            let (classes, height) = match rule.split_once(':') {
                Some((class, height)) => (vec![class.trim()], height.trim()),
                None => (vec!["ocean", "water"], &*rule),
            };
            match height.parse::<f32>() {
                Ok(cap) if cap.is_finite() => {
                    caps.extend(classes.iter().map(|&class| (class.to_owned(), cap)))
                }
                _ if height == "none" => {}
                _ => fail!(
                    InvalidArgument,
                    "`bathy_max_z` has `{rule}`; write a height, or ocean:-0.01,lake:None"
                ),
            }
        }
        Ok(caps)
    }
}

impl RasterHook for MsBinaryCudemArgs {
    const NAMES: &'static [&'static str] = &["ms_binary_cudem", "ms-binary-cudem"];
    const OUTPUT: OutputKind = OutputKind::dem("_binary_cudem");
    type Operation = KeepHeights;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        self.check_methods()?;
        check_within("inland_decay_dist", self.inland_decay_dist, 0.0..=1000.0)?;
        let weights = numbers("weights", self.weights.as_ref())?;
        let blends = numbers("blend_dists", self.blend_dists.as_ref())?;
        let resolutions = resolutions(self.resolutions.as_ref())?;
        let mut algos = self.algos.as_ref().map_or(Vec::new(), |algos| algos.parted_at(&['/']));
        let lengths = [weights.len(), blends.len(), resolutions.len(), algos.len()];
        let tiers =
            tier_count(lengths.into_iter().fold(usize::from(self.steps.unwrap_or(3)) + 1, usize::max))?;
        if algos.is_empty() {
            algos.resize(tiers - 1, "raster_fill".to_owned());
            algos.push("interp_rbf".to_owned());
        }
        let work = StepDown {
            tiers,
            weights: weights.iter().map(|&weight| weight as f32).collect(),
            resolutions,
            tensions: algos.iter().map(|algo| tension(algo, 0.35)).collect::<Result<_>>()?,
            blends: if blends.is_empty() { vec![20.0] } else { blends },
            caps: self.caps()?,
            inland_reach: Some(1000.0 * self.inland_decay_dist.unwrap_or(5.0)).filter(|&metres| metres > 0.0),
            bounds: self.limits.bounds()?,
        };
        Ok(Inputs {
            polygons: self.limits.file()?,
            whole: Some(WholeWork::StepDown(work)),
            ..Inputs::default()
        })
    }

    fn plan(&self, dem: &Dem) -> Result<KeepHeights> {
        if self.bathy_max_z.is_some() && dem.polygons.is_none() && !self.caps()?.is_empty() {
            dem.notes
                .borrow_mut()
                .warn(Self::NAMES[0], "there is no `barrier`, so `bathy_max_z` caps nothing");
        }
        Ok(KeepHeights)
    }
}
