//! The `stream-reproject` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_crs::{Crs, Heights};
use swathe_engine::{
    files::Files,
    pipeline::check_can_move,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
};
use swathe_sources::heights::with_wanted;

use crate::chain::{Chain, Hook};

/// Moves x and y into another CRS. Heights keep their datum, and their unit unless the CRS has a vertical part.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["dst_srs"]))]
pub struct StreamReprojectArgs {
    /// The CRS to move the points to.
    #[schemars(extend("x-role" = "crs"))]
    pub dst_srs: Option<Spelling>,
    /// The sources' CRS, as the reader argument of that name gives it.
    #[schemars(extend("x-role" = "crs"))]
    pub src_srs: Option<Spelling>,
    /// Moves only points in a projected CRS, and leaves those in longitude and latitude or with no CRS.
    pub projected_only: bool,
    /// Fetchez's grid of vertical shifts. It is not supported, and giving one is an error.
    #[schemars(extend("x-role" = "redundant"))]
    pub vert_grid: Option<String>,
    /// Accepted as in Fetchez, where it concerns `vert_grid`.
    #[serde(rename = "cache_dir")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _cache_dir: Option<String>,
}

struct Reproject {
    to: Crs,
    projected_only: bool,
}

impl Hook for StreamReprojectArgs {
    const NAMES: &'static [&'static str] = &["stream-reproject", "stream_reproject"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let Some(to) = self.dst_srs else {
            fail!(InvalidArgument, "it needs `dst_srs`, the CRS to move the points to")
        };
        if self.vert_grid.is_some() {
            fail!(Unsupported, "`vert_grid` is not supported; heights are never shifted between datums");
        }
        if let Some(from) = self.src_srs {
            if chain.has_reprojected {
                fail!(
                    InvalidArgument,
                    "`src_srs` is the sources' CRS, and an earlier hook has moved the points out of it"
                );
            }
            chain.reader_args.insert("src_srs".into(), from.to_string().into());
        }
        chain.has_reprojected = true;
        chain
            .push::<Self>(Reproject { to: Crs::parse(&to.to_string())?, projected_only: self.projected_only })
    }
}

impl Map for Reproject {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self { to, projected_only } = self;
            for pipeline in &mut planner.pipelines {
                if *projected_only && pipeline.crs().is_none_or(Crs::is_geographic) {
                    continue;
                }
                check_can_move(pipeline, to)?;
                let own = Heights { unit: None, datum: pipeline.source.vertical_datum() };
                let heights = with_wanted(own, to.heights(), std::slice::from_ref(pipeline.source))
                    .map_err(|error| error.in_file(pipeline.name()))?;
                pipeline.reproject(to);
                if to.heights().datum.is_some() {
                    pipeline.give_depths(heights.are_depths());
                }
                heights.unit.iter().for_each(|unit| pipeline.convert_heights(unit));
            }
            Ok(())
        })
    }
}
