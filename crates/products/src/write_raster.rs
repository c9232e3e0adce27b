//! Writing a raster's compressed tiles.

use futures::{StreamExt, stream::LocalBoxStream};
use swathe_core::{Entry, Host, Output, Result};
use swathe_formats::{auxiliary::OVERRIDING, cog::CogWriter};
use swathe_job::observer::Progress;
use swathe_spill::budget::Budget;

/// Tiles are gathered into writes of about this size.
const WRITE_BYTES: usize = 1 << 20;

/// A file that has been started, and what is needed to fill it.
pub struct Destination<'a, H: Host> {
    pub host: &'a H,
    pub file: H::Output,
    pub name: &'a str,
    pub budget: Budget,
    pub progress: &'a mut dyn FnMut(Progress) -> Result<()>,
}

/// Writes and commits a file of compressed tiles, which come in the order of [`CogWriter::tiles`].
pub async fn write_tiles<H: Host>(
    host: &H,
    mut file: H::Output,
    name: &str,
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
    let replaced = host.inspect(name).await?;
    file.commit().await?;
    if let Some(replaced) = replaced {
        remove_companions(host, name, &replaced).await?;
    }
    Ok(writer.length())
}

/// Removes the files that described the replaced raster. If `name` is a link, they may be beside either end of it.
pub async fn remove_companions(host: &impl Host, name: &str, replaced: &Entry) -> Result<()> {
    for raster in [name, &replaced.location] {
        for path in OVERRIDING.map(|ending| format!("{raster}.{ending}")) {
            if matches!(host.inspect(&path).await, Ok(Some(found)) if !found.directory) {
                host.remove(&path).await?;
            }
        }
    }
    Ok(())
}
