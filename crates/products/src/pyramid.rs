//! Building a COG and its overviews from parts of full resolution, which may come in any order.
//!
//! A tile of an overview is held until the cells beneath it have come. The file has its coarsest level first, which
//! is the last to be known, so compressed tiles wait too.

use std::{cell::RefCell, task::Poll};

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use rustc_hash::FxHashMap;
use swathe_core::{Error, Host, Result, Task, fail, ordered, out_of_line};
use swathe_formats::{
    cog::{CogWriter, Description, TILE_SIDE, TilePlace},
    raster::CellWindow,
};
use swathe_job::observer::{Progress, Stage};
use swathe_raster::{Array2, cells_from_rows, cropped};

use crate::{
    compressed_tiles::{CogTilesUnit, CompressedTiles},
    waiting_tiles::WaitingTiles,
    write_raster::{Destination, write_tiles},
};

const TILE: [u32; 2] = [TILE_SIDE as u32; 2];
/// Copying finished tiles may never yield, so progress reports are the only chance to cancel.
const TILES_BETWEEN_REPORTS: u64 = 64;

/// Whole tiles of one band, side by side in a row.
pub struct Part {
    pub band: usize,
    pub core: CellWindow,
    pub content: Content,
}

pub enum Content {
    Empty,
    /// NaN marks an empty cell.
    Cells(Array2<f32>),
    /// Tiles that a worker has already compressed.
    Compressed(CompressedTiles),
}

/// Parts that cover every cell of every band once.
pub type Parts<'a> = LocalBoxStream<'a, Result<Part>>;

pub struct Written {
    pub bytes: u64,
    /// How many cells of the first band hold a value.
    pub valid: u64,
}

struct Overviews {
    /// The columns and rows of each level.
    sizes: Vec<[u32; 2]>,
    begun: FxHashMap<TilePlace, BegunTile>,
    /// The overview tiles that are complete, with their levels.
    ready: Vec<(usize, Part)>,
    tiles_done: u64,
}

struct BegunTile {
    cells_to_come: u64,
    /// The tile's cells. `None` while all that have arrived are empty.
    cells: Option<Array2<f32>>,
}

impl Content {
    /// About how much memory the content takes on its way to the file.
    fn bytes(&self) -> u64 {
        match self {
            Self::Empty => 0,
            Self::Cells(cells) => 3 * (cells.len() * size_of::<f32>()) as u64,
            Self::Compressed(tiles) => tiles.bytes(),
        }
    }
}

impl Part {
    /// A part from `cells` in row order, with NaN in empty ones. An empty vector means that all are
    /// empty.
    pub fn of(band: usize, core: CellWindow, cells: Vec<f32>) -> Self {
        let content = if cells.is_empty() {
            Content::Empty
        } else {
            Content::Cells(cells_from_rows(cells, core.size[0] as usize))
        };
        Self { band, core, content }
    }
}

