//! Building a COG and its overviews from parts of full resolution, which may come in any order.
//!
//! A tile of an overview is held until the cells beneath it have come. The file has its coarsest level first, which
//! is the last to be known, so compressed tiles wait too: in memory, and then in a temporary file.

use std::{cell::RefCell, task::Poll};

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use rustc_hash::FxHashMap;
use swathe_core::{Host, Result, Task, Unit, ordered, out_of_line};
use swathe_formats::{
    cog::{CogWriter, Description, TILE_SIDE, TilePlace},
    raster::CellWindow,
};
use swathe_job::observer::{Progress, Stage};
use swathe_raster::Patch;
use swathe_spill::{budget::Budget, scratch::BlockStore};

use crate::{
    dem_units::{Encoding, PatchUnit, Treatment},
    write_raster::write_tiles,
};

const TILE: [u32; 2] = [TILE_SIDE as u32; 2];
/// Copying finished tiles may never wait, so only a report gives the user a chance to cancel.
const TILES_BETWEEN_REPORTS: u64 = 64;

/// Whole tiles of one band, side by side in a row.
pub struct Part {
    pub band: usize,
    pub core: CellWindow,
    /// What a worker makes them from. `None` if they are empty.
    pub work: Option<(Patch, Treatment)>,
}

/// Every cell of every band, once.
pub type Parts<'a> = LocalBoxStream<'a, Result<Part>>;

pub struct Written {
    pub bytes: u64,
    /// Cells of the first band that hold a value.
    pub valid: u64,
}

struct Overviews {
    /// Of each level.
    sizes: Vec<[u32; 2]>,
    /// For each tile that is begun, how many cells are still to come, and its cells unless all so far are empty.
    begun: FxHashMap<TilePlace, (u64, Vec<f32>)>,
    /// Whole tiles, with their levels.
    ready: Vec<(usize, Part)>,
    tiles_done: u64,
}

impl Part {
    /// `cells` are row by row with NaN in empty ones, or none at all if every one is empty.
    pub fn of(band: usize, core: CellWindow, cells: Vec<f32>) -> Self {
        let [width, height] = core.size.map(|cells| cells as usize);
        let patch = Patch { top: core.first[1] as i32, width, core: [0..width, 0..height], cells };
        Self { band, core, work: (!patch.cells.is_empty()).then_some((patch, Treatment::Keep)) }
    }
}

