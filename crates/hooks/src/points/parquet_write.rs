//! The `parquet-write` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::portable::WorkerType;
use swathe_products::write::Format;

use super::write::WriteOptions;
use crate::chain::{Chain, Hook};

/// Writes Parquet, with each column in its own type and the CRS in the file's metadata. It is not in the npm package.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ParquetWriteArgs {
    #[serde(flatten)]
    pub common: WriteOptions,
}

#[cfg(feature = "parquet")]
pub fn format() -> Result<Format> {
    Ok(Format::Parquet)
}

#[cfg(not(feature = "parquet"))]
pub fn format() -> Result<Format> {
    fail!(
        Unsupported,
        "Parquet cannot be written from JavaScript; use the native `swathe` command, or write CSV or LAZ"
    )
}

impl Hook for ParquetWriteArgs {
    const NAMES: &'static [&'static str] = &["parquet-write", "parquet_write"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if !matches!(self.common.ending()?.as_str(), "parquet" | "pq") {
            fail!(InvalidArgument, "the output's name must end in .parquet or .pq");
        }
        self.common.plan(format()?, chain)
    }
}
