//! How much of a run each task gets.

use serde::{Deserialize, Serialize};
use swathe_core::{Grouped, Result, fail};

const DEFAULT_TILE_SIZE: u32 = 4096;
const MAX_TILE_SIZE: u32 = 1 << 24;
const DEFAULT_PAIRS: u32 = 10_000;

/// How a run is divided.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Division {
    /// Cells along the side of a task's tile. Default: 4,096.
    pub tile_size: Option<u32>,
    /// The most pairs of an area and a raster in a task. Default: 10,000.
    pub pairs: Option<u32>,
    /// Whether to save remote files while planning, so that tasks read those.
    pub download: bool,
}

impl Division {
    /// The tile size, and the number of pairs in a block.
    pub(crate) fn sizes(&self) -> Result<[u32; 2]> {
        match [self.tile_size.unwrap_or(DEFAULT_TILE_SIZE), self.pairs.unwrap_or(DEFAULT_PAIRS)] {
            [_, 0] => fail!(InvalidArgument, "a task needs at least one pair"),
            sizes @ [1..=MAX_TILE_SIZE, _] => Ok(sizes),
            _ => fail!(InvalidArgument, "a tile's size is from 1 to {} cells", Grouped(MAX_TILE_SIZE.into())),
        }
    }
}
