//! The arguments of the `pipeline` hook. The stages of a recipe run it, since a hook cannot reach them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, HookStage, Host, Result, Spelling, fail};
use swathe_entries::{context::Context, item::Item};

use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Runs a child recipe, in a folder of its own.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["recipe"]))]
pub struct PipelineArgs {
    /// The whole recipe.
    pub recipe: Arguments,
    /// Whether the entries are inputs of the child, after its own modules.
    pub inputs: bool,
    /// Maps the names of new artifacts of the entries to those of the child's.
    pub publish: BTreeMap<String, String>,
    /// The child's `name`, `region`, `region_srs`, `outdir`, `shared_cache` or `refresh`.
    pub context: Arguments,
}

/// What `context` may set.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChildContext {
    pub name: Option<String>,
    pub region: Option<Spelling>,
    pub region_srs: Option<Spelling>,
    pub outdir: Option<String>,
    pub tile_dir: Option<String>,
    pub shared_cache: Option<String>,
    pub refresh: Option<bool>,
}

impl EntryHook for PipelineArgs {
    const NAMES: &'static [&'static str] = &["pipeline"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Unrepeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        if self.recipe.is_empty() {
            fail!(
                InvalidArgument,
                "it needs `recipe`, a mapping with the child's `modules` or `global_hooks`"
            );
        }
        Ok(())
    }

    async fn apply<H: Host>(&self, _: &Context<'_, H>, _: &mut Vec<Item>) -> Result<()> {
        fail!(
            Unsupported,
            "a child recipe cannot run in a plan, or while points are streamed; run it on its own"
        )
    }
}
