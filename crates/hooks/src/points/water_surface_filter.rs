//! The `water_surface_filter` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling};
use swathe_engine::{portable::WorkerType, step::Step, steps::Filter, survey::Survey, worker_type};
use swathe_filters::{
    barrier::{Barrier, LANDMASK, resolution},
    water::{Dry, FindSeeds, RemoveWater},
};
use swathe_points::water::WaterRules;
use swathe_raster_hooks::hook::check_within;

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

const MAX_SEED_CELLS: f64 = 100.0;

/// Removes returns from the surface of water, and keeps what stands above it, such as rocks and jetties. It reads each
/// source twice. Heights are in the first source's unit.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WaterSurfaceFilterArgs {
    /// The land, as for `point_raster_mask`. No point on it is removed. Default: `coastline`.
    #[schemars(extend("x-role" = "file"))]
    pub barrier: Option<String>,
    /// The size of the barrier's cells, and of those that each have a water level. Default: `1s`.
    pub res: Option<Spelling>,
    /// A cell whose heights span no more than this is a seed, and their median is its level. Default: 0.75.
    pub max_roughness: Option<f64>,
    /// A point that is no further than this above the level is water. Default: 1.25.
    pub max_height_above_water: Option<f64>,
    /// Another name for `max_height_above_water`, which outranks it.
    pub max_height_above_min: Option<f64>,
    /// The fewest points of a seed. Default: 3.
    pub min_seed_points: Option<u32>,
    /// How many of the nearest seeds give any other cell its level, by inverse distance. Default: 4.
    pub seed_neighbors: Option<u32>,
    /// A seed must be nearer than this many cells. A cell with none keeps its points. Default: 4.
    pub max_seed_distance: Option<f64>,
    /// A field. An entry for which it is true keeps all its points.
    pub skip_entry: Option<String>,
    /// An entry of less weight than this loses every point that is off the land, and is read once.
    pub hard_clip_below: Option<f64>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

impl WaterSurfaceFilterArgs {
    pub(crate) fn barrier(&self) -> Result<Barrier> {
        Barrier::parse(self.barrier.as_deref().unwrap_or(LANDMASK))
    }
}

impl Hook for WaterSurfaceFilterArgs {
    const NAMES: &'static [&'static str] =
        &["water_surface_filter", "water-surface-filter", "water_filter", "osm_water_refinement"];
    const WORKER_TYPES: &[WorkerType] =
        &[worker_type!(Filter<Dry> as dyn Step), worker_type!(FindSeeds as dyn Survey)];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        check_within("max_roughness", self.max_roughness, 0.0..=1e6)?;
        check_within("max_seed_distance", self.max_seed_distance, 0.0..=MAX_SEED_CELLS)?;
        let rules = WaterRules {
            size: [1.0; 2],
            max_roughness: self.max_roughness.unwrap_or(0.75),
            min_seed_points: self.min_seed_points.unwrap_or(3) as usize,
            neighbours: self.seed_neighbors.unwrap_or(4).max(1) as usize,
            reach: self.max_seed_distance.unwrap_or(4.0),
            max_height: self.max_height_above_min.or(self.max_height_above_water).unwrap_or(1.25),
        };
        chain.push::<Self>(RemoveWater {
            barrier: self.barrier()?,
            increments: resolution(self.res.as_ref())?,
            rules,
            skip_entry: self.skip_entry,
            hard_clip_below: self.hard_clip_below,
            verdict: self.filter.verdict()?,
        })
    }
}
