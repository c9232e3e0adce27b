//! Cutting a finished grid into the parts that are filled or compressed.

use futures::{StreamExt, TryStreamExt, future::LocalBoxFuture, stream};
use swathe_core::{Host, Result, Window, out_of_line};
use swathe_formats::{cog::TILE_SIDE, raster::CellWindow};
use swathe_points::tile::Band;
use swathe_raster::Statistic;
use swathe_tiling::GridCells;

use crate::{
    blocks::{Block, Blocks},
    dem::PATCH_SIZE,
    pyramid::{Part, Parts},
    sums::Sums,
};

const TILE: u32 = TILE_SIDE as u32;
/// Tiles straddle the journal's buckets, so taking four at once reads each bucket fewer times.
const REPLAYED_SIDE: u32 = 2 * TILE;

/// A finished grid: the values of the cells in `window`, which may be any part of the lattice.
pub struct Finished<'a, H: Host> {
    pub values: CellValues<'a, H>,
    pub window: Window,
}

/// Where a finished grid's cells come from.
#[allow(clippy::large_enum_variant, reason = "a run has one for each grid")]
pub enum CellValues<'a, H: Host> {
    Sums(Sums<'a, H>),
    Computed(GridCells<'a, H>),
    /// As a trait object, their code stays out of the main WebAssembly module.
    Other(Box<dyn CellReader + 'a>),
}

/// Finished cells that keep within the memory which they were given.
pub trait CellReader {
    fn bands(&self) -> Vec<Band>;
    /// Names and values for the raster's metadata.
    fn tags(&self) -> Vec<(String, String)>;
    /// The cells of `part` in each band, row by row. There may be no bands if every cell is empty.
    fn read(&self, part: Window) -> LocalBoxFuture<'_, Result<Vec<Vec<f32>>>>;
}

impl<H: Host> CellValues<'_, H> {
    pub fn bands(&self) -> Vec<Band> {
        let band = |&name: &&str| Band {
            name: name.to_owned(),
            is_height: !matches!(name, "count" | "weight" | "x" | "y"),
            empty: f32::NAN,
        };
        match self {
            Self::Sums(sums) => sums.statistic.bands().iter().map(band).collect(),
            Self::Computed(cells) => cells.bands.clone(),
            Self::Other(cells) => cells.bands(),
        }
    }

    /// Spills to disk if `bytes` more would not fit in `room`. Returns the bytes that are still
    /// held.
    pub async fn make_room(&mut self, bytes: u64, room: u64) -> Result<u64> {
        match self {
            Self::Sums(sums) => sums.make_room(bytes, room).await,
            Self::Computed(cells) => cells.make_room(bytes, room).await,
            Self::Other(_) => Ok(0),
        }
    }
}

impl<'a, H: Host> Finished<'a, H> {
    /// Every band of every tile, in quadtree order, so that few tiles of the overviews wait half
    /// done.
    pub fn tiles(self) -> Parts<'a> {
        let whole = self.whole();
        let side = whole.size[0].max(whole.size[1]).next_power_of_two().max(TILE);
        let mut pending = vec![CellWindow { first: [0; 2], size: [side; 2] }];
        let tiles = std::iter::from_fn(move || {
            loop {
                let square = pending.pop()?;
                if square.size[0] == TILE {
                    return square.overlap(&whole);
                }
                let quarters = square.cut([square.size[0] / 2; 2]).collect::<Vec<_>>().into_iter().rev();
                pending.extend(quarters.filter(|quarter| quarter.overlap(&whole).is_some()));
            }
        });
        let count = self.values.bands().len();
        let parts = self.cut(Box::new(tiles), [REPLAYED_SIDE; 2]).map_ok(move |(core, mut bands)| {
            bands.resize(count, Vec::new());
            stream::iter(
                bands.into_iter().enumerate().map(move |(band, cells)| Ok(Part::of(band, core, cells))),
            )
        });
        parts.try_flatten().boxed_local()
    }

    /// The first band, a row of blocks at a time.
    pub fn blocks(self) -> Blocks<'a> {
        let windows = Box::new(self.whole().cut(PATCH_SIZE));
        let block = |(window, bands): (_, Vec<_>)| Block {
            window,
            cells: bands.into_iter().next().unwrap_or_default(),
            is_rounded: false,
        };
        self.cut(windows, PATCH_SIZE).map_ok(block).boxed_local()
    }

    fn whole(&self) -> CellWindow {
        CellWindow { first: [0; 2], size: self.window.size }
    }

    /// Reads the bands of each of `parts`. Spilled sums are replayed in blocks of `step`, so no
    /// part may straddle two blocks.
    fn cut(
        self,
        parts: Box<dyn Iterator<Item = CellWindow>>,
        step: [u32; 2],
    ) -> stream::LocalBoxStream<'a, Result<(CellWindow, Vec<Vec<f32>>)>> {
        let next = move |(mut grid, mut parts): (Self, Box<dyn Iterator<Item = CellWindow>>)| {
            out_of_line(async move {
                let Some(part) = parts.next() else { return Ok(None) };
                let whole = grid.window;
                let placed = |CellWindow { first, size }| Window {
                    first: [0, 1].map(|axis| whole.first[axis] + i64::from(first[axis])),
                    size,
                };
                let first = [0, 1].map(|axis| part.first[axis] / step[axis] * step[axis]);
                // The last block takes in the cells just past the edge.
                let size = [0, 1].map(|axis| match whole.size[axis] - first[axis] {
                    left if left <= step[axis] => left + 1,
                    _ => step[axis],
                });
                let bands = match &mut grid.values {
                    CellValues::Computed(cells) => cells.read(placed(part)).await?,
                    CellValues::Other(cells) => cells.read(placed(part)).await?,
                    CellValues::Sums(sums) => {
                        let mut bands =
                            sums.around(placed(CellWindow { first, size })).await?.bands(whole, placed(part));
                        if sums.statistic == Statistic::Count {
                            bands.resize_with(1, || vec![0.0; part.cells() as usize]);
                            // `max` turns NaN into a count of 0.
                            bands[0].iter_mut().for_each(|count| *count = count.max(0.0));
                        }
                        bands
                    }
                };
                Ok(Some(((part, bands), (grid, parts))))
            })
        };
        stream::try_unfold((self, parts), next).boxed_local()
    }
}