/// Writes and commits the file.
pub async fn write_cog<H: Host>(
    destination: Destination<'_, H>,
    description: Description,
    parts: Parts<'_>,
) -> Result<Written> {
    let Destination { host, file, name, budget, progress } = destination;
    let (samples, mut writer) = (description.samples, CogWriter::new(description));
    let sizes = writer.levels().to_vec();
    let total = (0..sizes.len()).map(|level| writer.tile_count(level) as u64).sum();
    let savings = &RefCell::new(vec![0; sizes.len()]);
    let overviews =
        &RefCell::new(Overviews { sizes, begun: FxHashMap::default(), ready: Vec::new(), tiles_done: 0 });
    let mut waiting = WaitingTiles::new(host, budget, &writer);
    let (mut parts, mut valid) = (parts.fuse(), 0);
    while !parts.is_done() || !overviews.borrow().ready.is_empty() {
        let next = stream::poll_fn(|context| {
            loop {
                if let Some(overview) = overviews.borrow_mut().ready.pop() {
                    return Poll::Ready(Some(Ok(overview)));
                }
                match std::task::ready!(parts.poll_next_unpin(context)) {
                    Some(Ok(Part { band, core, content: Content::Empty })) => {
                        overviews.borrow_mut().add(0, band, core, None)
                    }
                    part => return Poll::Ready(part.map(|part| Ok((0, part?)))),
                }
            }
        });
        let tasks = next.map(|next: Result<(usize, Part)>| Task {
            bytes: next.as_ref().map_or(0, |(_, part)| part.content.bytes()),
            future: async move {
                let (level, Part { band, core, content }) = next?;
                let made = match content {
                    Content::Cells(cells) => {
                        let saving = savings.borrow()[level];
                        host.run(CogTilesUnit::Compress { cells, samples, saving }, Vec::new()).await?.0
                    }
                    Content::Compressed(tiles) => tiles,
                    Content::Empty => fail!(Internal, "an empty part was to be compressed"),
                };
                Ok::<_, Error>((level, band, core, made))
            },
        });
        let mut results = ordered(tasks, budget.shared(2).units(host));
        while let Some((level, band, core, made)) = results.next().await.transpose()? {
            valid += if (level, band) == (0, 0) { made.valid } else { 0 };
            overviews.borrow_mut().add(level, band, core, Some(&made.half));
            for (tile, cells) in made.tiles.into_iter().zip(core.cut(TILE)) {
                let Some(tile) = tile else { continue };
                savings.borrow_mut()[level] += tile.saving;
                waiting.put(TilePlace { level, band, corner: cells.first }, tile).await?;
            }
            let done = overviews.borrow().tiles_done;
            progress(Progress { stage: Stage::Writing, done, total })?;
        }
    }

    let in_order = waiting.in_order(&mut writer, samples, &savings.take());
    let in_order = in_order.zip(stream::iter(1..)).map(|(tile, place): (_, u64)| {
        if place.is_multiple_of(TILES_BETWEEN_REPORTS) {
            progress(Progress { stage: Stage::Writing, done: total, total })?;
        }
        tile
    });
    let bytes = out_of_line(write_tiles(host, file, name, writer, in_order.boxed_local())).await?;
    Ok(Written { bytes, valid })
}

impl Overviews {
    /// Notes that `core` is done. `half` has its cells in the next level, unless they are empty.
    fn add(&mut self, level: usize, band: usize, core: CellWindow, half: Option<&Array2<f32>>) {
        self.tiles_done += core.cut(TILE).count() as u64;
        let (level, Some(&size)) = (level + 1, self.sizes.get(level + 1)) else { return };
        let halved =
            CellWindow { first: core.first.map(|at| at / 2), size: core.size.map(|cells| cells.div_ceil(2)) };
        let corner = halved.first.map(|at| at / TILE[0] * TILE[0]);
        let row_of_tiles = CellWindow::new(corner[0]..size[0], corner[1]..size[1].min(corner[1] + TILE[1]));
        for (tile, both) in row_of_tiles.cut(TILE).map_while(|tile| Some((tile, tile.overlap(&halved)?))) {
            let place = TilePlace { level, band, corner: tile.first };
            let begun =
                self.begun.entry(place).or_insert(BegunTile { cells_to_come: tile.cells(), cells: None });
            if let Some(half) = half {
                let [to, from] = [tile, halved].map(|window| {
                    [0, 1].map(|axis| {
                        let start = (both.first[axis] - window.first[axis]) as usize;
                        start..start + both.size[axis] as usize
                    })
                });
                let shape = (tile.size[1] as usize, tile.size[0] as usize);
                let cells = begun.cells.get_or_insert_with(|| Array2::from_elem(shape, f32::NAN));
                cropped(cells.view_mut(), to).assign(&cropped(half.view(), from));
            }
            begun.cells_to_come -= both.cells();
            if begun.cells_to_come == 0 {
                match self.begun.remove(&place).and_then(|begun| begun.cells) {
                    Some(cells) => {
                        self.ready.push((level, Part { band, core: tile, content: Content::Cells(cells) }))
                    }
                    None => self.add(level, band, tile, None),
                }
            }
        }
    }
}
