//! Writing a raster's compressed tiles.

use futures::{StreamExt, stream::LocalBoxStream};
use swathe_core::{Output, Result};
use swathe_formats::cog::CogWriter;

/// Tiles are gathered into writes of about this size.
const WRITE_BYTES: usize = 1 << 20;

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
