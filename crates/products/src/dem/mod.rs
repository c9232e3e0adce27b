//! Making one raster from another, patch by patch. Memory grows with the width of the DEM, and not with its area.

mod rows;
mod scout;

use std::cell::Cell;

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{File, Grouped, Host, Output, Result, Task, fail, ordered, out_of_line};
use swathe_engine::driver::fetch;
use swathe_formats::{
    Piece,
    cog::{Description, TILE_SIDE},
    png::PngWriter,
    raster::{CellWindow, Purpose, Raster},
};
use swathe_job::{
    observer::{Progress, Stage},
    target::Appender,
};
use swathe_raster::{Fill, Hillshade, Known};
use swathe_spill::{budget::Budget, scratch::BlockStore};

pub use self::scout::Blocks;
use self::{rows::Rows, scout::Scout};
use crate::{
    dem_units::{Encoding, HeightsUnit, PatchUnit},
    outline::Outline,
    pyramid::{Part, Written, write_cog},
};

/// Whole tiles.
pub const PATCH_SIZE: [u32; 2] = [4 * TILE_SIDE as u32, TILE_SIDE as u32];
const PNG_PATCH_CELLS: u32 = 1 << 18;
const MAX_SIDE: u32 = 1 << 24;

#[allow(clippy::large_enum_variant, reason = "a run has one for each raster that it writes")]
pub enum Operation {
    Fill(Fill, Option<Box<Outline>>),
    Shade(Hillshade),
}

/// A raster to make.
pub struct Product {
    pub operation: Operation,
    pub description: Description,
    /// Whether it is a PNG in place of a COG.
    pub is_png: bool,
}

impl Operation {
    fn fill(&self) -> Option<Fill> {
        if let Self::Fill(fill, _) = self { Some(*fill) } else { None }
    }

    /// The cells that a patch has around its core.
    fn margin(&self) -> u32 {
        self.fill().map_or(1, |fill| fill.smoothing)
    }

    /// The memory that must be held for a DEM of `size` that comes in blocks so high. Fails if `budget` lacks it.
    pub fn claim_rows(&self, [width, height]: [u32; 2], block_rows: u32, budget: Budget) -> Result<u64> {
        // The band of rows, and as much as a row of patches for the overviews.
        let rows = height.min(block_rows.saturating_add(PATCH_SIZE[1] + 2 * self.margin()))
            + height.min(PATCH_SIZE[1]);
        let known = self.fill().map_or(0, |fill| height.min(fill.max_dist as u32) / PATCH_SIZE[1] + 6);
        let column = u64::from(rows) * size_of::<f32>() as u64 + u64::from(known) * size_of::<Known>() as u64;
        let bytes = u64::from(width) * column;
        budget.check_held(bytes, &format!("rows of {} cells", Grouped(width.into()))).map(|()| bytes)
    }
}

impl Product {
    /// Writes and commits `file`, which comes with its name.
    pub async fn write<'a, H: Host>(
        self,
        host: &'a H,
        (blocks, block_rows, budget): (Blocks<'a>, u32, Budget),
        file: (H::Output, &str),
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
        let claimed = operation.claim_rows(size, block_rows, budget)?;
        let scout =
            Scout::new(blocks, size, operation.fill(), BlockStore::new(host, budget.beside(claimed).held()));

        let step = if is_png { [width, (PNG_PATCH_CELLS / width).max(1)] } else { PATCH_SIZE };
        let (operation, cores) = (&operation, CellWindow { first: [0; 2], size }.cut(step));
        let parts = stream::try_unfold((Rows::new(scout, size), cores), async |(mut rows, mut cores)| {
            let Some(core) = cores.next() else { return Ok(None) };
            out_of_line(rows.advance(core, operation)).await?;
            let work = (is_png || !rows.is_empty(core, operation)).then(|| rows.cut(core, operation));
            Ok(Some((Part { band: 0, core, work }, (rows, cores))))
        });
        if !is_png {
            return out_of_line(write_cog(host, (description, parts.boxed_local()), budget, file, progress))
                .await;
        }

        let tasks = parts.boxed_local().map(|part| Task {
            bytes: 3 * size_of::<f32>() as u64 * u64::from(width) * u64::from(step[1] + 2),
            future: async move {
                let Some((patch, treatment)) = part?.work else { fail!(Internal, "a patch is missing") };
                host.run(PatchUnit { patch, treatment, encoding: Encoding::Png }, Vec::new()).await
            },
        });
        let mut results = ordered(tasks, budget.shared(2).units(host));
        let ((mut png, start), mut file) = (PngWriter::new(size), Appender::new(file.0));
        let (mut valid, mut done, total) = (0, 0, height.div_ceil(step[1]).into());
        file.append(&start).await?;
        while let Some((made, _)) = results.try_next().await? {
            (valid, done) = (valid + made.valid, done + 1);
            progress(Progress { stage: Stage::Writing, done, total })?;
            file.append(&made.png.map(|rows| png.append(rows)).unwrap_or_default()).await?;
        }
        file.append(&png.finish()).await?;
        file.file.commit().await.map(|()| Written { bytes: file.length, valid })
    }
}

/// How many rows [`blocks_of_file`] begins before the first of them is whole.
pub fn block_rows(raster: &dyn Raster) -> u32 {
    let layout = raster.layout();
    // A very large tile comes in several windows, all ahead of the tile to its east.
    let tile_rows = if layout.block[0] < layout.size[0] { layout.block[1] } else { 0 };
    let first = raster.windows(vec![layout.whole()], 1, Purpose::Cells).next();
    first.map_or(0, |window| window.size[1]).max(tile_rows)
}

/// One band of a file. It sets `is_rounded` on meeting a height that `f32` cannot hold.
pub fn blocks_of_file<'a, H: Host>(
    host: &'a H,
    (raster, file): (&'a dyn Raster, &'a dyn File),
    band: usize,
    budget: Budget,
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
    ordered(raster.pieces(file, windows, &[band]).map(task), budget.shared(2).units(host)).boxed_local()
}
