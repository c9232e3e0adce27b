//! The `stream-reproject` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_crs::Crs;
use swathe_engine::{
    datums::shift_to,
    files::Files,
    pipeline::check_can_move,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
};

use crate::chain::{Chain, Hook};

/// Moves x and y into another CRS. If the CRS has a vertical part, heights are shifted to its datum and unit.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StreamReprojectArgs {
    /// The CRS to move the points to. Without it they stay as they are, with a warning, as bundles leave it for recipes to give.
    #[schemars(extend("x-role" = "crs"))]
    pub dst_srs: Option<Spelling>,
    /// The sources' CRS, as the reader argument of that name gives it.
    #[schemars(extend("x-role" = "crs"))]
    pub src_srs: Option<Spelling>,
    /// Moves only points in a projected CRS, and leaves those in longitude and latitude or with no CRS.
    pub projected_only: bool,
    /// What to add to heights, in place of the registry's shift: a GeoTIFF or GTX separation raster, or a number of metres.
    #[schemars(extend("x-role" = "file"))]
    pub vert_grid: Option<Spelling>,
    /// Taken for Fetchez's sake. It changes nothing.
    #[serde(rename = "cache_dir")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _cache_dir: Option<String>,
}

struct Reproject {
    to: Crs,
    projected_only: bool,
    separation: Option<Spelling>,
}

/// The hook with no `dst_srs`.
struct Stay;

impl Hook for StreamReprojectArgs {
    const NAMES: &'static [&'static str] = &["stream-reproject", "stream_reproject"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if let Some(from) = self.src_srs {
            if chain.has_reprojected {
                fail!(
                    InvalidArgument,
                    "`src_srs` is the sources' CRS, and an earlier hook has moved the points out of it"
                );
            }
            chain.reader_args.insert("src_srs".into(), from.to_string().into());
        }
        let to = match self.dst_srs {
            Some(to) => to,
            None if self.vert_grid.is_none() && !self.projected_only => return chain.push::<Self>(Stay),
            None => fail!(InvalidArgument, "it needs `dst_srs`, the CRS to move the points to"),
        };
        chain.has_reprojected = true;
        chain.push::<Self>(Reproject {
            to: Crs::parse(&to.to_string())?,
            projected_only: self.projected_only,
            separation: self.vert_grid,
        })
    }
}

impl Map for Stay {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        for pipeline in &planner.pipelines {
            planner.notes.warn(pipeline.name(), "`stream-reproject` has no `dst_srs`, so it moves no point");
        }
        Box::pin(async { Ok(()) })
    }
}

impl Map for Reproject {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self { to, projected_only, separation } = self;
            for pipeline in &mut planner.pipelines {
                if *projected_only && pipeline.crs().is_none_or(Crs::is_geographic) {
                    continue;
                }
                check_can_move(pipeline, to)?;
                let heights = to.heights();
                separation.iter().for_each(|separation| pipeline.separate(separation, None));
                if let Some(datum) = &heights.datum {
                    shift_to(pipeline, datum).map_err(|error| error.in_file(pipeline.name()))?;
                    pipeline.give_depths(datum.is_depth());
                }
                pipeline.reproject(to);
                heights.unit.iter().for_each(|unit| pipeline.convert_heights(unit));
            }
            Ok(())
        })
    }
}
