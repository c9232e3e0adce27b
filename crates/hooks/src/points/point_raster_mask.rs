//! The `point_raster_mask` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_engine::{portable::WorkerType, step::Step, steps::Filter, worker_type};
use swathe_filters::{
    barrier::{Barrier, KeepInside, resolution},
    mask::InMask,
};

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Keeps the points whose cells are on a barrier, which is usually the land.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PointRasterMaskArgs {
    /// A vector file; a raster, whose cells count unless they are zero or empty; or `coastline`, for OpenStreetMap's land.
    #[schemars(extend("x-role" = "file"))]
    pub barrier: Option<String>,
    /// Another name for `barrier`.
    #[schemars(extend("x-role" = "file"))]
    pub mask_fn: Option<String>,
    /// The size of the cells that polygons are turned into. A cell counts if its centre is inside. Default: `1s`.
    pub res: Option<Spelling>,
    /// A field. An entry for which it is true keeps all its points.
    pub skip_entry: Option<String>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

impl PointRasterMaskArgs {
    pub(crate) fn barrier(&self) -> Result<Barrier> {
        match (&self.barrier, &self.mask_fn) {
            (Some(text), None) | (None, Some(text)) => Barrier::parse(text),
            (None, None) => fail!(InvalidArgument, "it needs a `barrier`: a file, or `coastline`"),
            _ => fail!(InvalidArgument, "`mask_fn` is another name for `barrier`; give only one"),
        }
    }
}

impl Hook for PointRasterMaskArgs {
    const NAMES: &'static [&'static str] = &[
        "point_raster_mask",
        "point-raster-mask",
        "raster_mask",
        "raster-mask",
        "point_mask",
        "coastline_crop",
    ];
    const WORKER_TYPES: &[WorkerType] = &[worker_type!(Filter<InMask> as dyn Step)];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let (barrier, increments) = (self.barrier()?, resolution(self.res.as_ref())?);
        let verdict = self.filter.verdict()?;
        chain.push::<Self>(KeepInside { barrier, increments, skip_entry: self.skip_entry, verdict })
    }
}
