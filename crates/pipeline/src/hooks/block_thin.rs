//! The `block_thin` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Increment, Lattice, Result};

use super::{Chain, Files, Hook, Map, Plan, Planned, filtering::FilterOptions};
use crate::{
    options::Spelling,
    spacing::Spacing,
    work::{Keeper, Test, Thinning, Verdict},
};

/// Keeps one point in each cell, across all sources. Cell edges are multiples of `res`. It reads the sources twice.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BlockThinArgs {
    /// The cell size, or an x/y pair: `1`, `0.5metre`, `1s`. Default: 10.
    res: Option<Spelling>,
    /// The point that stays: the lowest, the highest or the first. Of equals, the first does. Default: `min`.
    mode: ThinMode,
    #[serde(flatten)]
    filter: FilterOptions,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum ThinMode {
    #[default]
    Min,
    Max,
    First,
}

struct BlockThin([Increment; 2], Keeper, Verdict);

impl Hook for BlockThinArgs {
    const NAMES: &'static [&'static str] = &["block_thin", "block-thin"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let size = Increment::parse_pair(&self.res.unwrap_or(Spelling::Number(10.0)).to_string())?;
        let keeper = match self.mode {
            ThinMode::Min => Keeper::Lowest,
            ThinMode::Max => Keeper::Highest,
            ThinMode::First => Keeper::First,
        };
        chain.push::<Self>(BlockThin(size, keeper, self.filter.verdict()?))
    }
}

impl Map for BlockThin {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self(increments, keeper, verdict) = self;
            plan.check_one_crs()?;
            plan.share_height_unit();
            let first = &plan.flows[0];
            let size = Spacing::new(*increments, first.crs(), first, plan.region)?.size;
            let test = Test::Thin { thinning: Thinning::Cells(Lattice::snapped(size), *keeper), picks: None };
            plan.flows.iter_mut().for_each(|flow| flow.filter(test.clone(), verdict));
            Ok(())
        })
    }
}
