//! The `flatten` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, paths};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{Effect, EntryHook, Needs};

/// Saves files in one folder, without the subfolders that their module gives them. A local file is copied there.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FlattenArgs {
    /// Which folder: the module's own, the one above that, or the working directory. Default: `module`.
    pub mode: FlattenMode,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum FlattenMode {
    #[default]
    Module,
    Root,
    Cwd,
}

impl EntryHook for FlattenArgs {
    const NAMES: &'static [&'static str] = &["flatten"];
    const STAGES: &'static [HookStage] = &[HookStage::Manifest];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let here = paths::absolute(cx.host, cx.options.outdir.as_deref().unwrap_or(".")).await?;
        for item in items {
            let own = &cx.recipe.modules[item.module].folder;
            let folder = match self.mode {
                FlattenMode::Module => own,
                FlattenMode::Root => paths::split(own).0,
                FlattenMode::Cwd => &here,
            };
            item.retarget(paths::join(folder, item.name()));
        }
        Ok(())
    }
}
