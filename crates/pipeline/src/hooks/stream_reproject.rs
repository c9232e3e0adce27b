//! The `stream-reproject` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{ErrorCode, Result, fail};
use swathe_crs::{Crs, Heights};

use super::{Chain, Files, Hook, Map, Plan, Planned};
use crate::{frame::with_wanted, options::Spelling};

/// Moves x and y into another CRS. Heights keep their datum, and their unit unless the CRS has a vertical part.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["dst_srs"]))]
pub struct StreamReprojectArgs {
    /// The CRS to move the points to.
    dst_srs: Option<Spelling>,
    /// The sources' CRS, as the reader argument of that name gives it.
    src_srs: Option<Spelling>,
    /// Fetchez's grid of vertical shifts. It is not supported, and giving one is an error.
    vert_grid: Option<String>,
    /// Accepted as in Fetchez, where it concerns `vert_grid`.
    #[serde(rename = "cache_dir")]
    _cache_dir: Option<String>,
}

struct Reproject(Crs);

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
        chain.push::<Self>(Reproject(Crs::parse(&to.to_string())?))
    }
}

impl Map for Reproject {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let Self(to) = self;
            for flow in &mut plan.flows {
                if flow.crs().is_none() {
                    let message = format!(
                        "it has no CRS, so it cannot be reprojected to {to}; give it one with `src_srs`"
                    );
                    return Err(ErrorCode::Crs.error(message).in_file(flow.name()));
                }
                let own = Heights { unit: None, datum: flow.source.vertical_datum().cloned() };
                let heights = with_wanted(own, to.heights()).map_err(|error| error.in_file(flow.name()))?;
                flow.reproject(to);
                heights.unit.iter().for_each(|unit| flow.convert_heights(unit));
            }
            Ok(())
        })
    }
}
