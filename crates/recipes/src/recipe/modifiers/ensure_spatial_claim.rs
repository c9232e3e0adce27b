//! The `ensure-spatial-claim` modifier.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::Spelling;

use super::Expanded;
use crate::recipe::members::Member;

const CLAIM: &str = "spatial-claim";

/// Puts `spatial-claim` first among the global hooks, if the recipe has a `claim-grid-filter` and lacks it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EnsureSpatialClaim {
    /// For each `claim-grid-filter` that has none.
    res: Option<Spelling>,
}

impl EnsureSpatialClaim {
    pub fn apply(self, recipe: &mut Expanded) {
        let hooks = recipe.modules.iter_mut().flat_map(|module| &mut module.hooks).chain(&mut recipe.hooks);
        let mut is_needed = false;
        for filter in hooks.filter(|hook| hook.is_called("claim-grid-filter")) {
            is_needed = true;
            if self.res.is_some() && filter.args.get("res").is_none_or(Value::is_null) {
                filter.args.insert("res".into(), json!(self.res));
            }
        }
        if is_needed && !recipe.hooks.iter().any(|hook| hook.is_called(CLAIM)) {
            recipe.hooks.insert(0, Member { kind: "name".into(), name: CLAIM.into(), ..Member::default() });
        }
    }
}
