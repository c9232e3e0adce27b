//! The `drop-class` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, fail};

use super::{Chain, Files, Hook, Map, Plan, Planned};
use crate::classes::{ClassFilter, Classes};

/// Removes the points of some classes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DropClassArgs {
    /// The classes to remove. Default: 7 and 12.
    classes: Classes,
    /// Keeps those classes, and removes the others.
    invert: bool,
}

impl Hook for DropClassArgs {
    const NAMES: &'static [&'static str] = &["drop-class", "drop_class"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let listed = match self.classes {
            Classes::Unstated => vec![7, 12],
            Classes::Only(listed) => listed,
            Classes::All => fail!(InvalidArgument, "`classes` must list classes, not all of them"),
        };
        let all = ClassFilter::everything();
        chain.push::<Self>(if self.invert {
            all.within(&Classes::Only(listed))
        } else {
            all.without(&listed)
        })
    }
}

impl Map for ClassFilter {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        plan.flows.iter_mut().for_each(|flow| flow.select(self.clone()));
        Box::pin(async { Ok(()) })
    }
}
