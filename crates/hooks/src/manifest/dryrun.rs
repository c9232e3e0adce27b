//! The `dryrun` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Drops every entry, so that nothing is fetched or read.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DryRunArgs {}

impl EntryHook for DryRunArgs {
    const NAMES: &'static [&'static str] = &["dryrun"];
    const STAGES: &'static [HookStage] = &[HookStage::Manifest];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::DropsEntries;

    async fn apply<H: Host>(&self, _: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        items.clear();
        Ok(())
    }
}
