//! The `stash-entries` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{
    context::{Context, Stash},
    item::Item,
};

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Remembers the entries and the latest DEM, so that `restore-entries` can start another branch from here.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StashEntriesArgs {
    /// The stash's name. Default: `default`.
    pub key: Option<String>,
}

impl EntryHook for StashEntriesArgs {
    const NAMES: &'static [&'static str] = &["stash-entries", "stash_entries"];
    const STAGES: &'static [HookStage] = &[HookStage::Collection, HookStage::Manifest, HookStage::Finalize];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let stash = Stash { items: items.clone(), latest_dem: cx.latest_dem.borrow().clone() };
        cx.stashes.borrow_mut().insert(self.key.clone().unwrap_or_else(|| "default".into()), stash);
        Ok(())
    }
}
