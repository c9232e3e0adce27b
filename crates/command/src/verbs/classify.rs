//! `swathe classify`.

use clap::Args;
use serde_json::json;
use swathe_core::{Result, fail, paths};
use swathe_job::job::Job;

use crate::{
    flags::{Combining, Inputs, Writing, given},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe classify flight.laz -o classified.laz
  swathe classify tiles/ -o site.laz --ground --reset
  swathe classify port.laz -o classified.laz --max-building 250";

/// Label noise and ground, keeping the points' order and other attributes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Classify {
    /// The file to write: .las, .laz, .copc.laz, .csv or .parquet
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Label isolated high and low points [default: both noise and ground]
    #[arg(long)]
    noise: bool,
    /// Label the ground [default: both noise and ground]
    #[arg(long)]
    ground: bool,
    /// Relabel points of any class, not only 0, 1 and 2
    #[arg(long)]
    reset: bool,
    /// The width of the widest building, across its shorter side [default: 100]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = metres)]
    max_building: Option<f64>,
    /// How far above the ground's surface a point is still ground [default: adapts to each place]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true, value_parser = metres)]
    tolerance: Option<f64>,
    /// `smooth` removes more low objects, and `rugged` keeps more crags and banks [default: mixed]
    #[arg(long, value_name = "KIND", value_parser = ["smooth", "mixed", "rugged"])]
    terrain: Option<String>,
    /// The CRS to move the points to first. Data in degrees needs a projected one [default: the inputs' own]
    #[arg(long)]
    crs: Option<String>,
    #[command(flatten)]
    combining: Combining,
}

/// Refuses NaN and infinity, which JSON would turn into the default.
fn metres(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|length: &f64| length.is_finite()).ok_or("not a number of metres")
}

impl Shorthand for Classify {
    fn flags(&self) -> (&Inputs, &Writing) {
        self.combining.flags()
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        let mut job = self.combining.filters.pipe(job, self.crs.as_ref());
        let reset = given(json!({ "reset": self.reset.then_some(true) }));
        let mut settings = given(json!({
            "max_building": self.max_building,
            "tolerance": self.tolerance,
            "terrain": self.terrain,
        }));
        if self.noise || !self.ground {
            job = job.pipe("classify-noise", reset.clone().into());
        }
        if self.ground || !self.noise {
            settings.extend(reset);
            job = job.pipe("classify-ground", settings.into());
        } else if !settings.is_empty() {
            fail!(
                InvalidArgument,
                "--max-building, --tolerance and --terrain apply to the ground; add --ground"
            );
        }
        // These formats would otherwise hold only x, y and z.
        let is_bare = ["xyz", "txt"].contains(&&*paths::extension(&self.output));
        let arguments = self.combining.arguments(json!({
            "output": self.output,
            "columns": is_bare.then_some("x,y,z,classification"),
        }));
        Ok(job.pipe("write", arguments))
    }
}
