//! The `mosaic` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail};
use swathe_engine::{point_unit::PointUnit, portable::WorkerType, steps::ClassFilter};
use swathe_job::target::{GEOTIFF_ENDINGS, Target, check_ending};
use swathe_products::{
    gridding::{GridOptions, Gridding, MosaicSettings},
    mosaic::{Gather, StepUnit},
};
use swathe_raster::surface::Interpolant;

use super::points2pixels::stack_sums;
use crate::chain::{Chain, Hook};

/// Writes one seamless DEM, with the bands z, source and uncertainty. A source of greater weight, or else an earlier
/// one, hides the others within its footprint. Uses only the ground points of a source that has any.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["inc", "output"]))]
pub struct MosaicArgs {
    /// The cell size, or an x/y pair: `4`, `10metre`, `(1/3)s`.
    pub inc: Option<Spelling>,
    /// The Cloud Optimized GeoTIFF to write.
    pub output: String,
    /// The distance across which a source is bent to meet a better one, written like `inc`. With 0, none is bent.
    /// Default: 4 times its spacing, and at least 32 cells.
    pub margin: Option<Spelling>,
    /// The widest gap within a source that its footprint spans, written like `inc`. Default: about 3 times its spacing.
    pub max_gap: Option<Spelling>,
    /// Whether to fill the cells that no source covers. Default: true.
    pub fill: Option<bool>,
    /// Leaves out the bands source and uncertainty.
    pub only_heights: bool,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
    #[serde(flatten)]
    pub common: GridOptions,
}

impl Hook for MosaicArgs {
    const NAMES: &'static [&'static str] = &["mosaic"];
    const WORKER_TYPES: &[WorkerType] =
        &[WorkerType::unit::<PointUnit<Gather>>(), WorkerType::unit::<StepUnit>()];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        check_ending(&self.output, "a GeoTIFF", &GEOTIFF_ENDINGS)?;
        let Some(inc) = self.inc else { fail!(InvalidArgument, "it needs `inc`, the cell size") };
        let settings = MosaicSettings {
            margin: length("margin", self.margin)?,
            max_gap: length("max_gap", self.max_gap)?,
            fills: self.fill.unwrap_or(true),
            only_heights: self.only_heights,
        };
        chain.end_with(Gridding {
            default_filter: ClassFilter::without_noise(),
            output: Some(Target { name: self.output, overwrite: self.overwrite }),
            resampling: Some(Interpolant::Cubic),
            mosaic: Some(settings),
            ..stack_sums(Increment::parse_pair(&inc.to_string())?, self.common)
        })
    }
}

/// Unlike a cell size, a length may be 0.
fn length(name: &str, given: Option<Spelling>) -> Result<Option<Increment>> {
    let parse = |text: String| match text.parse() == Ok(0.0) {
        true => Ok(Increment::Units(0.0)),
        false => Increment::parse(&text).map_err(|error| error.within(format_args!("`{name}`"))),
    };
    given.map(|given| parse(given.to_string())).transpose()
}
