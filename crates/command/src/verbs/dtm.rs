//! `swathe dtm`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Inputs, SurfaceFlags, Writing},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe dtm flight.laz -o terrain.tif
  swathe dtm tiles/ -o terrain.tif --inc 0.5 --max-edge 200";

/// Make a terrain model, from the survey's own ground or by finding it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Dtm {
    #[command(flatten)]
    surface: SurfaceFlags,
    /// The widest gap in the ground to bridge [default: 100, or 5 cells if that is more]
    #[arg(long, value_name = "METRES")]
    max_edge: Option<f64>,
    /// The classes that are ground [default: 2,9]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    inputs: Inputs,
}

impl Shorthand for Dtm {
    fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        let own = json!({ "max_edge": self.max_edge, "classes": self.classes });
        Ok(job.pipe("dtm", self.surface.arguments(self.writing.overwrite, own).into()))
    }
}
