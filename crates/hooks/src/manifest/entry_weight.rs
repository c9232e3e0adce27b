//! The `entry-weight` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result};
use swathe_entries::{context::Context, item::Item};
use swathe_filters::fields::number;

use super::ranking::field;
use crate::{
    entry_hook::{ANY_STAGE, Effect, EntryHook, Needs},
    points::WeightOptions,
};

/// Gives each entry a `weight` that is computed from one of its fields, such as its year. It multiplies its module's.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EntryWeightArgs {
    #[serde(flatten)]
    pub weight: WeightOptions,
}

impl EntryHook for EntryWeightArgs {
    const NAMES: &'static [&'static str] = &["entry-weight", "entry_weight"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        self.weight.weighing().map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let weighing = self.weight.weighing()?;
        for item in items.iter_mut().filter(|item| !item.has_failed()) {
            match field(item, &weighing.column).and_then(number) {
                Some(value) => item.set("weight", weighing.of(value)),
                None => {
                    cx.warn(item.name(), &format!("it has no number in `{}` to weigh by", weighing.column))
                }
            }
        }
        Ok(())
    }
}
