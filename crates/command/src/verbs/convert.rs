//! `swathe convert`.

use clap::Args;
use serde_json::json;
use swathe_core::Result;
use swathe_job::job::Job;

use crate::{
    flags::{Combining, Inputs, Writing, given, number_or_text},
    verb::Shorthand,
};

const EXAMPLES: &str = "Examples:
  swathe convert tiles/ -o site.laz --clip site.geojson
  swathe convert strips/ --tile 1000 -o 'tiles/{x}_{y}.laz'
  swathe convert tile.laz -o ground.csv --classes 2 --columns x,y,z,intensity
  swathe convert soundings.xyz -o soundings.laz --reader-args src_srs=EPSG:4326 --crs EPSG:32610";

/// Filter, merge and reproject points into LAS, LAZ, COPC, CSV, XYZ or Parquet
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Convert {
    /// The file to write: .las, .laz, .copc.laz, .csv, .xyz or .parquet
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Write a file for each square of this size, such as 1000 or 1km, with {x} and {y} in the name for its south-west corner
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    tile: Option<String>,
    /// The classes to keep, such as 2,9 [default: all]
    #[arg(long, value_name = "LIST")]
    classes: Option<String>,
    /// Replace z with the height above the ground, ahead of any filter
    #[arg(long)]
    normalize: bool,
    /// The CRS to move the points to [default: the inputs' own]
    #[arg(long)]
    crs: Option<String>,
    /// The columns to write, or `all` [default: all, but x,y,z for .xyz]
    #[arg(long, value_name = "LIST")]
    columns: Option<String>,
    /// The step that LAS rounds coordinates to, or x,y,z [default: one that keeps the inputs' precision]
    #[arg(long, value_name = "STEP")]
    scale: Option<String>,
    /// Where LAS counts those steps from [default: the inputs', or near the points]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
    offset: Option<String>,
    /// The LAS point format [default: the shortest that has every field]
    #[arg(long, value_name = "0-10")]
    point_format: Option<u8>,
    #[command(flatten)]
    combining: Combining,
}

impl Shorthand for Convert {
    fn flags(&self) -> (&Inputs, &Writing) {
        self.combining.flags()
    }

    fn pipe(&self, mut job: Job) -> Result<Job> {
        if self.normalize {
            job = job.pipe("normalize", given(json!({ "crs": self.crs })).into());
        }
        if let Some(classes) = &self.classes {
            job = job.pipe("keep-class", json!({ "classes": classes }));
        }
        let arguments = self.combining.arguments(json!({
            "output": self.output,
            "tile": self.tile.as_deref().map(number_or_text),
            "columns": self.columns,
            "scale": self.scale,
            "offset": self.offset,
            "point_format": self.point_format,
        }));
        Ok(self.combining.filters.pipe(job, self.crs.as_ref()).pipe("write", arguments))
    }
}
