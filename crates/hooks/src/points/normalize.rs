//! The `normalize` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_engine::{
    files::Files,
    heights::{GROUND_CLASS, Ground},
    planner::{Map, Planned, Planner},
    portable::WorkerType,
};
use swathe_job::options::Classes;

use super::interpolating::check_length;
use crate::chain::{Chain, Hook};

/// Finds each point's height above a TIN of the ground. The ground is found if no point is labelled so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NormalizeArgs {
    /// A new column for the heights, which is NaN where the ground is not known. By default they replace z, and such
    /// points are left out and counted.
    pub column: Option<String>,
    /// The classes that are ground. Default: `2,9`, ground and water.
    pub ground: Classes,
    /// The widest gap in the ground to bridge, in metres. Default: 100.
    pub max_edge: Option<f64>,
    /// A projected CRS to move the points to first, if they are in degrees or in several CRSs.
    #[schemars(extend("x-role" = "crs"))]
    pub crs: Option<Spelling>,
}

struct Normalize {
    column: String,
    ground: Ground,
    crs: Option<Crs>,
}

impl Hook for NormalizeArgs {
    const NAMES: &'static [&'static str] = &["normalize"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        check_length("max_edge", self.max_edge)?;
        let column = self.column.unwrap_or_else(|| "z".to_owned());
        if ["", "x", "y", "classification", "withheld"].contains(&column.as_str()) {
            fail!(InvalidArgument, "`column` is `{column}`, which cannot hold heights; give a new name");
        }
        let usual = Ground::default();
        let classes = match self.ground {
            Classes::Unstated => usual.classes,
            Classes::Only(classes) => classes,
            Classes::All => fail!(InvalidArgument, "`ground` must list classes, such as {GROUND_CLASS}"),
        };
        let ground = Ground { classes, max_edge: self.max_edge.unwrap_or(usual.max_edge) };
        let crs = self.crs.map(|crs| Crs::parse(&crs.to_string())).transpose()?;
        chain.needs_neighbours = true;
        chain.push::<Self>(Normalize { column, ground, crs })
    }
}

impl Map for Normalize {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            if planner.has_heights_in_z() {
                fail!(
                    InvalidArgument,
                    "an earlier hook has already put heights above the ground in z; remove one of the two"
                );
            }
            planner.move_if_not_on_one_map(self.crs.as_ref());
            planner.add_heights_above(&self.ground, &self.column).await
        })
    }
}
