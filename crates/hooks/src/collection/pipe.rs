//! The `pipe` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Prints the absolute path of each entry that has not failed.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PipeArgs {}

impl EntryHook for PipeArgs {
    const NAMES: &'static [&'static str] = &["pipe"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Unrepeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        items
            .iter()
            .filter(|item| item.held.is_some() && !item.has_failed())
            .try_for_each(|item| cx.watcher.print(item.path()))
    }
}
