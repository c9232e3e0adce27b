//! The `keep-class` hook.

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

/// Keeps the points of some classes. Beside sources that have classes, one that has none passes whole, with a warning.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["classes"]))]
pub struct KeepClassArgs {
    /// The classes to keep, or `all`.
    pub classes: Classes,
}

impl Hook for KeepClassArgs {
    const NAMES: &'static [&'static str] = &["keep-class", "keep_class"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.classes == Classes::Unstated {
            fail!(InvalidArgument, "it needs `classes`, those to keep");
        }
        chain.push::<Self>(KeepClass(self.classes))
    }
}

struct KeepClass(Classes);

impl Map for KeepClass {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            planner.check_classes(&self.0)?;
            planner
                .pipelines
                .iter_mut()
                .for_each(|pipeline| pipeline.select(ClassFilter::everything().within(&self.0)));
            Ok(())
        })
    }
}
