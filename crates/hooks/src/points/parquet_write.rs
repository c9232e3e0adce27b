//! The `parquet-write` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::portable::WorkerType;
use swathe_products::write::Format;

use super::write::WriteOptions;
use crate::chain::{Chain, Hook};

/// Writes Parquet, with each column in its own type and the CRS in the file's metadata.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ParquetWriteArgs {
    #[serde(flatten)]
    pub common: WriteOptions,
}

impl Hook for ParquetWriteArgs {
    const NAMES: &'static [&'static str] = &["parquet-write", "parquet_write"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if !matches!(self.common.ending()?.as_str(), "parquet" | "pq") {
            fail!(InvalidArgument, "the output's name must end in .parquet or .pq");
        }
        self.common.plan(Format::Parquet, chain)
    }
}
