//! Writing a finished grid, with its tiles compressed in the workers.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Host, Output, Result, Task, ordered};
use swathe_formats::cog::{CogWriter, Description, TILE_SIDE, compress_tile};
use swathe_raster::{NODATA, Raster};

use crate::{Progress, Stage, TileUnit, drive::unit_limits};

/// Tiles are gathered into writes of about this size.
const WRITE_BYTES: usize = 1 << 20;

/// Writes `raster` as a Cloud Optimized GeoTIFF, and returns the file's length.
pub async fn write_raster<H: Host>(
    host: &H,
    file: H::Output,
    raster: Raster,
    description: Description,
    progress: &mut dyn FnMut(Progress) -> Result<()>,
) -> Result<u64> {
    let writer = CogWriter::new(description);
    let mut levels = vec![raster];
    while levels.len() < writer.levels().len() {
        levels.push(levels[levels.len() - 1].overview());
    }
    let places = writer.tiles();
    let total = places.len() as u64;
    let tasks = places.into_iter().map(|place| {
        let cells = levels[place.level].square(place.band, place.corner, TILE_SIDE);
        let future = async {
            let Some(cells) = cells else { return Ok(None) };
            host.run(TileUnit, bytemuck::cast_slice(&cells).to_vec())
                .await
                .map(|(tile, _)| Some(tile.into_vec()))
        };
        Task { bytes: (TILE_SIDE * TILE_SIDE * 8) as u64, future }
    });
    let mut blank = Vec::new();
    let tiles = ordered(stream::iter(tasks), unit_limits(host)).zip(stream::iter(1..)).map(|(tile, done)| {
        let tile: Option<Vec<u8>> = tile?;
        // Empty tiles are written out too, because many readers mishandle sparse files.
        if tile.is_none() && blank.is_empty() {
            blank = compress_tile(&NODATA.to_le_bytes().repeat(TILE_SIDE * TILE_SIDE))?;
        }
        progress(Progress { stage: Stage::Writing, done, total })?;
        Ok(tile.unwrap_or_else(|| blank.clone()))
    });
    write_tiles(file, writer, tiles.boxed_local()).await
}

/// Writes and commits a file of compressed tiles, which come in the order of [`CogWriter::tiles`].
pub async fn write_tiles(
    mut file: impl Output,
    mut writer: CogWriter,
    mut tiles: LocalBoxStream<'_, Result<Vec<u8>>>,
) -> Result<u64> {
    let mut unwritten = Vec::new();
    while let Some(tile) = tiles.next().await {
        if unwritten.len() >= WRITE_BYTES {
            file.write(writer.length() - unwritten.len() as u64, &unwritten).await?;
            unwritten.clear();
        }
        writer.append(&tile?, &mut unwritten);
    }
    file.write(writer.length() - unwritten.len() as u64, &unwritten).await?;
    file.write(0, &writer.head()).await?;
    file.commit().await?;
    Ok(writer.length())
}
