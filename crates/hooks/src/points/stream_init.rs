//! The `stream-init` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, Result};
use swathe_engine::portable::WorkerType;

use crate::chain::{Chain, Hook};

/// Fetchez's arguments for choosing a reader. They are ignored, since a file's signature chooses it
/// here.
const DETECTION: [&str; 4] =
    ["detect_data_type", "overwrite_data_type", "replace_unknown_data_type", "stream_type"];

/// Sets reader arguments, such as `profile`, `data_type` or `src_srs`, above those of modules and entries. Alone, it has every point read and counted.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct StreamInitArgs {
    #[serde(flatten)]
    pub reader_args: Arguments,
}

impl Hook for StreamInitArgs {
    const NAMES: &'static [&'static str] = &["stream-init", "stream_init", "stream_data"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(mut self, chain: &mut Chain) -> Result<()> {
        self.reader_args.retain(|name, _| !DETECTION.contains(&name.as_str()));
        chain.reader_args.extend(self.reader_args);
        Ok(())
    }
}
