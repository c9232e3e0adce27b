//! The `stack_provenance` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::portable::WorkerType;
use swathe_entries::pass::is_template;
use swathe_products::gridding::Gridding;
use swathe_provenance::traced::Traced;
use swathe_raster::Statistic;

use super::recording::MaskOptions;
use crate::chain::{Chain, Hook};

/// Like `source-masks`, for the cells in which the stack kept each source. It comes straight after `multi_stack`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StackProvenanceArgs {
    #[serde(flatten)]
    pub masks: MaskOptions,
    /// Accepted as in Globato. The cells are kept in memory, and spill to disk if they do not fit.
    #[serde(rename = "storage")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _storage: Option<String>,
}

impl Hook for StackProvenanceArgs {
    const NAMES: &'static [&'static str] =
        &["stack_provenance", "stack-provenance", "stack_masks", "stack-masks"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let record = self.masks.record("stack_sources.vrt", true)?;
        if chain.is_only_checked {
            return Ok(());
        }
        let mut traced = match chain.take_end::<Traced>().or_else(|| chain.take_end().map(Traced::new)) {
            Some(
                traced @ Traced {
                    gridding: Gridding { statistic: Statistic::Stack, output: Some(_), .. },
                    ..
                },
            ) => traced,
            _ => fail!(InvalidArgument, "it must come straight after `multi_stack`"),
        };
        let Gridding { state, output, .. } = &traced.gridding;
        if state.is_some() || output.iter().any(|output| is_template(&output.name)) {
            fail!(
                InvalidArgument,
                "it needs one stack of every source, with no `state` and no `{{base}}` or `{{name}}`"
            );
        }
        traced.records.push((Self::NAMES[0], record));
        chain.end_with(traced)
    }
}
