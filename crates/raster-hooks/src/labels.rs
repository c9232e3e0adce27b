//! The tags and band names of a hook's output.

use swathe_core::{File, Host, HostFile, Output, Result};
use swathe_entries::context::Context;
use swathe_formats::{
    cog::Description,
    geotiff::{Labels, Relabelled, relabel, tags},
};
use swathe_job::target::{Appender, Target};
use swathe_products::write_raster::remove_companions;

const COPY_BYTES: u64 = 4 << 20;

/// Gives a raster the tags of any `old` one that it stands for, and then the new `labels`.
pub async fn carry(old: Option<&impl File>, labels: Labels, new: &mut Description) -> Result<()> {
    labels.check_fit(new.bands.len())?;
    let is_kept =
        |(name, _): &(String, String)| !labels.tags.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
    if let Some(old) = old {
        new.metadata.extend(tags(old).await?.into_iter().filter(is_kept));
    }
    new.metadata.extend(labels.tags);
    new.bands.iter_mut().zip(labels.band_names).for_each(|(band, name)| band.0 = name);
    Ok(())
}

/// Writes `target` by changing only the header of a `dem` that the run made. Returns false if that is not one of
/// Swathe's COGs.
pub async fn relabel_made<H: Host>(
    cx: &Context<'_, H>,
    dem: &str,
    target: &Target,
    labels: &Labels,
) -> Result<bool> {
    let Some(entry) = cx.host.inspect(dem).await? else { return Ok(false) };
    let old = HostFile(cx.host, &entry);
    let Some(Relabelled { head, tiles }) = relabel(&old, labels).await? else { return Ok(false) };
    let replaced = cx.host.inspect(&target.name).await?;
    let is_in_place = replaced.as_ref().is_some_and(|file| file.location == entry.location);
    if is_in_place && labels.tags.is_empty() && labels.band_names.is_empty() {
        return cx.host.ledger.note_made(cx.host, std::slice::from_ref(&target.name)).await.map(|()| true);
    }
    let mut new = Appender::new(target.create(cx.host).await?);
    new.append(&head).await?;
    for start in tiles.clone().step_by(COPY_BYTES as usize) {
        new.append(&old.read(start..tiles.end.min(start + COPY_BYTES)).await?).await?;
    }
    new.file.commit().await?;
    if let Some(replaced) = replaced.filter(|_| !is_in_place) {
        remove_companions(cx.host, &target.name, &replaced).await?;
    }
    Ok(true)
}
