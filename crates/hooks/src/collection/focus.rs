//! The `focus` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, HookStage, Host, Result, fail, paths, unknown_name};
use swathe_entries::{
    context::Context,
    item::{FOCUSED, Item},
};

use crate::entry_hook::{AT_THE_END, Effect, EntryHook, Needs};

/// Replaces the entries with the files that a hook made of them, so that later hooks work on those.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["target"]))]
pub struct FocusArgs {
    /// The artifact's name, which is that of the hook that made it, such as `multi_stack`.
    pub target: String,
}

impl EntryHook for FocusArgs {
    const NAMES: &'static [&'static str] = &["focus", "focus-sink", "focus_sink"];
    const STAGES: &'static [HookStage] = AT_THE_END;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        if self.target.is_empty() {
            fail!(InvalidArgument, "it needs `target`, the name of an artifact");
        }
        Ok(())
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let is_target =
            |name: &str| name == self.target || Some(name) == (cx.recipe.canonical_hook)(&self.target);
        let (mut focused, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for item in items.iter() {
            if item.has_failed() {
                focused.push(item.clone());
            }
            for (name, path) in item
                .artifacts()
                .filter(|(name, path)| is_target(name) && seen.insert(*path))
                .collect::<Vec<_>>()
            {
                let mut made =
                    Item { module: item.module, ..Item::local(&paths::absolute(cx.host, path).await?) };
                made.set(FOCUSED, name);
                made.fields
                    .extend(item.fields.get("artifacts").map(|all| ("artifacts".to_owned(), all.clone())));
                focused.push(made);
            }
        }
        // When a region has several boxes, a writer may have had no points in this one, so no
        // artifact is not an error.
        let has_written = cx.step.get().0 > HookStage::Stream
            && cx.recipe.passes.iter().any(|pass| is_target(pass.writer()));
        let may_be_none = cx.options.discover_only || has_written && cx.recipe.tile.is_some();
        if seen.is_empty() && !items.is_empty() && !may_be_none {
            let known: Vec<_> = items
                .iter()
                .flat_map(Item::artifacts)
                .map(|(name, _)| name)
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect();
            return Err(match known[..] {
                [] => ErrorCode::InvalidArgument.error("no hook before it has made an artifact"),
                _ => unknown_name("artifact", &self.target, known),
            });
        }
        *items = focused;
        Ok(())
    }
}
