//! One use of a hook in a recipe, checked, and the stage that it runs at.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{ErrorCode, Host, Result, fail, unknown_name};

use super::{
    HOOKS,
    entry::{Action, ENTRY_HOOKS, Needs},
};
use crate::{
    Arguments, HookCall,
    stages::{Context, Item},
};

/// When a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HookStage {
    /// On the list of entries, before anything is fetched.
    #[serde(alias = "pre")]
    Manifest,
    /// On each entry's file.
    File,
    /// On the points.
    Stream,
    /// On all the entries, at the end.
    #[serde(alias = "post")]
    Collection,
    /// After that.
    Finalize,
}

pub struct Call {
    pub name: String,
    pub stage: HookStage,
    pub args: Arguments,
    /// A stream hook has none, since it is planned together with the others.
    action: Option<Action>,
}

/// The name of the built-in hook that `name` stands for.
pub fn canonical(name: &str) -> Option<&'static str> {
    all_names().find(|names| names.contains(&name)).map(|names| names[0])
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    all_names().map(|names| names[0])
}

fn all_names() -> impl Iterator<Item = &'static [&'static str]> {
    HOOKS.iter().map(|hook| hook.names).chain(ENTRY_HOOKS.iter().map(|hook| hook.names))
}

impl Call {
    pub fn new(host: &impl Host, name: &str, mut args: Arguments) -> Result<Self> {
        let name = canonical(name).ok_or_else(|| unknown_name("hook", name, names()))?;
        let checked = || {
            let hook = ENTRY_HOOKS.iter().find(|hook| hook.names[0] == name);
            let stages = hook.map_or(&[HookStage::Stream][..], |hook| hook.stages);
            let stage = args
                .shift_remove("stage")
                .filter(|stage| !stage.is_null())
                .map(HookStage::deserialize)
                .transpose();
            let stage = stage
                .map_err(|cause| ErrorCode::InvalidArgument.error(format!("`stage`: {cause}")))?
                .unwrap_or(stages[0]);
            if !stages.contains(&stage) {
                let [stage, stages] = [&[stage][..], stages]
                    .map(|stages| stages.iter().map(HookStage::to_string).collect::<Vec<_>>().join(" or "));
                fail!(InvalidArgument, "it cannot run at the {stage} stage, only at {stages}");
            }
            let action = hook.map(|hook| (hook.parse)(&args)).transpose()?;
            action.iter().try_for_each(|action| action.check(host))?;
            Ok(Self { name: name.to_owned(), stage, args, action })
        };
        checked().map_err(|error| error.within(name))
    }

    pub async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let Some(action) = &self.action else { return Ok(()) };
        action.apply(cx, items).await
    }

    /// For the planner, if it is a stream hook.
    pub fn for_stream(&self) -> Option<HookCall> {
        self.action
            .is_none()
            .then(|| HookCall { name: self.name.clone(), args: Value::Object(self.args.clone()) })
    }

    pub fn needs_files(&self) -> bool {
        self.action.as_ref().is_some_and(|action| action.needs() != Needs::Fields)
    }

    pub fn runs_programs(&self) -> bool {
        self.action.as_ref().is_some_and(|action| action.needs() == Needs::Programs)
    }

    /// The record of the run that it writes, even if the run fails.
    pub fn log(&self) -> Option<&str> {
        self.action.as_ref()?.log()
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(self.action, Some(Action::DryRun(_)))
    }
}

impl std::fmt::Display for HookStage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
