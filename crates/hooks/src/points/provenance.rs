//! The `provenance` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling};
use swathe_engine::portable::WorkerType;
use swathe_job::target::{GEOTIFF_ENDINGS, Target, check_ending};
use swathe_provenance::record::Record;

use super::recording::record_ahead;
use crate::chain::{Chain, Hook};

/// Writes a raster in which each module has a bit, set in the cells that its points reach.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProvenanceArgs {
    /// The cell size, or an x/y pair. Default: `1s`.
    pub res: Option<Spelling>,
    /// The GeoTIFF to write. Default: `provenance.tif`.
    pub output: Option<String>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
}

impl Hook for ProvenanceArgs {
    const NAMES: &'static [&'static str] = &["provenance"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let name = self.output.unwrap_or_else(|| "provenance.tif".to_owned());
        check_ending(&name, "a GeoTIFF", &GEOTIFF_ENDINGS)?;
        record_ahead::<Self>(
            chain,
            self.res.as_ref(),
            Record::Modules(Target { name, overwrite: self.overwrite }),
        )
    }
}
