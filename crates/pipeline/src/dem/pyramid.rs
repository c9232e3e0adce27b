//! Building a COG from its full-resolution tiles, holding one row of tiles of each overview.
//!
//! The file has its coarsest level first, which is the last to be known. So tiles wait in a temporary file.

use std::ops::Range;

use futures::{StreamExt, future::try_join_all, stream};
use swathe_core::{Host, Output, Result};
use swathe_formats::{
    cog::{CogWriter, Description, TILE_SIDE},
    raster::CellWindow,
};
use swathe_raster::Patch;

use super::{PATCH_WIDTH, cores};
use crate::{
    work::{Encoding, Made, PatchUnit, Treatment},
    write::Appender,
    write_raster::write_tiles,
};

pub struct Pyramid<'a, H: Host> {
    host: &'a H,
    encoding: Encoding,
    writer: CogWriter,
    spool: Appender<H::Output>,
    levels: Vec<Level>,
}

struct Level {
    size: [u32; 2],
    /// Where each is in the spool.
    tiles: Vec<Range<u64>>,
    /// The rows of an overview that are not yet in tiles.
    waiting: Vec<Vec<f32>>,
}

impl<'a, H: Host> Pyramid<'a, H> {
    pub async fn new(host: &'a H, description: Description) -> Result<Self> {
        let (encoding, writer) = (Encoding::Tiles(description.samples), CogWriter::new(description));
        let level = |&size| Level { size, tiles: Vec::new(), waiting: vec![Vec::new(); TILE_SIDE] };
        let levels = writer.levels().iter().map(level).collect();
        Ok(Self { host, encoding, writer, spool: Appender::new(host.scratch().await?), levels })
    }

    /// Takes the next tiles of full resolution, and makes those of the overviews that they complete.
    pub async fn add(&mut self, core: CellWindow, made: Made) -> Result<()> {
        let mut ready = vec![(core, made)];
        for level in 0..self.levels.len() {
            for (core, made) in &ready {
                for tile in &made.tiles {
                    self.levels[level].tiles.push(self.spool.length..self.spool.length + tile.len() as u64);
                    self.spool.append(tile).await?;
                }
                if let Some(next) = self.levels.get_mut(level + 1) {
                    let rows = next.waiting[core.first[1] as usize / 2 % TILE_SIDE..].iter_mut();
                    rows.zip(made.half.chunks_exact(core.size[0].div_ceil(2) as usize))
                        .for_each(|(row, half)| row.extend(half));
                }
            }
            let (last, [width, height]) = (ready[ready.len() - 1].0, self.levels[level].size);
            let (right, bottom) = (last.range(0).end, last.range(1).end);
            let is_complete =
                right == width && (bottom == height || (bottom as usize).is_multiple_of(2 * TILE_SIDE));
            let Some(next) = self.levels.get_mut(level + 1).filter(|_| is_complete) else { break };
            let top = last.first[1] / 2 / TILE_SIDE as u32 * TILE_SIDE as u32;
            let strip = CellWindow::new(0..next.size[0], top..bottom.div_ceil(2));
            let (host, encoding) = (self.host, self.encoding);
            let units = cores(strip, [PATCH_WIDTH, TILE_SIDE as u32]).map(|core| {
                let unit = PatchUnit { patch: next.patch(core), treatment: Treatment::Keep, encoding };
                async move { host.run(unit, Vec::new()).await.map(|(made, _)| (core, made)) }
            });
            ready = try_join_all(units).await?;
            next.waiting.iter_mut().for_each(Vec::clear);
        }
        Ok(())
    }

    /// Returns the file's length.
    pub async fn finish(self, file: H::Output) -> Result<u64> {
        let places = self.levels.into_iter().rev().flat_map(|level| level.tiles);
        let tiles = stream::unfold((self.spool.file, places), async |(mut spool, mut places)| {
            Some((spool.read(places.next()?).await, (spool, places)))
        });
        write_tiles(file, self.writer, tiles.boxed_local()).await
    }
}

impl Level {
    fn patch(&self, core: CellWindow) -> Patch {
        let [width, height] = core.size.map(|cells| cells as usize);
        let rows = self.waiting[..height].iter().map(|row| &row[core.first[0] as usize..][..width]);
        Patch {
            top: core.first[1] as i32,
            width,
            core: [0..width, 0..height],
            cells: rows.collect::<Vec<_>>().concat(),
        }
    }
}
