//! The `range-z` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, fail};

use super::{Chain, Files, Hook, Map, Plan, Planned, filtering::FilterOptions};
use crate::work::{Test, Verdict};

/// Keeps the points from one height to another, both included. Heights are in the first source's unit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RangeZArgs {
    /// The least height.
    min_z: Option<f64>,
    /// The greatest height.
    max_z: Option<f64>,
    #[serde(flatten)]
    filter: FilterOptions,
}

struct RangeZ([f64; 2], Verdict);

impl Hook for RangeZArgs {
    const NAMES: &'static [&'static str] = &["range-z", "range_z"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let range = match (self.min_z, self.max_z) {
            (None, None) => fail!(InvalidArgument, "it needs `min_z` or `max_z`"),
            (Some(low), Some(high)) if low > high => {
                fail!(InvalidArgument, "`min_z` {low} is above `max_z` {high}")
            }
            (low, high) => [low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX)],
        };
        chain.push::<Self>(RangeZ(range, self.filter.verdict()?))
    }
}

impl Map for RangeZ {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self([low, high], verdict) = self;
            plan.share_height_unit();
            for flow in &mut plan.flows {
                // A height that is stored as the limit itself may be scaled to a hair beyond it.
                let hair = flow.precision[2].step().map_or(0.0, |step| step * 1e-4);
                flow.filter(Test::Heights([low - hair, high + hair]), verdict);
            }
            Ok(())
        })
    }
}
