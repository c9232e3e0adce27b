//! `swathe dsm`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Inputs, SurfaceFlags, Writing},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe dsm flight.laz -o surface.tif
  swathe dsm tiles/ -o surface.tif --inc 0.5 --classes 2,6";

/// Make a surface model: the tops of trees, roofs and open ground
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Dsm {
    #[command(flatten)]
    surface: SurfaceFlags,
    /// The widest gap between points to bridge [default: 10, or 10 cells if that is more]
    #[arg(long, value_name = "METRES")]
    max_edge: Option<f64>,
    /// The classes to use, or `all` [default: all but noise and withheld points]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    inputs: Inputs,
}

impl Shorthand for Dsm {
    fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        let own = json!({ "max_edge": self.max_edge, "classes": self.classes });
        Ok(job.pipe("dsm", self.surface.arguments(self.writing.overwrite, own).into()))
    }
}
