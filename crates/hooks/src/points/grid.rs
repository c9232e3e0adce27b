//! The `grid` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Remedy, Result, Spelling, fail};
use swathe_engine::{polygon_file::PolygonFile, portable::WorkerType, steps::ClassFilter};
use swathe_job::target::{GEOTIFF_ENDINGS, Target, check_ending};
use swathe_products::{
    gridding::{GridOptions, Gridding},
    strategy::Strategy,
};
use swathe_raster::{Fill, Statistic, surface::Interpolant};

use super::{
    grid_modes::{HeightsAboveGround, Metrics},
    interpolating::{self, InterpolationOptions},
};
use crate::{
    chain::{Chain, Hook},
    rasters::{FillLimit, fill},
};

/// Writes statistics of the points in each cell. Leaves out withheld points and noise (classes 7 and 18).
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["inc", "output"]))]
pub struct GridArgs {
    /// The cell size, or an x/y pair: `1`, `0.5metre`, `1s`, `(1/9)s`.
    pub inc: Option<Spelling>,
    /// The Cloud Optimized GeoTIFF to write.
    pub output: String,
    /// What each cell holds, with a band for each of a list: `mean`, `min`, `max`, `count`, `stddev`, `median`, a
    /// percentile such as `p95`, `sum`, `range`, `density` or `cover`. `tin` and `idw` interpolate, and
    /// stand alone. Default: `mean`.
    pub mode: Option<Spelling>,
    /// The column to summarise. Default: `z`.
    pub value: Option<String>,
    /// Uses heights above the ground in place of z. The ground is found if no point is labelled so.
    pub normalize: bool,
    #[serde(flatten)]
    pub interpolation: InterpolationOptions,
    /// Fills empty cells as `raster_fill` does: `true`, or how far to look for valid cells, in cells.
    pub fill: Option<FillReach>,
    #[serde(flatten)]
    pub limit: FillLimit,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
    #[serde(flatten)]
    pub common: GridOptions,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "it is `true`, `false` or a number of cells")]
#[schemars(inline)]
pub enum FillReach {
    Usual(bool),
    Cells(f64),
}

impl Hook for GridArgs {
    const NAMES: &'static [&'static str] = &["grid"];
    const IS_COMMON: bool = true;
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        check_ending(&self.output, "a GeoTIFF", &GEOTIFF_ENDINGS)?;
        chain.check_points()?;
        let Some(inc) = self.inc else { fail!(InvalidArgument, "it needs `inc`, the cell size") };
        let names = self.mode.map_or_else(|| vec!["mean".to_owned()], |mode| mode.items());
        let only_mode = names.first().filter(|_| names.len() == 1).map(String::as_str);
        let interpolates = only_mode.is_some_and(|mode| interpolating::MODES.contains(&mode));
        let (fill, fill_within) = filling(self.fill, &self.limit)?;
        let mut gives_heights = true;
        let (statistic, tiled, has_cover) = match self.interpolation.tiled(only_mode)? {
            Some(tiled) if self.value.as_deref().is_none_or(|value| value == "z") => {
                (None, Some(tiled), false)
            }
            _ => {
                let metrics = Metrics::new(names, self.value, &interpolating::MODES)?;
                if fill.is_some() {
                    metrics.check_can_fill()?;
                }
                gives_heights = metrics.pick_values();
                let (statistic, has_cover) = (metrics.as_statistic(), metrics.has_cover());
                (statistic, statistic.is_none().then(|| metrics.into_tiled()), has_cover)
            }
        };
        chain.needs_neighbours |= interpolates || self.normalize || has_cover;
        if self.normalize || has_cover {
            chain.push::<Self>(HeightsAboveGround {
                replaces_z: self.normalize,
                crs: self.common.chosen_crs()?,
            })?;
        }
        chain.end_with(Gridding {
            increments: Increment::parse_pair(&inc.to_string())?,
            statistic: statistic.unwrap_or(Statistic::Count),
            strategy: Strategy::Mean,
            common: self.common,
            default_filter: ClassFilter::without_noise(),
            dropped_classes: Vec::new(),
            output: Some(Target { name: self.output, overwrite: self.overwrite }),
            fill,
            fill_within,
            state: None,
            resampling: gives_heights.then_some(Interpolant::Bilinear),
            tiled,
            mosaic: None,
        })
    }
}

/// What the arguments `fill` and `fill_within` ask for.
pub(super) fn filling(
    reach: Option<FillReach>,
    limit: &FillLimit,
) -> Result<(Option<Fill>, Option<PolygonFile>)> {
    let fill = match reach {
        None | Some(FillReach::Usual(false)) => None,
        Some(FillReach::Usual(true)) => Some(fill("fill", None)?),
        Some(FillReach::Cells(cells)) => Some(fill("fill", Some(cells))?),
    };
    let within = limit.file()?;
    if fill.is_none() && within.is_some() {
        fail!(
            InvalidArgument,
            [Remedy::hook("fill", "fill them")],
            "`fill_within` is given, but no cells are filled"
        );
    }
    Ok((fill, within))
}
