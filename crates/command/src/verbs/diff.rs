//! `swathe diff`.

use clap::{ArgAction, Args};
use serde_json::json;
use swathe_core::{Result, fail};
use swathe_job::job::Job;

use crate::{
    flags::{Inputs, Writing, given},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe diff june.tif may.tif -o change.tif
  swathe diff june.tif may.tif -o change.tif --zones piles.geojson --json
  swathe diff june.tif design.tif -o volumes.csv --zones piles.geojson";

/// Subtract one DEM from another, and add up the cut, fill and net volumes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |arg| {
    arg.action(ArgAction::Set).num_args(2).value_names(["AFTER", "BEFORE"]).help("The later raster, whose cells the change has, and the earlier")
}))]
pub struct Diff {
    /// The GeoTIFF of AFTER less BEFORE to write, or a .csv of the volumes alone
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Polygons that each get volumes of their own: a vector file
    #[arg(long, value_name = "FILE")]
    zones: Option<String>,
    /// The zones' CRS, in place of any that they declare
    #[arg(long, value_name = "CRS", requires = "zones")]
    aoi_srs: Option<String>,
    /// The zones' layer, in a file that has several
    #[arg(long, value_name = "NAME", requires = "zones")]
    aoi_layer: Option<String>,
    /// Use only the zones that pass a condition, such as "phase = 2"
    #[arg(long, value_name = "SQL", requires = "zones")]
    aoi_where: Option<String>,
    /// The property that labels each zone [default: the one that best names them]
    #[arg(long, value_name = "PROPERTY", requires = "zones")]
    label: Option<String>,
    /// Changes smaller than this add no volume [default: 0]
    #[arg(long, value_name = "HEIGHT")]
    threshold: Option<f64>,
    /// Subtract heights whose vertical datums differ, without shifting them
    #[arg(long)]
    allow_mixed_datums: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    inputs: Inputs,
}

impl Shorthand for Diff {
    fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    fn pipe(&self, mut job: Job) -> Result<Job> {
        let [after, before] = &self.inputs.paths[..] else {
            fail!(InvalidArgument, "it takes two rasters: the later, and then the earlier")
        };
        // As options of the run, the reader arguments reach both rasters.
        (job.inputs, job.options) =
            (Job::read([after]).inputs, self.inputs.reading.options_with_reader_args()?);
        let arguments = given(json!({
            "before": before,
            "output": self.output,
            "zones": self.zones,
            "aoi_srs": self.aoi_srs,
            "aoi_layer": self.aoi_layer,
            "aoi_where": self.aoi_where,
            "label": self.label,
            "threshold": self.threshold,
            "allow_mixed_datums": self.allow_mixed_datums.then_some(true),
            "overwrite": self.writing.overwrite.then_some(true),
        }));
        Ok(job.pipe("diff", arguments.into()))
    }
}
