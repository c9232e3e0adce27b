//! Choosing the files that a hook delivers into one folder.

use swathe_core::{Host, Result, Spelling, fail, paths};
use swathe_entries::{context::Context, item::Item};

/// The artifacts whose path holds any part of `wanted`, or else the entries' own files. No two have one name.
pub fn deliverables<'i, H: Host>(
    cx: &Context<'_, H>,
    items: &'i [Item],
    wanted: Option<&Spelling>,
) -> Result<Vec<&'i str>> {
    let good = items.iter().filter(|item| item.held.is_some() && !item.has_failed());
    let mut sources: Vec<&str> = match wanted.map(Spelling::items) {
        None => good.map(Item::path).collect(),
        Some(wanted) => {
            let artifacts = good.flat_map(Item::artifacts).map(|(_, path)| path);
            artifacts.filter(|path| wanted.iter().any(|part| path.contains(part))).collect()
        }
    };
    sources.sort_by_key(|path| (paths::split(path).1, *path));
    sources.dedup();
    if let Some(pair) = sources.windows(2).find(|pair| paths::split(pair[0]).1 == paths::split(pair[1]).1) {
        fail!(InvalidArgument, "{} and {} have the same name", pair[0], pair[1]);
    }
    if sources.is_empty() && !items.is_empty() {
        cx.warn(cx.step.get().1, "no artifact matches, so nothing was copied");
    }
    Ok(sources)
}
