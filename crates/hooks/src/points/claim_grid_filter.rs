//! The `claim-grid-filter` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Remedy, Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_engine::{
    files::Files,
    pipeline::Pipeline,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
};
use swathe_filters::{
    claim::Claim,
    fields::{field, is_marked, polygons},
};
use swathe_sources::region::Area;

use crate::chain::{Chain, Hook};

/// Keeps each entry's points to the ground that `spatial-claim` gave it, and out of every cell in which it lost any.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimGridFilterArgs {
    /// The size of the DEM's cells. The modifier `ensure-spatial-claim` can give it.
    pub res: Option<Spelling>,
    /// The field of the ground that an entry keeps. An entry without it keeps all its points.
    pub accepted_key: String,
    /// The field of the ground that it has lost.
    pub excluded_key: String,
    /// An entry for which this field is true must have ground that it keeps.
    pub required_key: String,
    /// The CRS of that ground.
    #[schemars(extend("x-role" = "crs"))]
    pub geometry_srs: Spelling,
}

impl Default for ClaimGridFilterArgs {
    fn default() -> Self {
        Self {
            res: None,
            accepted_key: "accepted_geometry".into(),
            excluded_key: "excluded_geometry".into(),
            required_key: "claim_required".into(),
            geometry_srs: Spelling::Text("EPSG:4326".into()),
        }
    }
}

struct EnforceClaims {
    args: ClaimGridFilterArgs,
    increments: Option<[Increment; 2]>,
    crs: Crs,
}

impl Hook for ClaimGridFilterArgs {
    const NAMES: &'static [&'static str] = &["claim-grid-filter", "claim_grid_filter"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let increments = self.res.as_ref().map(|res| Increment::parse_pair(&res.to_string())).transpose()?;
        let crs = Crs::parse(&self.geometry_srs.to_string())?;
        chain.push::<Self>(EnforceClaims { args: self, increments, crs })
    }
}

impl EnforceClaims {
    fn enforce(&self, region: Option<&Area>, pipeline: &mut Pipeline) -> Result<()> {
        let ClaimGridFilterArgs { accepted_key, excluded_key, required_key, .. } = &self.args;
        let ground = |key: &str| field(pipeline.source, key).map(polygons).transpose();
        let (accepted, excluded) = match (ground(accepted_key)?, ground(excluded_key)?) {
            (None, None) if !is_marked(pipeline.source, Some(required_key)) => return Ok(()),
            (None, None) => fail!(
                InvalidArgument,
                "it is marked `{required_key}`, and has no `{accepted_key}`; put `spatial-claim` among the global hooks"
            ),
            (accepted, excluded) => (accepted.unwrap_or_default(), excluded.unwrap_or_default()),
        };
        let Some(increments) = self.increments else {
            fail!(InvalidArgument, "it has a claim, so `res` is needed: the size of the DEM's cells")
        };
        let Some(region) = region else {
            fail!(
                InvalidArgument,
                [Remedy::region("place the DEM's cells")],
                "it has a claim, but the run has no region"
            )
        };
        Claim { accepted, excluded, crs: &self.crs }.enforce(increments, region, pipeline)
    }
}

impl Map for EnforceClaims {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            for pipeline in &mut planner.pipelines {
                self.enforce(planner.region, pipeline).map_err(|error| error.in_file(pipeline.name()))?;
            }
            Ok(())
        })
    }
}
