//! A worker's share of filling and shading a DEM.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit, Values};
use swathe_formats::{
    Detail,
    cog::{Samples, levels},
    png,
    raster::{CellDecoder, CellWindow},
};
use swathe_raster::{Fill, Hillshade, Known, Patch, count_filled, halve};

use crate::outline::Outline;

/// Decodes one piece of one band.
#[derive(Serialize, Deserialize)]
pub struct HeightsUnit {
    pub decoder: CellDecoder,
    pub detail: Detail,
}

/// Some of a DEM's cells. NaN marks an empty one.
#[derive(Serialize, Deserialize)]
pub struct Block {
    pub window: CellWindow,
    /// There may be none, if all are empty.
    #[serde(with = "swathe_core::bulk")]
    pub cells: Vec<f32>,
    /// Whether the file holds heights that `f32` cannot.
    pub is_rounded: bool,
}

/// Fills or shades a patch, and compresses the result.
#[derive(Serialize, Deserialize)]
pub struct PatchUnit {
    pub patch: Patch,
    pub treatment: Treatment,
    pub encoding: Encoding,
}

#[derive(Serialize, Deserialize)]
pub enum Treatment {
    Keep,
    Fill(Fill, [Vec<Known>; 2], Option<Box<(Outline, CellWindow)>>),
    Shade(Hillshade),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Encoding {
    /// For a core that is no higher than a tile.
    Tiles(Samples),
    /// For a core that is as wide as the DEM.
    Png,
}

/// What became of a patch.
#[derive(Default, Serialize, Deserialize)]
pub struct Made {
    /// From west to east.
    pub tiles: Vec<ByteBuf>,
    /// Its cells in the next overview.
    #[serde(with = "swathe_core::bulk")]
    pub half: Vec<f32>,
    pub png: Option<png::Rows>,
    /// Cells that hold a value.
    pub valid: u64,
}

impl Unit for HeightsUnit {
    const KIND: &'static str = "heights";
    type Report = Block;

    fn run(self, input: Vec<u8>) -> Result<(Block, Option<Chunk>)> {
        let mut decoded = self.decoder.decode(&self.detail, &input)?;
        let (band, read) = (&self.decoder.bands[0], decoded.bands.swap_remove(0));
        let is_scaled = (band.scale, band.offset) != (1.0, 0.0);
        let (mut cells, is_rounded) = match read.values {
            Values::F32(cells) if !is_scaled => (cells, false),
            _ => {
                let exact = read.scaled(band);
                let is_lost = |(&z, &valid): (&f64, &bool)| valid && f64::from(z as f32) != z;
                let is_rounded = !is_scaled && exact.iter().zip(&read.valid).any(is_lost);
                (exact.iter().map(|&z| (z as f32).clamp(f32::MIN, f32::MAX)).collect(), is_rounded)
            }
        };
        cells.iter_mut().zip(&read.valid).for_each(|(z, &valid)| *z = if valid { *z } else { f32::NAN });
        Ok((Block { window: decoded.window, cells, is_rounded }, None))
    }
}

impl PatchUnit {
    /// About how much memory one for `patch` takes.
    pub fn bytes(patch: &Patch) -> u64 {
        3 * size_of_val(&patch.cells[..]) as u64
    }
}

impl Unit for PatchUnit {
    const KIND: &'static str = "patch";
    type Report = Made;

    fn run(self, _: Vec<u8>) -> Result<(Made, Option<Chunk>)> {
        let width = self.patch.core[0].len();
        let cells = match self.treatment {
            Treatment::Keep => self.patch.into_core(),
            Treatment::Fill(fill, beyond, None) => fill.apply(self.patch, beyond),
            Treatment::Fill(fill, beyond, Some(limit)) => {
                let ((outline, core), before) = (*limit, self.patch.clone().into_core());
                let mut cells = fill.apply(self.patch, beyond);
                outline.trim(core, &before, &mut cells)?;
                cells
            }
            Treatment::Shade(hillshade) => hillshade.apply(&self.patch),
        };
        let mut made = Made { valid: count_filled(&cells), ..Made::default() };
        match self.encoding {
            Encoding::Png => {
                made.png = Some(png::Rows::compress(&levels(&cells), width)?);
            }
            Encoding::Tiles(samples) => {
                made.tiles = samples.compress_row(&cells, width)?.into_iter().map(Into::into).collect();
                made.half = halve(&cells, width);
            }
        }
        Ok((made, None))
    }
}
