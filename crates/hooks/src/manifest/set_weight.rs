//! The `set-weight` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item};

use super::rules::Rules;
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Gives entries a `weight`, which multiplies their module's.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetWeightArgs {
    /// For an entry that no rule matches. Default: 1.
    pub default: Option<f64>,
    #[serde(flatten)]
    pub rules: Rules,
}

fn weight(text: &str) -> Result<f64> {
    let weight = text.parse().ok().filter(|weight: &f64| weight.is_finite() && *weight > 0.0);
    weight.ok_or_else(|| {
        ErrorCode::InvalidArgument.error(format!("the weight `{text}` is not a number above zero"))
    })
}

impl EntryHook for SetWeightArgs {
    const NAMES: &'static [&'static str] = &["set-weight", "set_weight"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        let mut given = self
            .rules
            .pairs()?
            .into_iter()
            .map(|(_, value)| value)
            .chain(self.default.map(|weight| weight.to_string()));
        given.try_for_each(|text| weight(&text).map(drop))
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        self.rules.apply(cx, items, |item, value| {
            item.set("weight", value.map_or(Ok(self.default.unwrap_or(1.0)), weight)?);
            Ok(())
        })
    }
}
