//! A worker's share of writing a COG: compressing a row of tiles, and halving it for the next overview.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit};
use swathe_formats::cog::Samples;
use swathe_raster::{Array2, bulk_cells, count_filled, flat, halve};

/// Compresses cells of one band that are no higher than a tile.
#[derive(Serialize, Deserialize)]
pub struct CogTilesUnit {
    #[serde(with = "bulk_cells")]
    pub(crate) cells: Array2<f32>,
    pub(crate) samples: Samples,
}

#[derive(Serialize, Deserialize)]
pub struct CompressedTiles {
    /// The compressed tiles, from west to east.
    pub tiles: Vec<ByteBuf>,
    /// The same area at half the resolution, for the next overview.
    #[serde(with = "bulk_cells")]
    pub half: Array2<f32>,
    /// How many cells hold a value.
    pub valid: u64,
}

impl CompressedTiles {
    pub fn new(cells: &Array2<f32>, samples: Samples) -> Result<Self> {
        let tiles = samples.compress_row(flat(cells), cells.ncols())?;
        Ok(Self {
            tiles: tiles.into_iter().map(Into::into).collect(),
            half: halve(cells),
            valid: count_filled(cells),
        })
    }

    pub fn bytes(&self) -> u64 {
        (self.tiles.iter().map(|tile| tile.len()).sum::<usize>() + size_of_val(flat(&self.half))) as u64
    }
}

impl Unit for CogTilesUnit {
    const KIND: &'static str = "cog-tiles";
    type Report = CompressedTiles;

    fn run(self, _: Vec<u8>) -> Result<(CompressedTiles, Option<Chunk>)> {
        Ok((CompressedTiles::new(&self.cells, self.samples)?, None))
    }
}
