//! The `check` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_check::{Checking, CountPoints, ReportFormat};
use swathe_core::{Result, fail, paths};
use swathe_engine::{point_unit::PointUnit, portable::WorkerType};
use swathe_job::target::{PRINTED, Target};

use crate::chain::{Chain, Hook};

/// Reports on a delivery file by file: counts, classes, returns, density, CRS, header faults, voids and overlaps. A file that cannot be read is a finding.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckArgs {
    /// The report: `.html`, `.json`, `.txt`, or for a tile index `.geojson`, `.gpkg`, `.fgb` or `.parquet`. Default: text, printed.
    pub output: Option<String>,
    /// Replaces the output if it exists.
    #[schemars(extend("x-role" = "overwrite"))]
    pub overwrite: bool,
}

impl Hook for CheckArgs {
    const NAMES: &'static [&'static str] = &["check"];
    const WORKER_TYPES: &[WorkerType] = &[WorkerType::unit::<PointUnit<CountPoints>>()];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let name = self.output.unwrap_or_else(|| PRINTED.to_owned());
        let format = match &*paths::extension(&name) {
            "html" | "htm" => ReportFormat::Html,
            "json" => ReportFormat::Json,
            "geojson" | "gpkg" | "fgb" | "parquet" | "geoparquet" => ReportFormat::TileIndex,
            ending if ending == "txt" || name == PRINTED => ReportFormat::Text,
            _ => fail!(
                InvalidArgument,
                "the name `{name}` gives no format; end it in .html, .json, .txt, .geojson, .gpkg, .fgb or .parquet"
            ),
        };
        chain.checks_files = true;
        chain.end_with(Checking { target: Target { name, overwrite: self.overwrite }, format })
    }
}
