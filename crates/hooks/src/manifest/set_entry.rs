//! The `set-entry` hook.

use glob::{MatchOptions, Pattern};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{ErrorCode, HookStage, Host, Result, fail, paths};
use swathe_entries::{context::Context, item::Item};
use swathe_job::options::text_of;

use super::rules::RuleList;
use crate::entry_hook::{ANY_STAGE, Effect, EntryHook, Needs};

/// Sets any field of the entries, to one value or by rules.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["key"]))]
pub struct SetEntryArgs {
    /// The field to set.
    pub key: String,
    /// Its value for the entries that fit `match`, or for all if there is no `match` and no `rules`.
    pub value: Option<Value>,
    /// A pattern, in any letter case.
    pub r#match: Option<String>,
    /// The field that patterns are tried on, or `module`. Default: the entry's path, and its file's name.
    pub match_key: Option<String>,
    /// Patterns and their values: a mapping, or `a=1/b=2`. The first that fits counts.
    pub rules: Option<RuleList>,
    /// The value for an entry that nothing fits.
    pub default: Option<Value>,
    /// Replaces a value that an entry has already.
    pub overwrite: bool,
    /// Whether a pattern is a `glob` (the default) or a `substring`.
    pub match_mode: MatchMode,
}

/// How `set-entry` reads a pattern.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum MatchMode {
    #[default]
    Glob,
    Substring,
}

impl SetEntryArgs {
    fn patterns(&self) -> Result<Vec<(Pattern, Value)>> {
        let rules = self.rules.as_ref().map(RuleList::mapping).transpose()?.unwrap_or_default();
        let pattern = |(text, value): (String, Value)| {
            let glob = match self.match_mode {
                MatchMode::Glob => text.clone(),
                MatchMode::Substring => format!("*{}*", Pattern::escape(&text)),
            };
            let fault = |_| ErrorCode::InvalidArgument.error(format!("`{text}` is not a glob"));
            Ok((Pattern::new(&glob).map_err(fault)?, value))
        };
        self.r#match.clone().zip(self.value.clone()).into_iter().chain(rules).map(pattern).collect()
    }
}

impl EntryHook for SetEntryArgs {
    const NAMES: &'static [&'static str] = &["set-entry", "set_entry", "set-entry-key", "set_entry_key"];
    const STAGES: &'static [HookStage] = ANY_STAGE;
    const NEEDS: Needs = Needs::Fields;
    const EFFECT: Effect = Effect::Repeatable;

    fn check(&self, _: &impl Host) -> Result<()> {
        let has_value = self.value.is_some()
            || self.r#match.is_none() && (self.rules.is_some() || self.default.is_some());
        if self.key.trim().is_empty() || !has_value {
            fail!(InvalidArgument, "it needs `key`, the field to set, and a `value` or `rules`");
        }
        Item::check_settable(&self.key).and(self.patterns().map(drop))
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let (patterns, any_case) =
            (self.patterns()?, MatchOptions { case_sensitive: false, ..MatchOptions::new() });
        let usual = self.value.as_ref().filter(|_| patterns.is_empty()).or(self.default.as_ref());
        for item in items
            .iter_mut()
            .filter(|item| self.overwrite || item.fields.get(&self.key).is_none_or(Value::is_null))
        {
            let texts = match self.match_key.as_deref().unwrap_or("dst_fn") {
                "module" => vec![cx.recipe.modules[item.module].name.clone()],
                "dst_fn" => vec![item.path().to_owned(), paths::split(item.path()).1.to_owned()],
                key => {
                    item.fields.get(key).filter(|value| !value.is_null()).map(text_of).into_iter().collect()
                }
            };
            let rule = patterns
                .iter()
                .find(|(pattern, _)| texts.iter().any(|text| pattern.matches_with(text, any_case)));
            if let Some(value) = rule.map(|(_, value)| value).or(usual) {
                item.set(&self.key, value.clone());
            }
        }
        Ok(())
    }
}
