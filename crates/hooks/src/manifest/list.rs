//! The `list` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item};
use swathe_remote::without_login;

use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Prints each entry's URL.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListArgs {}

impl EntryHook for ListArgs {
    const NAMES: &'static [&'static str] = &["list"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Unrepeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        items.iter().try_for_each(|item| cx.watcher.print(&without_login(item.url())))
    }
}
