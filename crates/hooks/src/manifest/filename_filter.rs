//! The `filename-filter` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{HookStage, Host, Result, Spelling};
use swathe_entries::{context::Context, item::Item};

use super::regex;
use crate::entry_hook::{Effect, EntryHook, Needs};

/// Keeps or drops entries by their file's name. As in Fetchez it runs among the file hooks, where it sees the members of archives; `stage=manifest` saves the downloads.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilenameFilterArgs {
    /// Keeps the names that hold this.
    pub r#match: Option<Spelling>,
    /// Drops the names that hold this.
    pub exclude: Option<Spelling>,
    /// Takes both as regular expressions.
    pub regex: bool,
}

impl FilenameFilterArgs {
    fn patterns(&self) -> Result<[Option<regex_lite::Regex>; 2]> {
        let compile = |given: &Option<Spelling>| {
            let text = given.as_ref().map(Spelling::to_string).filter(|text| !text.is_empty());
            text.map(|text| regex(&if self.regex { text } else { regex_lite::escape(&text) })).transpose()
        };
        Ok([compile(&self.r#match)?, compile(&self.exclude)?])
    }
}

impl EntryHook for FilenameFilterArgs {
    const NAMES: &'static [&'static str] = &["filename-filter", "filename_filter", "fn_filter"];
    const STAGES: &'static [HookStage] =
        &[HookStage::File, HookStage::Manifest, HookStage::Collection, HookStage::Finalize];
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        self.patterns().map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let ([wanted, unwanted], had_any) = (self.patterns()?, !items.is_empty());
        let is_kept = |name: &str| {
            wanted.iter().all(|wanted| wanted.is_match(name))
                && !unwanted.iter().any(|unwanted| unwanted.is_match(name))
        };
        items.retain(|item| item.has_failed() || is_kept(item.name()));
        if had_any && items.is_empty() {
            cx.warn(Self::NAMES[0], "it dropped every entry");
        }
        Ok(())
    }
}
