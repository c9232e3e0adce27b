//! A worker's share of filling and shading a DEM.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit, Values};
use swathe_formats::{
    Detail,
    cog::{Samples, TILE_SIDE, compress_levels, compress_tile},
    png,
    raster::{CellDecoder, CellWindow},
};
use swathe_raster::{Fill, Hillshade, Known, Patch, halve};

use super::Outline;

/// Decodes one piece of one band.
#[derive(Serialize, Deserialize)]
pub struct HeightsUnit {
    pub(crate) decoder: CellDecoder,
    pub(crate) detail: Detail,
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
    pub(crate) patch: Patch,
    pub(crate) treatment: Treatment,
    pub(crate) encoding: Encoding,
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
    pub(crate) fn bytes(patch: &Patch) -> u64 {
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
        let mut made = Made { valid: cells.iter().filter(|z| !z.is_nan()).count() as u64, ..Made::default() };
        match self.encoding {
            Encoding::Png => {
                made.png =
                    Some(png::Rows::compress(&cells.iter().copied().map(level).collect::<Vec<_>>(), width)?);
            }
            Encoding::Tiles(samples) => {
                for left in (0..width).step_by(TILE_SIDE) {
                    let rows = cells.chunks_exact(width).map(|row| &row[left..width.min(left + TILE_SIDE)]);
                    let tile = match samples {
                        Samples::Levels => compress_levels(&tile(rows, level)),
                        Samples::Floats { nodata } => {
                            compress_tile(tile(rows, stored(nodata)).as_flattened())
                        }
                    };
                    made.tiles.push(tile?.into());
                }
                made.half = halve(&cells, width);
            }
        }
        Ok((made, None))
    }
}

/// Padded with empty cells.
fn tile<'a, T: Copy>(rows: impl Iterator<Item = &'a [f32]>, convert: impl Fn(f32) -> T) -> Vec<T> {
    let mut tile = vec![convert(f32::NAN); TILE_SIDE * TILE_SIDE];
    for (to, row) in tile.chunks_exact_mut(TILE_SIDE).zip(rows) {
        to.iter_mut().zip(row).for_each(|(to, &cell)| *to = convert(cell));
    }
    tile
}

/// Adding 2^23 leaves the nearest integer in the low bits, and vectorises where a cast does not.
#[inline]
fn level(cell: f32) -> u8 {
    (if cell > 0.0 { cell } else { 0.0 } + (1 << 23) as f32).to_bits() as u8
}

/// Gives the bytes of a cell. A height that happens to be at `nodata` must not vanish, and GDAL takes for nodata
/// whatever is within four epsilons of it.
fn stored(nodata: f32) -> impl Fn(f32) -> [u8; 4] {
    let margin = nodata.abs() * (5.0 * f32::EPSILON);
    let beside = if nodata > 0.0 { (nodata - margin).next_down() } else { (nodata + margin).next_up() };
    move |z| {
        let apart = if (z - nodata).abs() <= margin { beside } else { z };
        if z.is_nan() { nodata } else { apart }.to_le_bytes()
    }
}
