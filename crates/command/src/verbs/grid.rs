//! `swathe grid`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Combining, Inputs, Writing, given},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe grid tile.laz -o surface.tif --inc 1 --mode max
  swathe grid tiles/ -o ground.tif --inc 0.5metre --classes 2 --mode tin
  swathe grid tiles/ -o forest.tif --inc 20 --normalize --mode p50,p95,cover
  swathe grid tiles/ -o dem.tif --inc 1s -R -124.1/-123.9/44.58/44.64";

/// Bin points into a Cloud Optimized GeoTIFF
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Grid {
    /// The GeoTIFF to write
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Cell size: a number in the grid's units, a length (1metre, 3ft), an angle (1s, (1/9)s), or x/y
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    inc: String,
    /// What each cell holds, with a band for each of a list: mean, min, max, count, stddev, median, a percentile such as
    /// p95, sum, range, density, cover. tin and idw interpolate, and stand alone
    #[arg(long, value_name = "LIST", default_value = "mean")]
    mode: String,
    /// The column to summarise [default: z]
    #[arg(long, value_name = "COLUMN")]
    value: Option<String>,
    /// Use heights above the ground in place of z
    #[arg(long)]
    normalize: bool,
    /// For tin, the longest edge of a triangle [default: 100, or 5 cells if that is more]
    #[arg(long, value_name = "METRES")]
    max_edge: Option<f64>,
    /// For idw, how far from a cell's centre a point counts [default: 25, or 2 cells if that is more]
    #[arg(long, value_name = "METRES")]
    radius: Option<f64>,
    /// For idw, how many of the nearest points count [default: 10]
    #[arg(long, value_name = "N")]
    neighbours: Option<usize>,
    /// For idw, the power of distance that divides a point's weight [default: 2]
    #[arg(long, value_name = "P")]
    power: Option<f64>,
    /// Fill empty cells from the valid ones within 1000 cells, or as many as --fill=CELLS says
    #[arg(long, value_name = "CELLS", require_equals = true)]
    fill: Option<Option<f64>>,
    /// The classes to use, such as 2,9, or `all` [default: all but noise and withheld points]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    /// Use points that are flagged as withheld
    #[arg(long)]
    withheld: bool,
    /// The grid's CRS [default: EPSG:4326 for an angular --inc, else the first input's]
    #[arg(long)]
    crs: Option<String>,
    #[command(flatten)]
    combining: Combining,
}

impl Shorthand for Grid {
    fn flags(&self) -> (&Inputs, &Writing) {
        self.combining.flags()
    }

    fn pipe(&self, mut job: Job) -> Result<Job> {
        // Heights come first, so that no filter removes the ground from under the points that it keeps.
        if self.normalize {
            job = job.pipe("normalize", given(json!({ "crs": self.crs })).into());
        }
        let arguments = self.combining.arguments(json!({
            "output": self.output,
            "inc": self.inc,
            "mode": self.mode,
            "value": self.value,
            "max_edge": self.max_edge,
            "radius": self.radius,
            "neighbours": self.neighbours,
            "power": self.power,
            "fill": self.fill.map(|cells| cells.map_or(json!(true), |cells| json!(cells))),
            "classes": self.classes,
            "withheld": self.withheld.then_some(true),
            "crs": self.crs,
        }));
        let filtered = self.combining.filters.pipe_for_grid(job, self.crs.as_ref(), &self.inc);
        Ok(filtered.pipe("grid", arguments))
    }
}
