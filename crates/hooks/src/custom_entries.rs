//! Passing entries to a user's hook as plain fields, and rebuilding entries from what it returns.

use swathe_core::{Arguments, ErrorCode, HookContext, HookStage, Host, Result, fail, is_url, paths};
use swathe_engine::custom::{Custom, failure};
use swathe_entries::{context::Context, item::Item, names::item_at_url};

/// The field that holds an entry's original index, so that it is recognised after any change or
/// copy.
const PLACE: &str = "_place";

/// Runs a custom hook on the entries that have not failed. Entries that it adds belong to `module`.
pub async fn apply_custom<H: Host>(
    custom: &Custom,
    cx: &Context<'_, H>,
    module: Option<usize>,
    args: &Arguments,
    items: &mut Vec<Item>,
) -> Result<()> {
    let (stage, outdir) = (cx.step.get().0, cx.options.outdir.clone().unwrap_or_else(|| ".".to_owned()));
    let context = HookContext { args: args.clone(), stage, outdir, source: None, epsg: None };
    let lend = |(place, item): (usize, &Item)| {
        item.fields.clone().into_iter().chain([(PLACE.to_owned(), place.into())]).collect()
    };
    let mut entries = items.iter().enumerate().filter(|(_, item)| !item.has_failed()).map(lend).collect();
    custom.hook.entries(&mut entries, &context).await.map_err(failure)?;

    let mut taken = Vec::new();
    for mut fields in entries {
        let old = fields.shift_remove(PLACE).and_then(|place| items.get(place.as_u64()? as usize));
        let module = old.map(|old| old.module).or(module).unwrap_or(0);
        let mut item = Item {
            module,
            fields,
            held: None,
            is_beside_archives: old.is_some_and(|old| old.is_beside_archives),
            in_memory: old.and_then(|old| old.in_memory.clone()),
        };
        if !item.has_failed() {
            locate(cx, &mut item, old).await.map_err(failure)?;
        }
        taken.push(item);
    }
    let mut outcome = Ok(());
    for item in taken.iter_mut().filter(|item| item.has_failed()) {
        let reason = item.text("error_message").unwrap_or("it marked the entry as failed");
        let error = ErrorCode::Damaged.error(reason).in_file(item.path());
        item.fail(&error, stage, &custom.declared.name);
        outcome = outcome.and_then(|()| cx.notes.borrow_mut().skip_or_fail(error));
    }
    items.retain(Item::has_failed);
    items.splice(..0, taken);
    outcome
}

/// Finds where the bytes of an entry are, now that the hook may have changed its `url` or `dst_fn`.
async fn locate<H: Host>(cx: &Context<'_, H>, item: &mut Item, old: Option<&Item>) -> Result<()> {
    let (url, path) = (item.url().to_owned(), item.path().to_owned());
    let (has_same_url, has_same_path) =
        old.map_or((false, false), |old| (old.url() == url, old.path() == path));
    let is_manifest = cx.step.get().0 == HookStage::Manifest;
    let folder = &cx.recipe.modules[item.module].folder;
    if has_same_path && (has_same_url || !is_manifest) {
        item.held = old.and_then(|old| old.held.clone());
    } else if is_manifest && has_same_url && !path.is_empty() {
        item.set("dst_fn", paths::join(folder, &path));
        item.fields.shift_remove("status");
    } else if is_manifest && is_url(&url) && !url.starts_with("file:") {
        // The old path belongs to the old URL's file, so the new URL needs its own.
        let is_unnamed = has_same_path || path.is_empty();
        let name = if is_unnamed { paths::contained(item_at_url(&url).path())? } else { path };
        item.set("dst_fn", paths::join(folder, &name));
        item.fields.shift_remove("status");
    } else {
        let path = if has_same_path || path.is_empty() { paths::without_file_scheme(&url) } else { &path };
        if path.is_empty() {
            fail!(HookFailed, "it gave an entry with neither `url` nor `dst_fn`");
        }
        if is_url(path) {
            fail!(HookFailed, "it gave a URL to fetch, which only a hook at the manifest stage can do");
        }
        let Some(file) = cx.host.inspect(path).await?.filter(|entry| !entry.directory) else {
            fail!(HookFailed, "it gave an entry for {path}, and there is no such file");
        };
        let found = Item::found(cx.host, &file).await?;
        item.set("dst_fn", found.path());
        if is_manifest || url.is_empty() {
            item.set("url", found.url());
        }
        item.set("status", 0);
        item.held = found.held;
    }
    Ok(())
}
