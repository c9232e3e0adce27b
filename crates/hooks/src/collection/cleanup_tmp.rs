//! The `cleanup_tmp` hook.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Entry, HookStage, Host, Result, is_url};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Deletes the files that this run's hooks have made in a folder. Nothing else there is touched.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CleanupTmpArgs {
    /// The folder. Default: `tmp`, where raster hooks ahead of the stream put their outputs.
    pub target_dir: Option<String>,
    /// Deletes nothing.
    pub keep: bool,
}

impl EntryHook for CleanupTmpArgs {
    const NAMES: &'static [&'static str] = &["cleanup_tmp", "cleanup-tmp"];
    const STAGES: &'static [HookStage] = &[HookStage::Collection, HookStage::Finalize];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let name = cx.target(self.target_dir.as_deref().unwrap_or("tmp"), false).name;
        let folder = if self.keep || is_url(&name) { None } else { cx.host.inspect(&name).await? };
        let Some(folder) = folder.filter(|folder| folder.directory) else { return Ok(()) };
        let artifacts = items.iter().flat_map(Item::artifacts).map(|(_, path)| path.to_owned());
        // A module's own hook leaves alone what other modules have made.
        let outputs = if cx.module.get().is_none() { cx.outputs.borrow().clone() } else { Vec::new() };
        let (style, mut removed) = (cx.host.path_style(), HashSet::new());
        for path in BTreeSet::from_iter(artifacts.chain(outputs)) {
            if let Some(file) = cx.host.inspect(&path).await?
                && !file.directory
                && style.below(&folder.location, &file.location).is_some()
                && cx.host.ledger.is_written(style, &file)
            {
                remove(cx, &file).await?;
                removed.insert(path);
            }
        }
        for item in items {
            if let Some(Value::Object(artifacts)) = item.fields.get_mut("artifacts") {
                artifacts.retain(|_, path| path.as_str().is_none_or(|path| !removed.contains(path)));
            }
        }
        cx.removed.borrow_mut().extend(removed);
        Ok(())
    }
}

/// Removes a file that the run wrote and may have read, with any sidecar that reading it left.
async fn remove<H: Host>(cx: &Context<'_, H>, file: &Entry) -> Result<()> {
    let sidecar = format!("{}.inf", file.location);
    let is_new = |found: &Entry| {
        !found.directory && found.location == sidecar && found.stamp.modified >= file.stamp.modified
    };
    let sidecar = cx.host.inspect(&sidecar).await?.filter(is_new);
    for file in sidecar.iter().chain([file]) {
        cx.host.note_updated(file);
        cx.host.remove(&file.location).await?;
    }
    Ok(())
}
