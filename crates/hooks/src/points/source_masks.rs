//! The `source-masks` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling};
use swathe_engine::portable::WorkerType;

use super::recording::{MaskOptions, record_ahead};
use crate::chain::{Chain, Hook};

/// Writes a mask of the cells that each source reaches, and a VRT that has the masks as its bands.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SourceMasksArgs {
    /// The cell size, or an x/y pair. Default: `1s`.
    pub res: Option<Spelling>,
    #[serde(flatten)]
    pub masks: MaskOptions,
}

impl Hook for SourceMasksArgs {
    const NAMES: &'static [&'static str] = &["source-masks", "source_masks"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        record_ahead::<Self>(chain, self.res.as_ref(), self.masks.record("source_masks.vrt", false)?)
    }
}
