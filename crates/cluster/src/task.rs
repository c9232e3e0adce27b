//! One task of a plan, and the limit on how many there are.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Grouped, Remedy, Result, Window};

/// The limit on tasks, since every task reads the whole plan.
pub const MAX_TASKS: usize = 100_000;

#[derive(Serialize, Deserialize)]
pub struct PlanTask {
    pub run: usize,
    #[serde(flatten)]
    pub share: Share,
    /// A digest of everything that the task's result depends on.
    pub key: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Share {
    Tile(GridTile),
    Pairs(PairBlock),
    Band(Band),
}

#[derive(Serialize, Deserialize)]
pub struct GridTile {
    pub grid: usize,
    pub cells: Window,
    /// The indices of the sources that reach the tile or its halo.
    pub sources: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct PairBlock {
    pub areas: Range<usize>,
    pub rasters: Range<usize>,
}

/// Some rows of one output of a raster hook.
#[derive(Serialize, Deserialize)]
pub struct Band {
    /// The hook's position among those that follow the stream.
    pub hook: usize,
    pub output: usize,
    pub rows: Range<u32>,
}

impl PlanTask {
    /// The task's tile, if it belongs to the grid with this index.
    pub fn tile_of(&self, grid: usize) -> Option<&GridTile> {
        match &self.share {
            Share::Tile(tile) if tile.grid == grid => Some(tile),
            _ => None,
        }
    }

    /// The task's position as text, which stays the same from one plan to the next even if its key
    /// changes.
    pub fn place(&self) -> String {
        match &self.share {
            Share::Tile(GridTile { grid, cells, .. }) => {
                format!("{}_{grid}_{}_{}", self.run, cells.first[0], cells.first[1])
            }
            Share::Band(Band { hook, output, rows }) => {
                format!("{}_rows_{hook}_{output}_{}", self.run, rows.start)
            }
            Share::Pairs(PairBlock { areas, rasters }) => {
                format!("{}_{}_{}", self.run, areas.start, rasters.start)
            }
        }
    }
}

/// The error for a plan that is past one of its limits.
pub fn plan_too_large(message: String) -> Error {
    ErrorCode::TooLarge
        .error(message)
        .with(Remedy::option("tileSize", "give each task more of a grid").choose("N"))
        .with(Remedy::option("pairs", "give each task more of a zonal table").choose("N"))
        .with(Remedy::region("plan a smaller area"))
}

pub fn check_task_count(count: f64) -> Result<()> {
    if count > MAX_TASKS as f64 {
        return Err(plan_too_large(format!("the plan would have over {} tasks", Grouped(MAX_TASKS as u64))));
    }
    Ok(())
}
