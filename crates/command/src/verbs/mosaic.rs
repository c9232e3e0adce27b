//! `swathe mosaic`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Combining, Inputs, Writing},
    verb::Shorthand,
};

const EXAMPLES: &str =
    "Give the best input first. Each file, folder or quoted glob is one source, and a datalist's weights
outrank the order.

Examples:
  swathe mosaic lidar/ survey.bag soundings.csv background.tif -o dem.tif --inc 4
  swathe mosaic sources.datalist -o dem.tif --inc '(1/3)s' -R -124.1/-123.9/44.58/44.64";

/// Make one seamless DEM from sources of different quality
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Mosaic {
    /// The GeoTIFF to write, with the bands z, source and uncertainty
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Cell size: a number in the grid's units, a length (1metre, 3ft), an angle (1s, (1/9)s), or x/y
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    inc: String,
    /// How far a source is bent to meet a better one, or 0 [default: 4 times its spacing, and at least 32 cells]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    margin: Option<String>,
    /// The widest gap within a source that its footprint spans [default: about 3 times its spacing]
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    max_gap: Option<String>,
    /// Leave empty the cells that no source covers
    #[arg(long)]
    no_fill: bool,
    /// Leave out the bands source and uncertainty
    #[arg(long)]
    only_heights: bool,
    /// The classes to use, such as 2,9, or `all` [default: a source's ground if it has any, else all but noise]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    /// The grid's CRS [default: EPSG:4326 for an angular --inc, else the first input's]
    #[arg(long)]
    crs: Option<String>,
    #[command(flatten)]
    combining: Combining,
}

impl Shorthand for Mosaic {
    fn flags(&self) -> (&Inputs, &Writing) {
        self.combining.flags()
    }

    fn pipe(&self, job: Job) -> Result<Job> {
        let arguments = self.combining.arguments(json!({
            "output": self.output,
            "inc": self.inc,
            "margin": self.margin,
            "max_gap": self.max_gap,
            "fill": self.no_fill.then_some(false),
            "only_heights": self.only_heights.then_some(true),
            "classes": self.classes,
            "crs": self.crs,
        }));
        let filtered = self.combining.filters.pipe_for_grid(job, self.crs.as_ref(), &self.inc);
        Ok(filtered.pipe("mosaic", arguments))
    }
}
