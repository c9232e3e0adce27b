//! A worker's share of writing a COG: compressing a row of tiles, and halving it for the next overview.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Unit, deferred_in_unit};
use swathe_formats::cog::{Samples, Tile};
use swathe_raster::{Array2, bulk_cells, count_filled, flat, halve, halve_flags};

#[derive(Serialize, Deserialize)]
pub enum CogTilesUnit {
    /// Compresses cells of one band that are no higher than a tile. `saving` is that of their level so far.
    Compress {
        #[serde(with = "bulk_cells")]
        cells: Array2<f32>,
        samples: Samples,
        saving: i64,
    },
    /// Gives the one tile that is the unit's input, with the other predictor.
    SwitchPredictor { samples: Samples, was_predicted: bool },
}

#[derive(Default, Serialize, Deserialize)]
pub struct CompressedTiles {
    /// The compressed tiles, from west to east. Those with no value are `None`.
    pub tiles: Vec<Option<Tile>>,
    /// The same area at half the resolution, for the next overview.
    #[serde(with = "bulk_cells")]
    pub half: Array2<f32>,
    /// How many cells hold a value.
    pub valid: u64,
}

impl CompressedTiles {
    pub fn new(cells: &Array2<f32>, samples: Samples, saving: i64) -> Result<Self> {
        let tiles = samples.compress_row(flat(cells), cells.ncols(), saving)?;
        let half = match samples {
            Samples::Flags => deferred_in_unit(|| Ok(halve_flags(cells)))?,
            _ => halve(cells),
        };
        Ok(Self { tiles, half, valid: count_filled(cells) })
    }

    pub fn bytes(&self) -> u64 {
        (self.tiles.iter().flatten().map(|tile| tile.bytes.len()).sum::<usize>()
            + size_of_val(flat(&self.half))) as u64
    }
}

impl Unit for CogTilesUnit {
    const KIND: &'static str = "cog-tiles";
    type Report = CompressedTiles;

    fn run(self, input: Vec<u8>) -> Result<(CompressedTiles, Option<Chunk>)> {
        let tiles = match self {
            Self::Compress { cells, samples, saving } => CompressedTiles::new(&cells, samples, saving)?,
            Self::SwitchPredictor { samples, was_predicted } => CompressedTiles {
                tiles: vec![Some(deferred_in_unit(|| samples.switch_predictor(&input, was_predicted))?)],
                ..CompressedTiles::default()
            },
        };
        Ok((tiles, None))
    }
}
