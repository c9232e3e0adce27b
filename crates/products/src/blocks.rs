//! Reading one band of a raster as blocks of heights.

use std::cell::Cell;

use futures::{StreamExt, TryStreamExt, stream::LocalBoxStream};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Host, HostFile, Result, Task, Unit, Values, ordered};
use swathe_engine::driver::fetch;
use swathe_formats::{
    Detail, Piece,
    raster::{Band, BandCells, CellDecoder, CellWindow, Purpose, Raster},
};
use swathe_raster::value_range;
use swathe_spill::budget::Budget;

/// A rectangle of a DEM's cells. NaN marks an empty cell.
#[derive(Serialize, Deserialize)]
pub struct Block {
    pub window: CellWindow,
    /// The cells, row by row. The vector may be empty if no cell is valid.
    #[serde(with = "swathe_core::bulk")]
    pub cells: Vec<f32>,
    /// Whether the file holds heights that `f32` cannot.
    pub is_rounded: bool,
}

/// Blocks that cover a window once, from the north-west. A row is complete when its easternmost
/// block has come.
pub type Blocks<'a> = LocalBoxStream<'a, Result<Block>>;

/// One band of an open file.
pub struct BandReader<'a, H> {
    pub raster: &'a dyn Raster,
    pub file: HostFile<'a, H>,
    /// The band's index, counted from 0.
    pub band: usize,
    /// Set on meeting a height that `f32` cannot hold.
    pub is_rounded: Cell<bool>,
}

impl<H: Host> BandReader<'_, H> {
    pub fn blocks(&self, window: CellWindow, budget: Budget) -> Blocks<'_> {
        let Self { raster, file, band, is_rounded } = self;
        let (host, windows) = (file.0, raster.windows(vec![window], 1, Purpose::Cells));
        let task = move |piece: Result<Piece>| Task {
            bytes: piece.as_ref().map_or(0, |piece| piece.memory),
            future: async move {
                let Piece { bytes, detail, .. } = piece?;
                let unit = HeightsUnit { decoder: raster.decoder(&[*band])?, detail };
                let (block, _) = host.run(unit, fetch(file, bytes).await?).await?;
                is_rounded.set(is_rounded.get() || block.is_rounded);
                Ok(block)
            },
        };
        ordered(raster.pieces(file, windows, &[*band]).map(task), budget.shared(2).units(host)).boxed_local()
    }

    /// How many rows [`blocks`](Self::blocks) starts before the first row is complete.
    pub fn block_rows(&self) -> u32 {
        let layout = self.raster.layout();
        // A very large tile comes in several windows, all ahead of the tile to its east.
        let tile_rows = if layout.block[0] < layout.size[0] { layout.block[1] } else { 0 };
        let first = self.raster.windows(vec![layout.whole()], 1, Purpose::Cells).next();
        first.map_or(0, |window| window.size[1]).max(tile_rows)
    }

    /// The least and greatest height, which takes a pass over the band. `None` if no cell is valid.
    pub async fn height_range(&self, budget: Budget) -> Result<Option<[f32; 2]>> {
        let (mut blocks, [mut low, mut high]) =
            (self.blocks(self.raster.layout().whole(), budget), value_range(&[]));
        while let Some(block) = blocks.try_next().await? {
            let [own_low, own_high] = value_range(&block.cells);
            (low, high) = (low.min(own_low), high.max(own_high));
        }
        Ok((low <= high).then_some([low, high]))
    }
}

/// The cells that were `read` of `band`, with NaN in the empty ones, and whether any had to be rounded.
pub fn floats(band: &Band, mut read: BandCells) -> (Vec<f32>, bool) {
    read.leave_out_markers(band);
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
    (cells, is_rounded)
}

/// Decodes one piece of one band.
#[derive(Serialize, Deserialize)]
pub struct HeightsUnit {
    decoder: CellDecoder,
    detail: Detail,
}

impl Unit for HeightsUnit {
    const KIND: &'static str = "heights";
    type Report = Block;

    fn run(self, input: Vec<u8>) -> Result<(Block, Option<Chunk>)> {
        let mut decoded = self.decoder.decode(&self.detail, &input)?;
        let (cells, is_rounded) = floats(&self.decoder.bands[0], decoded.bands.swap_remove(0));
        Ok((Block { window: decoded.window, cells, is_rounded }, None))
    }
}
