//! The `copy-artifact` hook.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, paths};
use swathe_entries::{context::Context, item::Item};

use super::deliverables::deliverables;
use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Copies the files that hooks have made, or the entries' own, into one folder.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CopyArtifactArgs {
    /// The folder. Default: `../_collate`, which the boxes of a region share.
    pub target_dir: Option<String>,
    /// Copies the artifacts whose path holds any of these. Default: the entries' own files.
    pub r#match: Option<Spelling>,
    /// Replaces files that exist.
    pub overwrite: bool,
}

impl EntryHook for CopyArtifactArgs {
    const NAMES: &'static [&'static str] = &["copy-artifact", "copy_artifact"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let in_memory: HashMap<_, _> = items
            .iter()
            .rev()
            .filter(|item| item.in_memory.is_some())
            .map(|item| (item.path(), item))
            .collect();
        for source in deliverables(cx, items, self.r#match.as_ref())? {
            let name =
                paths::join(self.target_dir.as_deref().unwrap_or("../_collate"), paths::split(source).1);
            let held = in_memory.get(source).map(|&item| item.clone());
            let (file, target) = (
                cx.open(&held.unwrap_or_else(|| Item::local(source))).await,
                cx.target(&name, self.overwrite),
            );
            let file = file.map_err(|error| error.in_file(source))?;
            if cx.copy(&file, &target).await? {
                cx.outputs.borrow_mut().push(target.name);
            }
        }
        Ok(())
    }
}
