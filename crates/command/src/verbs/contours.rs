//! `swathe contours`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Inputs, Writing, given, number_or_text},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe contours dem.tif --interval 1 -o lines.geojson
  swathe contours dem.tif --interval 0.5 --crs EPSG:32610 -o lines.geojson";

/// Draw the contour lines of a DEM
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |arg| arg.value_name("DEM").help("A raster. Several each get a file of their own")))]
pub struct Contours {
    /// The .geojson, .gpkg, .fgb or .parquet to write. {stem} stands for the DEM's name, and is needed if there are several
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// The height from one contour to the next, in the DEM's height unit or with a unit, as in 2ft
    #[arg(long, value_name = "HEIGHT", allow_negative_numbers = true)]
    interval: String,
    /// The height of one contour, from which the others are counted [default: 0]
    #[arg(long, value_name = "HEIGHT", allow_negative_numbers = true)]
    base: Option<f64>,
    /// The CRS of the lines [default: longitude and latitude]
    #[arg(long)]
    crs: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    inputs: Inputs,
}

impl Shorthand for Contours {
    fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        let arguments = given(json!({
            "output": self.output,
            "interval": number_or_text(&self.interval),
            "base": self.base,
            "crs": self.crs,
            "overwrite": self.writing.overwrite.then_some(true),
        }));
        Ok(job.pipe("contours", arguments.into()))
    }
}
