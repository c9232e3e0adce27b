//! What the hooks `dtm`, `dsm` and `chm` share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Remedy, Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_engine::{
    datums,
    files::Files,
    planner::{Map, Planned, Planner},
    steps::ClassFilter,
};
use swathe_job::target::{GEOTIFF_ENDINGS, Target, check_ending};
use swathe_products::{
    gridding::{GridOptions, Gridding, Tiled},
    strategy::Strategy,
};
use swathe_raster::{Statistic, surface::Interpolant};

use super::grid::{FillReach, filling};
use crate::{chain::Chain, rasters::FillLimit};

/// The arguments of every model.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelOptions {
    /// The Cloud Optimized GeoTIFF to write.
    pub output: String,
    /// The cell size, or an x/y pair: `1`, `0.5metre`. Default: a round size that suits the survey's density.
    pub inc: Option<Spelling>,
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

/// Moves the points onto the grid's map, and finds what the model needs of them there.
pub(super) struct Preparation {
    crs: Option<Crs>,
    needs_heights: bool,
}

impl ModelOptions {
    /// The step that finds the ground if none is labelled, and that puts heights above it in z if `needs_heights`.
    pub(super) fn preparation(&self, needs_heights: bool) -> Result<Preparation> {
        Ok(Preparation { crs: self.common.chosen_crs()?, needs_heights })
    }

    /// Ends the chain with a grid of the points that pass `default_filter`, unless the user chose classes.
    pub(super) fn end(self, chain: &mut Chain, default_filter: ClassFilter, tiled: Tiled) -> Result<()> {
        check_ending(&self.output, "a GeoTIFF", &GEOTIFF_ENDINGS)?;
        let increments = self.inc.map(|inc| Increment::parse_pair(&inc.to_string())).transpose()?;
        let (fill, fill_within) = filling(self.fill, &self.limit)?;
        chain.needs_neighbours = true;
        chain.end_with(Gridding {
            increments: increments.unwrap_or([Increment::Units(1.0); 2]),
            statistic: Statistic::Count,
            strategy: Strategy::Mean,
            common: self.common,
            default_filter,
            dropped_classes: Vec::new(),
            output: Some(Target { name: self.output, overwrite: self.overwrite }),
            fill,
            fill_within,
            state: None,
            resampling: Some(Interpolant::Bilinear),
            tiled: Some(Tiled { chooses_size: increments.is_none(), ..tiled }),
            mosaic: None,
        })
    }
}

impl Map for Preparation {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            if let Some(crs) = self.crs.as_ref().or(planner.pipelines[0].crs()).cloned() {
                if crs.is_geographic() {
                    fail!(
                        Crs,
                        [Remedy::hook("crs", "grid on a map").choose("EPSG:n")],
                        "it measures distances between points, which it cannot do in degrees"
                    );
                }
                if let Some(datum) =
                    self.crs.as_ref().and_then(|crs| crs.heights().datum).filter(|_| !self.needs_heights)
                {
                    datums::share(&mut planner.pipelines, Some(&datum), false)?;
                }
                planner.pipelines.iter_mut().for_each(|pipeline| pipeline.reproject(&crs));
            }
            if self.needs_heights {
                planner.add_heights("z").await
            } else {
                planner.find_ground_if_none().await
            }
        })
    }
}
