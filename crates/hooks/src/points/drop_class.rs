//! The `drop-class` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
    steps::ClassFilter,
};
use swathe_job::options::Classes;

use crate::chain::{Chain, Hook};

/// Removes the points of some classes.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DropClassArgs {
    /// The classes to remove. Default: 7 and 12.
    pub classes: Classes,
    /// Keeps those classes, and removes the others.
    pub invert: bool,
}

impl Hook for DropClassArgs {
    const NAMES: &'static [&'static str] = &["drop-class", "drop_class"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let listed = match self.classes {
            Classes::Unstated => vec![7, 12],
            Classes::Only(listed) => listed,
            Classes::All => fail!(InvalidArgument, "`classes` must list classes, not all of them"),
        };
        let all = ClassFilter::everything();
        chain.push::<Self>(DropClass(if self.invert {
            all.within(&Classes::Only(listed))
        } else {
            all.without(&listed)
        }))
    }
}

struct DropClass(ClassFilter);

impl Map for DropClass {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        planner.pipelines.iter_mut().for_each(|pipeline| pipeline.select(self.0.clone()));
        Box::pin(async { Ok(()) })
    }
}
