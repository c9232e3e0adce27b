//! Writing a finished grid, with its tiles compressed in the workers.

use futures::{StreamExt, stream};
use swathe_core::{Host, Output, Result, Task, ordered};
use swathe_formats::cog::{CogWriter, Description, TILE_SIDE, compress_tile};
use swathe_raster::{NODATA, Raster};

use crate::{Observer, Progress, Stage, TileUnit, drive::unit_limits, write::Target};

/// Tiles are gathered into writes of about this size.
const WRITE_BYTES: usize = 1 << 20;

/// Writes `raster` as a Cloud Optimized GeoTIFF, and returns the file's length.
pub async fn write_raster<H: Host>(
    host: &H,
    output: &Target,
    raster: Raster,
    description: Description,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<u64> {
    let mut writer = CogWriter::new(description);
    let mut levels = vec![raster];
    while levels.len() < writer.levels() {
        levels.push(levels[levels.len() - 1].overview());
    }
    let places = writer.tiles();
    let total = places.len() as u64;
    let tasks = places.into_iter().map(|place| {
        let cells = levels[place.level].square(place.band, place.corner, TILE_SIDE);
        let future = async {
            let Some(cells) = cells else { return Ok(None) };
            host.run(TileUnit, bytemuck::cast_slice(&cells).to_vec()).await.map(|(tile, _)| Some(tile))
        };
        Task { bytes: (TILE_SIDE * TILE_SIDE * 8) as u64, future }
    });
    let mut tiles = ordered(stream::iter(tasks), unit_limits(host)).zip(stream::iter(1..));

    let mut file = host.create(&output.name, output.overwrite).await?;
    let (mut unwritten, mut blank) = (Vec::new(), Vec::new());
    while let Some((tile, done)) = tiles.next().await {
        let tile = tile?;
        // Empty tiles are written out too, because many readers mishandle sparse files.
        if tile.is_none() && blank.is_empty() {
            blank = compress_tile(&NODATA.to_le_bytes().repeat(TILE_SIDE * TILE_SIDE))?;
        }
        writer.append(tile.as_deref().unwrap_or(&blank), &mut unwritten);
        if unwritten.len() >= WRITE_BYTES || done == total {
            file.write(writer.length() - unwritten.len() as u64, &unwritten).await?;
            unwritten.clear();
        }
        observer.progress(Progress { stage: Stage::Writing, done, total })?;
    }
    file.write(0, &writer.head()).await?;
    file.commit().await?;
    Ok(writer.length())
}
