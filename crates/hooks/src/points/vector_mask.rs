//! The `vector-mask` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail};
use swathe_engine::{portable::WorkerType, steps::Verdict};
use swathe_filters::barrier::{Barrier, KeepInside};

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Removes the points whose cells have their centres within any polygon of a file.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["vector"]))]
pub struct VectorMaskArgs {
    /// A vector file, or the text of a GeoJSON object.
    #[schemars(extend("x-role" = "file"))]
    pub vector: String,
    /// The size of the cells. Default: `0.0001d`.
    pub res: Option<Spelling>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

impl Hook for VectorMaskArgs {
    const NAMES: &'static [&'static str] = &["vector-mask", "vector_mask"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.vector.is_empty() {
            fail!(InvalidArgument, "it needs `vector`, a file of polygons");
        }
        let increments = Increment::parse_pair(&self.res.map_or("0.0001d".into(), |res| res.to_string()))?;
        let verdict = Verdict { invert: !self.filter.invert, ..self.filter.verdict()? };
        let barrier = Barrier::Polygons(self.vector);
        chain.push::<Self>(KeepInside { barrier, increments, skip_entry: None, verdict })
    }
}
