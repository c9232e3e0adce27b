//! The `keep-class` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, fail};

use super::{Chain, Files, Hook, Map, Plan, Planned};
use crate::classes::{ClassFilter, Classes};

/// Keeps the points of some classes. Beside sources that have classes, one that has none passes whole, with a warning.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["classes"]))]
pub struct KeepClassArgs {
    /// The classes to keep, or `all`.
    classes: Classes,
}

impl Hook for KeepClassArgs {
    const NAMES: &'static [&'static str] = &["keep-class", "keep_class"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.classes == Classes::Unstated {
            fail!(InvalidArgument, "it needs `classes`, those to keep");
        }
        chain.push::<Self>(self.classes)
    }
}

impl Map for Classes {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            plan.check_classes(self)?;
            plan.flows.iter_mut().for_each(|flow| flow.select(ClassFilter::everything().within(self)));
            Ok(())
        })
    }
}
