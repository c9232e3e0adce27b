//! The `multi_stack` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail};
use swathe_engine::portable::WorkerType;
use swathe_entries::pass::is_template;
use swathe_job::{
    options::Classes,
    target::{GEOTIFF_ENDINGS, Target, check_ending},
};
use swathe_products::{
    gridding::{GridOptions, Gridding, StateSettings},
    strategy::Strategy,
};
use swathe_provenance::traced::Traced;
use swathe_raster::NODATA;

use super::points2pixels::{ARC_SECOND, stack_sums};
use crate::chain::{Chain, Hook};

const STATE_ENDINGS: [&str; 5] = ["state", "stack", "sums", "swathe", "bin"];

/// Stacks sources into seven bands: z, count, weight, uncertainty, stddev, x and y. Takes the sums of
/// `points2pixels`, or points, of which it uses classes 2, 29 and 40, not withheld.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MultiStackArgs {
    /// The cell size, or an x/y pair. Default: that of `points2pixels`, else `1s`.
    pub res: Option<Spelling>,
    /// The Cloud Optimized GeoTIFF to write. Default: `multi_stack_output.tif`.
    pub output: Option<String>,
    /// How sources that meet in a cell combine. Default: `mean`.
    pub strategy: Option<StrategyName>,
    /// Another name for `strategy`.
    #[schemars(extend("x-role" = "redundant"))]
    pub mode: Option<StrategyName>,
    /// For `mixed`, the weights at which each tier begins. Default: 1.
    pub weight_threshold: Option<Spelling>,
    /// Classes to leave out.
    pub drop_classes: Option<Classes>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
    /// The value of empty cells. As in Fetchez, it is always -9999.
    #[schemars(extend("x-role" = "redundant"))]
    pub nodata: Option<f32>,
    /// A file that keeps the stack's sums, so that a later run can add sources to them.
    pub state: Option<String>,
    /// Adds to `state` if it exists, passing over the sources that it holds. Otherwise it is replaced. Default: true.
    pub resume: Option<bool>,
    /// Accepted as in Fetchez. A state stores only the cells that have points, and is not compressed.
    #[serde(rename = "compress_state")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _compress_state: bool,
    #[serde(flatten)]
    pub common: GridOptions,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum StrategyName {
    Mean,
    WeightedMean,
    Supercede,
    Supersede,
    Mixed,
}

impl Hook for MultiStackArgs {
    const NAMES: &'static [&'static str] = &["multi_stack", "multi-stack"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        // `points2pixels` leaves sums that have no file yet.
        let sums = if chain.target().is_none() { chain.take_end::<Gridding>() } else { None };
        chain.check_points()?;
        if self.nodata.is_some_and(|nodata| nodata != NODATA) {
            fail!(Unsupported, "`nodata` can only be {NODATA}");
        }
        let res = self.res.as_ref().map(|res| Increment::parse_pair(&res.to_string())).transpose()?;
        let strategy = self.strategy()?;
        let mut gridding = match sums {
            Some(mut sums) => {
                let (first, second) = (sums.common, self.common);
                let stated = |classes| Some(classes).filter(|classes| *classes != Classes::Unstated);
                agreed("res", Some(sums.increments), res)?;
                sums.common = GridOptions {
                    classes: agreed("classes", stated(first.classes), stated(second.classes))?
                        .unwrap_or_default(),
                    withheld: agreed("withheld", first.withheld, second.withheld)?,
                    crs: agreed("crs", first.crs, second.crs)?,
                    allow_mixed_datums: first.allow_mixed_datums || second.allow_mixed_datums,
                };
                sums
            }
            None => stack_sums(res.unwrap_or(ARC_SECOND), self.common),
        };
        gridding.strategy = strategy;
        gridding.dropped_classes = match self.drop_classes {
            Some(Classes::Only(classes)) => classes,
            Some(_) => fail!(InvalidArgument, "`drop_classes=all` would leave no point"),
            None => Vec::new(),
        };
        let name = self.output.unwrap_or_else(|| "multi_stack_output.tif".to_owned());
        if self.state.as_ref().is_some_and(|state| state.is_empty() || *state == name) {
            fail!(InvalidArgument, "`state` must name a file of its own, apart from `output`");
        }
        check_ending(&name, "a GeoTIFF", &GEOTIFF_ENDINGS)?;
        self.state.iter().try_for_each(|state| check_ending(state, "a stack's state", &STATE_ENDINGS))?;
        let resume = self.resume.unwrap_or(true);
        gridding.state = self.state.map(|path| StateSettings { path, resume, maps: chain.map_calls.clone() });
        // Records of provenance that come just before the stack share its pass, if they would see the same points.
        let sees_the_same =
            gridding.state.is_none() && gridding.dropped_classes.is_empty() && !is_template(&name);
        gridding.output = Some(Target { name, overwrite: self.overwrite });
        match chain.take_end::<Traced>() {
            Some(mut traced) if sees_the_same && traced.gridding.increments == gridding.increments => {
                traced.gridding = gridding;
                chain.end_with(traced)
            }
            _ => chain.end_with(gridding),
        }
    }
}

impl MultiStackArgs {
    fn strategy(&self) -> Result<Strategy> {
        if self.strategy.zip(self.mode).is_some_and(|(strategy, mode)| strategy != mode) {
            fail!(InvalidArgument, "`mode` is another name for `strategy`, and the two differ");
        }
        Ok(match self.strategy.or(self.mode).unwrap_or(StrategyName::Mean) {
            StrategyName::Mean | StrategyName::WeightedMean => Strategy::Mean,
            StrategyName::Supercede | StrategyName::Supersede => Strategy::Supercede,
            StrategyName::Mixed => {
                let listed = self.weight_threshold.clone().unwrap_or(Spelling::Number(1.0));
                let number = |item: &String| item.parse().ok().filter(|weight: &f64| weight.is_finite());
                match listed.items().iter().map(number).collect() {
                    Some(thresholds) => Strategy::Mixed(thresholds),
                    None => fail!(
                        InvalidArgument,
                        "`weight_threshold={listed}` is not a list of weights such as 0.5/1"
                    ),
                }
            }
        })
    }
}

/// The value of an argument that `points2pixels` and `multi_stack` both take. They become one fold,
/// so their values must agree.
fn agreed<T: PartialEq>(name: &str, first: Option<T>, second: Option<T>) -> Result<Option<T>> {
    match (first, second) {
        (Some(first), Some(second)) if first != second => {
            fail!(InvalidArgument, "`{name}` differs from what `points2pixels` was given; set it once")
        }
        (first, second) => Ok(first.or(second)),
    }
}
