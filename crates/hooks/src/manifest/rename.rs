//! The `rename` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling, fail, paths};
use swathe_entries::{context::Context, item::Item};

use super::regex;
use crate::entry_hook::{Effect, EntryHook, Needs};

/// Changes the name that each file is saved under. A local file is copied to its new name.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["match"]))]
pub struct RenameArgs {
    /// A regular expression.
    pub r#match: Option<Spelling>,
    /// What takes the place of each match, with `\1` or `\g<name>` for a group. Default: nothing.
    pub replace: Option<Spelling>,
}

impl RenameArgs {
    fn pattern(&self) -> Result<regex_lite::Regex> {
        let Some(pattern) = &self.r#match else { fail!(InvalidArgument, "it needs `match`") };
        regex(&pattern.to_string())
    }
}

impl EntryHook for RenameArgs {
    const NAMES: &'static [&'static str] = &["rename"];
    const STAGES: &'static [HookStage] = &[HookStage::Manifest];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        self.pattern().map(drop)
    }

    async fn apply<H: Host>(&self, _: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (pattern, given) =
            (self.pattern()?, self.replace.as_ref().map(Spelling::to_string).unwrap_or_default());
        // Presets spell groups as Python does.
        let replacement = regex(r"\\(?:(\d+)|g<(\w+)>)")?
            .replace_all(&given.replace('$', "$$"), "$${${1}${2}}")
            .into_owned();
        for item in items {
            let (folder, name) = paths::split(item.path());
            item.retarget(format!("{folder}{}", paths::contained(&pattern.replace_all(name, &replacement))?));
        }
        Ok(())
    }
}
