//! The `points2pixels` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail};
use swathe_engine::{portable::WorkerType, steps::ClassFilter};
use swathe_products::{
    gridding::{GridOptions, Gridding},
    strategy::Strategy,
};
use swathe_raster::Statistic;

use crate::chain::{Chain, Hook};

/// The cells of a stack whose hook names none.
pub const ARC_SECOND: [Increment; 2] = [Increment::Degrees(1.0 / 3600.0); 2];

/// Turns points into the seven sums of each cell that they touch. Takes classes 2, 29 and 40, not withheld.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["x_inc"]))]
pub struct PointsToPixelsArgs {
    /// The cell's width: `1`, `0.5metre`, `1s`, `(1/9)s`.
    pub x_inc: Option<Spelling>,
    /// The cell's height. Default: `x_inc`.
    pub y_inc: Option<Spelling>,
    /// Accepted as in Fetchez. The hook always gives sums.
    #[serde(rename = "want_sums")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _want_sums: bool,
    #[serde(flatten)]
    pub common: GridOptions,
}

/// The gridding for Fetchez's bare-earth stack, with no output file yet.
pub fn stack_sums(increments: [Increment; 2], common: GridOptions) -> Gridding {
    Gridding {
        increments,
        statistic: Statistic::Stack,
        strategy: Strategy::Mean,
        common,
        default_filter: ClassFilter::bare_earth(),
        dropped_classes: Vec::new(),
        output: None,
        fill: None,
        fill_within: None,
        state: None,
        resampling: None,
        tiled: None,
        mosaic: None,
    }
}

impl Hook for PointsToPixelsArgs {
    const NAMES: &'static [&'static str] = &["points2pixels", "point2pixel", "points_to_pixel"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        chain.check_points()?;
        let Some(x_inc) = &self.x_inc else { fail!(InvalidArgument, "it needs `x_inc`, the cell size") };
        let y_inc = self.y_inc.as_ref().unwrap_or(x_inc);
        chain.end_with(stack_sums(
            [Increment::parse(&x_inc.to_string())?, Increment::parse(&y_inc.to_string())?],
            self.common,
        ))
    }
}
