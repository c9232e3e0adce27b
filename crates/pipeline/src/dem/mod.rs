//! Making one raster from another, patch by patch. Memory grows with the width of the DEM, and not with its area.

mod pyramid;
mod rows;

use std::cell::Cell;

use futures::{StreamExt, stream};
use swathe_core::{File, Grouped, Host, Limits, Output, Result, Task, apart, fail, ordered};
use swathe_formats::{
    Piece,
    cog::{Description, TILE_SIDE},
    png::PngWriter,
    raster::{CellWindow, Purpose, Raster},
};
use swathe_raster::{Fill, Hillshade, NODATA};

use self::{
    pyramid::Pyramid,
    rows::{Blocks, Rows},
};
use crate::{
    Progress, Stage,
    drive::{fetch, unit_limits},
    work::{Block, Encoding, HeightsUnit, PatchUnit},
    write::Appender,
};

/// A multiple of two tiles, so that halves fall on whole tiles.
const PATCH_WIDTH: u32 = 4 * TILE_SIDE as u32;
const PNG_PATCH_CELLS: u32 = 1 << 18;
const MAX_SIDE: u32 = 1 << 24;
/// Of patches that are with the workers, or blocks.
const WINDOW_BYTES: u64 = 256 << 20;

pub enum Operation {
    Fill(Fill),
    Shade(Hillshade),
}

/// A raster to make.
pub struct Product {
    pub operation: Operation,
    pub description: Description,
    /// Whether it is a PNG in place of a COG.
    pub is_png: bool,
}

pub struct Written {
    pub bytes: u64,
    /// Cells that hold a value.
    pub valid: u64,
}

impl Product {
    /// Writes and commits `file`. The rows that it holds at once may take `budget` bytes.
    pub async fn write<H: Host>(
        self,
        host: &H,
        (blocks, budget): (Blocks<'_>, u64),
        file: H::Output,
        progress: &mut dyn FnMut(Progress) -> Result<()>,
    ) -> Result<Written> {
        let Self { operation, description, is_png } = self;
        let size @ [width, height] = description.size;
        if width.max(height) > MAX_SIDE {
            fail!(
                TooLarge,
                "it has {width} by {height} cells, and the limit is {} a side",
                Grouped(MAX_SIDE.into())
            );
        }
        let (encoding, step) = match is_png {
            true => (Encoding::Png, [width, (PNG_PATCH_CELLS / width).max(1)]),
            false => (Encoding::Tiles(description.samples), [PATCH_WIDTH, TILE_SIDE as u32]),
        };
        let (operation, whole) = (&operation, CellWindow { first: [0; 2], size });
        let start = Some((Rows::new(blocks, size, budget), cores(whole, step)));
        let tasks = stream::unfold(start, async |going| {
            let (mut rows, mut cores) = going?;
            let core = cores.next()?;
            let cut = apart(rows.cut(core, operation)).await;
            let (bytes, next) = match &cut {
                Ok((patch, _)) => (patch.cells.len() as u64 * 12, Some((rows, cores))),
                Err(_) => (0, None),
            };
            let future = async move {
                let (patch, treatment) = cut?;
                host.run(PatchUnit { patch, treatment, encoding }, Vec::new())
                    .await
                    .map(|(made, _)| (core, made))
            };
            Some((Task { bytes, future }, next))
        });
        let mut results = ordered(tasks, limits(host));
        let (mut file, mut valid, mut done) = (Appender::new(file), 0, 0);
        let total = u64::from(width.div_ceil(step[0])) * u64::from(height.div_ceil(step[1]));
        let mut next = async || {
            let Some((core, made)) = results.next().await.transpose()? else { return Ok(None) };
            (valid, done) = (valid + made.valid, done + 1);
            progress(Progress { stage: Stage::Writing, done, total }).map(|()| Some((core, made)))
        };
        let bytes = if is_png {
            let (mut png, start) = PngWriter::new(size);
            file.append(&start).await?;
            while let Some(rows) = next().await?.and_then(|(_, made)| made.png) {
                file.append(&png.append(rows)).await?;
            }
            file.append(&png.finish()).await?;
            file.file.commit().await.map(|()| file.length)?
        } else {
            let mut pyramid = Pyramid::new(host, description).await?;
            while let Some((core, made)) = next().await? {
                apart(pyramid.add(core, made)).await?;
            }
            apart(pyramid.finish(file.file)).await?
        };
        Ok(Written { bytes, valid })
    }
}

fn limits(host: &impl Host) -> Limits {
    Limits { bytes: WINDOW_BYTES, ..unit_limits(host) }
}

/// `whole`, cut up a row at a time.
fn cores(whole: CellWindow, [width, height]: [u32; 2]) -> impl Iterator<Item = CellWindow> {
    let cuts = move |axis: usize, step: u32| {
        let end = whole.range(axis).end;
        whole.range(axis).step_by(step as usize).map(move |start| start..end.min(start + step))
    };
    cuts(1, height)
        .flat_map(move |rows| cuts(0, width).map(move |columns| CellWindow::new(columns, rows.clone())))
}

/// One band of a file. It sets `is_rounded` on meeting a height that `f32` cannot hold.
pub fn blocks_of_file<'a, H: Host>(
    host: &'a H,
    (raster, file): (&'a dyn Raster, &'a dyn File),
    band: usize,
    is_rounded: &'a Cell<bool>,
) -> Blocks<'a> {
    let windows = raster.windows(vec![raster.layout().whole()], 1, Purpose::Cells);
    let task = move |piece: Result<Piece>| Task {
        bytes: piece.as_ref().map_or(0, |piece| piece.memory),
        future: async move {
            let Piece { bytes, detail, .. } = piece?;
            let unit = HeightsUnit { decoder: raster.decoder(&[band])?, detail };
            let (block, _) = host.run(unit, fetch(file, bytes).await?).await?;
            is_rounded.set(is_rounded.get() || block.is_rounded);
            Ok(block)
        },
    };
    ordered(raster.pieces(file, windows, &[band]).map(task), limits(host)).boxed_local()
}

/// The first band of a grid that is in memory.
pub fn blocks_of_grid(raster: &swathe_raster::Raster) -> Blocks<'_> {
    let block = |window: CellWindow| {
        let [width, height] = window.size.map(|cells| cells as usize);
        let cells = match raster.square(0, window.first, TILE_SIDE) {
            Some(square) => {
                let cells = square.chunks_exact(TILE_SIDE).take(height).flat_map(|row| &row[..width]);
                cells.map(|&z| if z == NODATA { f32::NAN } else { z }).collect()
            }
            None => vec![f32::NAN; width * height],
        };
        Ok(Block { window, cells, is_rounded: false })
    };
    let whole = CellWindow { first: [0; 2], size: raster.size() };
    stream::iter(cores(whole, [TILE_SIDE as u32; 2]).map(block)).boxed_local()
}
