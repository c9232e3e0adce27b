//! The `stream-reproject` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Result, fail};
use swathe_crs::{Crs, Heights};

use super::{Chain, Files, Hook, Map, Plan, Planned};
use crate::{
    frame::{check_can_move, with_wanted},
    options::Spelling,
};

/// Moves x and y into another CRS. Heights keep their datum, and their unit unless the CRS has a vertical part.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["dst_srs"]))]
pub struct StreamReprojectArgs {
    /// The CRS to move the points to.
    #[schemars(extend("x-role" = "crs"))]
    dst_srs: Option<Spelling>,
    /// The sources' CRS, as the reader argument of that name gives it.
    #[schemars(extend("x-role" = "crs"))]
    src_srs: Option<Spelling>,
    /// Moves only points in a projected CRS, and leaves those in longitude and latitude or with no CRS.
    projected_only: bool,
    /// Fetchez's grid of vertical shifts. It is not supported, and giving one is an error.
    #[schemars(extend("x-role" = "redundant"))]
    vert_grid: Option<String>,
    /// Accepted as in Fetchez, where it concerns `vert_grid`.
    #[serde(rename = "cache_dir")]
    #[schemars(extend("x-role" = "redundant"))]
    _cache_dir: Option<String>,
}

struct Reproject {
    to: Crs,
    projected_only: bool,
}

impl Hook for StreamReprojectArgs {
    const NAMES: &'static [&'static str] = &["stream-reproject", "stream_reproject"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let Some(to) = self.dst_srs else {
            fail!(InvalidArgument, "it needs `dst_srs`, the CRS to move the points to")
        };
        if self.vert_grid.is_some() {
            fail!(Unsupported, "`vert_grid` is not supported; heights are never shifted between datums");
        }
        if let Some(from) = self.src_srs {
            if chain.maps.iter().any(|(name, _)| *name == Self::NAMES[0]) {
                fail!(
                    InvalidArgument,
                    "`src_srs` is the sources' CRS, and an earlier hook has moved the points out of it"
                );
            }
            chain.reader_args.insert("src_srs".into(), from.to_string().into());
        }
        chain
            .push::<Self>(Reproject { to: Crs::parse(&to.to_string())?, projected_only: self.projected_only })
    }
}

impl Map for Reproject {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self { to, projected_only } = self;
            for flow in &mut plan.flows {
                if *projected_only && flow.crs().is_none_or(Crs::is_geographic) {
                    continue;
                }
                check_can_move(flow, to)?;
                let own = Heights { unit: None, datum: flow.source.vertical_datum() };
                let heights = with_wanted(own, to.heights(), std::slice::from_ref(flow.source))
                    .map_err(|error| error.in_file(flow.name()))?;
                flow.reproject(to);
                if to.heights().datum.is_some() {
                    flow.give_depths(heights.are_depths());
                }
                heights.unit.iter().for_each(|unit| flow.convert_heights(unit));
            }
            Ok(())
        })
    }
}
