//! Bringing entries' files to this machine.

use swathe_core::{Host, Limits, Result, is_url};

use super::{Context, Item};

const DEFAULT_DOWNLOADS: usize = 6;

/// Fetches each entry that is not here yet to its `dst_fn`.
pub async fn fetch<H: Host>(cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
    let limits =
        Limits { tasks: cx.options.downloads.map_or(DEFAULT_DOWNLOADS, usize::from), bytes: u64::MAX };
    let fetch = async |item: &mut Item| {
        if item.held.is_none() {
            let is_download = is_url(item.location());
            if !is_download || !is_cached(cx, item).await? {
                cx.copy(&cx.open(item).await?, &cx.target(item.path(), is_download)).await?;
            }
            item.held = Some(item.path().to_owned());
            item.set("status", 0);
        }
        Ok(None)
    };
    cx.each_within(limits, items, fetch).await
}

/// Whether an earlier run's download stands.
pub async fn is_cached<H: Host>(cx: &Context<'_, H>, item: &Item) -> Result<bool> {
    Ok(!cx.options.refresh && cx.host.inspect(item.path()).await?.is_some_and(|file| !file.directory))
}