/// Writes and commits `file`, which comes with its name.
pub async fn write_cog<H: Host>(
    host: &H,
    (description, parts): (Description, Parts<'_>),
    budget: Budget,
    file: (H::Output, &str),
    progress: &mut dyn FnMut(Progress) -> Result<()>,
) -> Result<Written> {
    let (encoding, writer) = (Encoding::Tiles(description.samples), CogWriter::new(description));
    let (places, sizes) = (writer.tiles(), writer.levels().to_vec());
    let overviews =
        &RefCell::new(Overviews { sizes, begun: FxHashMap::default(), ready: Vec::new(), tiles_done: 0 });
    let (mut store, mut tiles) = (BlockStore::new(host, budget.tiles()), FxHashMap::default());
    let (mut parts, mut valid) = (parts.fuse(), 0);
    while !parts.is_done() || !overviews.borrow().ready.is_empty() {
        let next = stream::poll_fn(|context| {
            loop {
                if let Some(overview) = overviews.borrow_mut().ready.pop() {
                    return Poll::Ready(Some(Ok(overview)));
                }
                match std::task::ready!(parts.poll_next_unpin(context)) {
                    Some(Ok(Part { band, core, work: None })) => {
                        overviews.borrow_mut().add(0, band, core, &[])
                    }
                    part => return Poll::Ready(part.map(|part| Ok((0, part?)))),
                }
            }
        });
        let tasks = next.map(|next: Result<(usize, Part)>| Task {
            bytes: next
                .iter()
                .flat_map(|(_, part)| &part.work)
                .map(|(patch, _)| PatchUnit::bytes(patch))
                .sum(),
            future: async move {
                let (level, Part { band, core, work }) = next?;
                let (patch, treatment) = work.unwrap_or_else(blank);
                let made = host.run(PatchUnit { patch, treatment, encoding }, Vec::new()).await;
                made.map(|(made, _)| (level, band, core, made))
            },
        });
        let mut results = ordered(tasks, budget.shared(2).units(host));
        while let Some((level, band, core, made)) = results.next().await.transpose()? {
            valid += if (level, band) == (0, 0) { made.valid } else { 0 };
            overviews.borrow_mut().add(level, band, core, &made.half);
            for (tile, cells) in made.tiles.into_iter().zip(core.cut(TILE)) {
                tiles.insert(
                    TilePlace { level, band, corner: cells.first },
                    store.put(tile.into_vec()).await?,
                );
            }
            let done = overviews.borrow().tiles_done;
            progress(Progress { stage: Stage::Writing, done, total: places.len() as u64 })?;
        }
    }

    // Empty tiles are written out too, because many readers mishandle sparse files.
    let mut empty = Vec::new();
    if tiles.len() < places.len() {
        let (patch, treatment) = blank();
        empty = PatchUnit { patch, treatment, encoding }.run(Vec::new())?.0.tiles.swap_remove(0).into_vec();
    }
    let total = places.len() as u64;
    let in_order = places.into_iter().map(move |place| tiles.remove(&place));
    let in_order = stream::unfold((store, in_order), async |(mut store, mut in_order)| {
        let tile = match in_order.next()? {
            Some(tile) => store.take(tile).await,
            None => Ok(empty.clone()),
        };
        Some((tile, (store, in_order)))
    });
    let in_order = in_order.zip(stream::iter(1..)).map(|(tile, place): (_, u64)| {
        if place.is_multiple_of(TILES_BETWEEN_REPORTS) {
            progress(Progress { stage: Stage::Writing, done: total, total })?;
        }
        tile
    });
    let bytes = out_of_line(write_tiles(host, file, writer, in_order.boxed_local())).await?;
    Ok(Written { bytes, valid })
}

fn blank() -> (Patch, Treatment) {
    (Patch { top: 0, width: 1, core: [0..1, 0..1], cells: vec![f32::NAN] }, Treatment::Keep)
}

impl Overviews {
    /// Notes that `core` is done. `half` has its cells in the next level, or nothing if they are empty.
    fn add(&mut self, level: usize, band: usize, core: CellWindow, half: &[f32]) {
        self.tiles_done += core.cut(TILE).count() as u64;
        let (level, Some(&size)) = (level + 1, self.sizes.get(level + 1)) else { return };
        let halved =
            CellWindow { first: core.first.map(|at| at / 2), size: core.size.map(|cells| cells.div_ceil(2)) };
        let corner = halved.first.map(|at| at / TILE[0] * TILE[0]);
        let row_of_tiles = CellWindow::new(corner[0]..size[0], corner[1]..size[1].min(corner[1] + TILE[1]));
        for (tile, both) in row_of_tiles.cut(TILE).map_while(|tile| Some((tile, tile.overlap(&halved)?))) {
            let place = TilePlace { level, band, corner: tile.first };
            let (due, cells) = self.begun.entry(place).or_insert((tile.cells(), Vec::new()));
            if !half.is_empty() {
                cells.resize(tile.cells() as usize, f32::NAN);
                for row in both.range(1) {
                    let [to, from] = [tile, halved].map(|window| {
                        ((row - window.first[1]) * window.size[0] + both.first[0] - window.first[0]) as usize
                    });
                    let width = both.size[0] as usize;
                    cells[to..to + width].copy_from_slice(&half[from..from + width]);
                }
            }
            *due -= both.cells();
            if *due == 0 {
                match self.begun.remove(&place).filter(|(_, cells)| !cells.is_empty()) {
                    Some((_, cells)) => self.ready.push((level, Part::of(band, tile, cells))),
                    None => self.add(level, band, tile, &[]),
                }
            }
        }
    }
}
