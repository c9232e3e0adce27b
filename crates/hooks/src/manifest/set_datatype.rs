//! The `set-datatype` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item};

use super::rules::Rules;
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Gives entries a `data_type`: a profile, a reader or a kind of data.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetDatatypeArgs {
    /// For an entry that no rule matches.
    pub data_type: Option<String>,
    /// Another name for `data_type`.
    #[schemars(extend("x-role" = "redundant"))]
    pub default: Option<String>,
    #[serde(flatten)]
    pub rules: Rules,
}

impl EntryHook for SetDatatypeArgs {
    const NAMES: &'static [&'static str] = &["set-datatype", "set_datatype"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        self.rules.pairs().map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        self.rules.apply(cx, items, |item, value| {
            value
                .or(self.default.as_deref())
                .or(self.data_type.as_deref())
                .into_iter()
                .for_each(|value| item.set("data_type", value));
            Ok(())
        })
    }
}
