//! The `block_thin` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Lattice, Result, Spelling};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
    spacing::Spacing,
    steps::Verdict,
    thinning::{CellChoice, Thinning},
};

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Keeps one point in each cell, across all sources. Cell edges are multiples of `res`. It reads the sources twice.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BlockThinArgs {
    /// The cell size, or an x/y pair: `1`, `0.5metre`, `1s`. Default: 10.
    pub res: Option<Spelling>,
    /// The point that stays: the lowest, the highest or the first. Of equals, the first does. Default: `min`.
    pub mode: ThinMode,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum ThinMode {
    #[default]
    Min,
    Max,
    First,
}

struct BlockThin([Increment; 2], CellChoice, Verdict);

impl Hook for BlockThinArgs {
    const NAMES: &'static [&'static str] = &["block_thin", "block-thin", "block_minmax"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let size = Increment::parse_pair(&self.res.unwrap_or(Spelling::Number(10.0)).to_string())?;
        let choice = match self.mode {
            ThinMode::Min => CellChoice::Lowest,
            ThinMode::Max => CellChoice::Highest,
            ThinMode::First => CellChoice::First,
        };
        chain.push::<Self>(BlockThin(size, choice, self.filter.verdict()?))
    }
}

impl Map for BlockThin {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self(increments, choice, verdict) = self;
            planner.check_one_crs()?;
            planner.share_datum();
            planner.share_height_unit();
            let first = &planner.pipelines[0];
            let size = Spacing::new(*increments, first.crs(), first, planner.region)?.size;
            let thinning = Thinning::Cells(Lattice::snapped(size), *choice);
            planner.pipelines.iter_mut().for_each(|pipeline| pipeline.thin(thinning, verdict));
            Ok(())
        })
    }
}
