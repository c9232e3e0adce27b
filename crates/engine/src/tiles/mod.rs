//! Where the tile engine meets the points of a source: the sink that sorts them, and the step that takes values back.

mod join;
mod labels;
mod sort;

use swathe_core::Result;
use swathe_crs::Crs;
use swathe_job::fingerprint::fingerprint;
use swathe_tiling::Scheme;

pub use self::{
    join::Join,
    labels::Labels,
    sort::{SortPoints, SortedPart, Sorting},
};
use crate::portable::encode;

/// Consecutive operations on tiles, whose values one [`Join`] takes back.
///
/// It holds what the planner asks of its scheme, so that the main WebAssembly module needs no operation's code.
pub struct TilePass {
    pub scheme: Scheme,
    /// The CRS of the points at this step.
    pub crs: Option<Crs>,
    pub reach: f64,
    pub uses_whole_run: bool,
}

impl TilePass {
    pub fn new(scheme: Scheme, crs: Option<Crs>) -> Self {
        Self { reach: scheme.reach(), uses_whole_run: scheme.uses_whole_run(), scheme, crs }
    }
}

/// A digest of a scheme, by which a stored plan detects that the operations have changed.
fn digest(scheme: &Scheme) -> Result<String> {
    encode(scheme).map(|bytes| fingerprint(&bytes))
}
