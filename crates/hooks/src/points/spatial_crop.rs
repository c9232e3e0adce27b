//! The `spatial-crop` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
    steps::Verdict,
};
use swathe_job::options::RunOptions;

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Keeps the points within a box, or on its edges.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpatialCropArgs {
    /// West/east/south/north, written as a run's region is. Default: the run's region.
    pub region: Option<Spelling>,
    /// The box's CRS. Without it, numbers that fit longitude and latitude are EPSG:4326 and larger ones are the points' own.
    #[schemars(extend("x-role" = "crs"))]
    pub region_srs: Option<Spelling>,
    /// The layer of the region's file, if it has several.
    pub region_layer: Option<Spelling>,
    /// Takes only those features of the region's file that pass a condition in SQL.
    pub region_where: Option<String>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

struct SpatialCrop(RunOptions, Verdict);

impl Hook for SpatialCropArgs {
    const NAMES: &'static [&'static str] = &["spatial-crop", "spatial_crop"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let Self { region, region_srs, region_layer, region_where, .. } = self;
        let options = RunOptions { region, region_srs, region_layer, region_where, ..RunOptions::default() };
        chain.push::<Self>(SpatialCrop(options, self.filter.verdict()?))
    }
}

impl Map for SpatialCrop {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Some(area) = files.region(&self.0).await?.or_else(|| planner.region.cloned()) else {
                fail!(InvalidArgument, "it needs a `region`, its own or the run's");
            };
            planner.crop(&area, None, &self.1)
        })
    }
}
