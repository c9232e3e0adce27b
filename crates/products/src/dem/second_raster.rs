//! The cells of a second raster that lie under each patch of a DEM, whatever its cell size, alignment and CRS.
//!
//! A second raster that is much finer than the DEM is first coarsened to about the DEM's cells. Its tiles are decoded
//! when a patch first needs them, and are kept for the next row of patches if there is room.

use std::{cell::RefCell, collections::VecDeque, ops::Range, rc::Rc};

use futures::{
    FutureExt, TryStreamExt,
    future::{LocalBoxFuture, Shared},
};
use swathe_core::{Host, Result};
use swathe_formats::raster::CellWindow;
use swathe_raster::{Array2, Overlay, Patch, Positions, cells_from_rows, coarsen, cropped};
use swathe_spill::budget::Budget;

use super::{PATCH_SIZE, alignment::Alignment};
use crate::blocks::BandReader;

/// The most cells of the file that are decoded for one tile, unless a single coarse cell has more.
const MAX_TILE_CELLS: u32 = 1 << 21;

type Loading<'a> = Shared<LocalBoxFuture<'a, Result<Rc<Array2<f32>>>>>;

pub struct SecondRaster<'a, H> {
    reader: &'a BandReader<'a, H>,
    alignment: &'a Alignment,
    /// The columns and rows of a tile, in coarse cells.
    tile: [u32; 2],
    /// The decoded tiles, with the most recently used last.
    cache: RefCell<VecDeque<CachedTile<'a>>>,
    budget: Budget,
}

struct CachedTile<'a> {
    first: [u32; 2],
    /// The first row of the latest patch that needed the tile.
    used_by_row: u32,
    cells: Loading<'a>,
}

impl<'a, H: Host> SecondRaster<'a, H> {
    /// `budget` is what is left beside the DEM's rows.
    pub fn new(reader: &'a BandReader<'a, H>, alignment: &'a Alignment, budget: Budget) -> Self {
        let (stored, group) = (reader.raster.layout().scattered_step(), alignment.group);
        // A tile is made of whole blocks and is at least a patch wide. Coarse cells straddle
        // blocks, so their tiles are made higher too.
        let least = [PATCH_SIZE[0], if group == [1; 2] { 1 } else { PATCH_SIZE[0] }];
        let [columns, rows] = [0, 1].map(|axis| least[axis].next_multiple_of(stored[axis]) / group[axis]);
        let most = (MAX_TILE_CELLS / (group[0] * group[1])).max(1);
        let columns = columns.clamp(1, most).min(alignment.size[0]);
        Self {
            reader,
            alignment,
            tile: [columns, rows.clamp(1, most / columns)],
            cache: RefCell::default(),
            budget,
        }
    }

    pub async fn overlays(&self, core: CellWindow) -> Result<Vec<Overlay>> {
        let mut overlays = Vec::new();
        for positions in self.alignment.positions(core) {
            if let Some(window) = self.window_around(&positions) {
                overlays.push(Overlay { source: self.patch(window, 1, core.first[1]).await?, positions });
            }
        }
        Ok(overlays)
    }

    /// The coarse cells that interpolation at `positions` may read.
    fn window_around(&self, positions: &Positions) -> Option<CellWindow> {
        let [columns, rows] = [0, 1].map(|axis| {
            let [low, high] =
                swathe_core::min_max(&Vec::from_iter(positions.samples.iter().map(|at| at[axis])));
            (low - 1.0) as u32..((high + 2.0) as u32).min(self.alignment.size[axis])
        });
        Some(CellWindow::new(columns, rows)).filter(|window| window.cells() > 0)
    }

    /// The cells of `window`, with a `rim` of empty ones, for the DEM's patch that starts at `patch_row`.
    pub(super) async fn patch(&self, window: CellWindow, rim: usize, patch_row: u32) -> Result<Patch> {
        self.budget.check_unit(4 * window.cells() * size_of::<f32>() as u64)?;
        let Patch { first, mut cells, .. } = Patch::empty(window.first, window.size, rim);
        let [columns, rows] = [0, 1].map(|axis| {
            let (wanted, step) = (window.range(axis), self.tile[axis]);
            wanted.start / step * step..wanted.end.next_multiple_of(step).min(self.alignment.size[axis])
        });
        // Tiles are loaded one at a time, since the patches under way already keep the workers
        // busy.
        for tile in CellWindow::new(columns, rows).cut(self.tile) {
            let (loaded, Some(both)) = (self.cached(tile, patch_row).await?, tile.overlap(&window)) else {
                continue;
            };
            let from = cropped(loaded.view(), offset(both, tile.first.map(i64::from)));
            cropped(cells.view_mut(), offset(both, first.map(i64::from))).assign(&from);
        }
        Ok(Patch::new(first, cells, rim))
    }

    fn cached(&self, tile: CellWindow, patch_row: u32) -> Loading<'a> {
        let mut cache = self.cache.borrow_mut();
        let found =
            cache.iter().rposition(|cached| cached.first == tile.first).and_then(|at| cache.remove(at));
        let load = || load(self.reader, self.alignment, tile, self.budget).boxed_local().shared();
        let cells = found.map_or_else(load, |cached| cached.cells);
        let room = self.budget.held() / (u64::from(self.tile[0] * self.tile[1]) * size_of::<f32>() as u64);
        while cache.len() as u64 >= room.max(1)
            || cache.front().is_some_and(|oldest| oldest.used_by_row + PATCH_SIZE[1] < patch_row)
        {
            cache.pop_front();
        }
        cache.push_back(CachedTile { first: tile.first, used_by_row: patch_row, cells: cells.clone() });
        cells
    }
}

/// Decodes the file's cells under a `tile` of coarse cells, and coarsens them.
async fn load<H: Host>(
    reader: &BandReader<'_, H>,
    alignment: &Alignment,
    tile: CellWindow,
    budget: Budget,
) -> Result<Rc<Array2<f32>>> {
    let Alignment { group, phase, .. } = *alignment;
    let first =
        [0, 1].map(|axis| i64::from(tile.first[axis]) * i64::from(group[axis]) - i64::from(phase[axis]));
    let [width, height] = [0, 1].map(|axis| (tile.size[axis] * group[axis]) as usize);
    let [columns, rows] = [0, 1].map(|axis| {
        let end = first[axis] + [width, height][axis] as i64;
        first[axis].max(0) as u32..end.min(reader.raster.layout().size[axis].into()) as u32
    });
    let (mut cells, mut blocks) =
        (Array2::from_elem((height, width), f32::NAN), reader.blocks(CellWindow::new(columns, rows), budget));
    while let Some(block) = blocks.try_next().await.map_err(|error| error.in_file(&reader.file.1.name))? {
        let from = cells_from_rows(block.cells, block.window.size[0] as usize);
        cropped(cells.view_mut(), offset(block.window, first)).assign(&from);
    }
    Ok(Rc::new(if group == [1; 2] { cells } else { coarsen(cells.view(), group.map(|side| side as usize)) }))
}

/// The columns and rows of `window`, counted from `origin`.
fn offset(window: CellWindow, origin: [i64; 2]) -> [Range<usize>; 2] {
    [0, 1].map(|axis| {
        let start = (i64::from(window.first[axis]) - origin[axis]) as usize;
        start..start + window.size[axis] as usize
    })
}
