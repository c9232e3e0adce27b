//! The `restore-entries` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, fail};
use swathe_entries::{context::Context, item::Item};

use super::StashEntriesArgs;
use crate::entry_hook::{Effect, EntryHook, Needs};

/// Brings back what `stash-entries` remembered.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RestoreEntriesArgs {
    /// The stash's name. Default: `default`.
    pub key: Option<String>,
    /// Adds its entries to the present ones, where they have other paths, and keeps the latest DEM.
    pub merge: bool,
}

impl EntryHook for RestoreEntriesArgs {
    const NAMES: &'static [&'static str] = &["restore-entries", "restore_entries"];
    const STAGES: &'static [HookStage] = StashEntriesArgs::STAGES;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (key, stashes) = (self.key.as_deref().unwrap_or("default"), cx.stashes.borrow());
        let Some(stash) = stashes.get(key) else {
            fail!(InvalidArgument, "no `stash-entries` before it has the key `{key}`");
        };
        if !self.merge {
            // A failure stays among the entries, so that the logs tell of it.
            items.retain(Item::has_failed);
            cx.latest_dem.replace(stash.latest_dem.clone());
        }
        let present: std::collections::HashSet<_> = items.iter().map(|item| item.path().to_owned()).collect();
        items.extend(stash.items.iter().filter(|item| !present.contains(item.path())).cloned());
        Ok(())
    }
}
