//! `swathe chm`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Inputs, SurfaceFlags, Writing},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe chm stand.laz -o canopy.tif
  swathe chm tiles/ -o canopy.tif --inc 0.5 --classes 2,3,4,5";

/// Make a pit-free canopy height model
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Chm {
    #[command(flatten)]
    surface: SurfaceFlags,
    /// The widest gap between points to bridge [default: 10, or 10 cells if that is more]
    #[arg(long, value_name = "METRES")]
    max_edge: Option<f64>,
    /// The widest pit in a crown to close, or 0 to close none [default: 1.5, or 3 cells if that is more]
    #[arg(long, value_name = "METRES")]
    pit: Option<f64>,
    /// The classes to use, or `all` [default: all but noise and withheld points]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    inputs: Inputs,
}

impl Shorthand for Chm {
    fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        let own = json!({ "max_edge": self.max_edge, "pit": self.pit, "classes": self.classes });
        Ok(job.pipe("chm", self.surface.arguments(self.writing.overwrite, own).into()))
    }
}
