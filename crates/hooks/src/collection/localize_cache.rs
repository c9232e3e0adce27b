//! The `localize-cache` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, fail, paths};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// The files that say where a file's data lies, or hold the rest of it. Each ending follows its stem or its whole name.
const COMPANIONS: [&str; 11] =
    ["ige", "prj", "tfw", "tifw", "tiffw", "wld", "aux.xml", "msk", "shx", "dbf", "cpg"];

/// Copies each entry's file, with its `.prj` and the like, into one folder, where later hooks then find it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LocalizeCacheArgs {
    /// The folder. Default: the output folder.
    pub target_dir: Option<String>,
    /// Must be false, since Swathe makes no links.
    pub symlink: bool,
    /// Replaces files that exist.
    pub overwrite: bool,
}

impl EntryHook for LocalizeCacheArgs {
    const NAMES: &'static [&'static str] = &["localize-cache", "localize_cache"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        if self.symlink {
            fail!(Unsupported, "Swathe makes no links; leave `symlink` out to copy the files");
        }
        Ok(())
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        for item in items.iter_mut().filter(|item| item.held.is_some() && !item.has_failed()) {
            let name = paths::join(self.target_dir.as_deref().unwrap_or("."), item.name());
            let (file, target) = (cx.open(item).await, cx.target(&name, self.overwrite));
            let file = file.map_err(|error| error.in_file(item.path()))?;
            let old = cx.host.inspect(&target.name).await?;
            let is_there = old.as_ref().is_some_and(|old| old.location == file.location);
            if !is_there && cx.copy(&file, &target).await? {
                if old.is_some() {
                    remove_old_companions(cx, &target.name).await?;
                }
                cx.outputs.borrow_mut().push(target.name.clone());
            }
            if !is_there && item.origin().is_none() {
                self.copy_companions(cx, item.path(), &name).await?;
            }
            let path = paths::absolute(cx.host, &target.name).await?;
            item.set("dst_fn", &*path);
            item.held = Some(path);
        }
        Ok(())
    }
}

impl LocalizeCacheArgs {
    /// Copies the companions of the file at `path` to beside its `copy`.
    async fn copy_companions<H: Host>(&self, cx: &Context<'_, H>, path: &str, copy: &str) -> Result<()> {
        let ((from, name), to) = (paths::split(path), paths::split(copy).0);
        for spellings in companions(name) {
            for name in spellings {
                let Some(file) = cx.host.inspect(&format!("{from}{name}")).await? else { continue };
                let target = cx.target(&format!("{to}{name}"), self.overwrite);
                if !file.directory && cx.copy(&file, &target).await? {
                    cx.outputs.borrow_mut().push(target.name);
                }
                // A disk that ignores case has the file under both spellings.
                break;
            }
        }
        Ok(())
    }
}

/// Each companion that the file `name` may have, in both spellings.
fn companions(name: &str) -> impl Iterator<Item = [String; 2]> {
    [paths::stem(name), name].into_iter().flat_map(|start| {
        COMPANIONS.map(|ending| [format!("{start}.{ending}"), format!("{start}.{}", ending.to_uppercase())])
    })
}

/// Some endings go with one format only. Beside any other, a `.dbf` is a table in its own right.
fn may_own(name: &str, companion: &str) -> bool {
    let ending = paths::extension(name);
    match &*paths::extension(companion) {
        "shx" | "dbf" | "cpg" => ending == "shp",
        "ige" => ending == "img",
        "tfw" | "tifw" | "tiffw" => ending.starts_with("tif"),
        _ => true,
    }
}

/// Removes the companions of the file that the one at `path` has replaced. Those that follow its stem stay if another
/// file has that stem, since they may be that file's.
async fn remove_old_companions<H: Host>(cx: &Context<'_, H>, path: &str) -> Result<()> {
    let ((folder, name), mut found) = (paths::split(path), Vec::new());
    for companion in companions(name).flatten().filter(|companion| may_own(name, companion)) {
        found.extend(cx.host.inspect(&format!("{folder}{companion}")).await?.map(|_| companion));
    }
    if found.is_empty() {
        return Ok(());
    }
    let Some(directory) = cx.host.inspect(&format!("{folder}.")).await? else { return Ok(()) };
    let shares_stem = |other: &String| paths::stem(other) == paths::stem(name) && other != name;
    if cx.host.list(&directory).await?.iter().any(|other| shares_stem(other) && !found.contains(other)) {
        found.retain(|companion| companion.starts_with(&format!("{name}.")));
    }
    for companion in found {
        cx.remove_stale(&format!("{folder}{companion}")).await?;
    }
    Ok(())
}
