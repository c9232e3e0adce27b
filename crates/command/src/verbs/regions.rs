//! `swathe regions`.

use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use swathe_core::Result;
use swathe_job::{job::Job, target::Target};
use swathe_recipes::regions::{RegionFormat, RegionTask, Tiling};

use crate::{
    flags::{Configuration, given},
    report::Report,
    task::{Action, CommandTask, Outcome},
    verb::{SharedFlags, Verb},
};

/// Print, widen, tile or reproject the boxes of a region
#[derive(Args)]
pub struct Regions {
    #[command(subcommand)]
    action: RegionAction,
    #[command(flatten)]
    configuration: Configuration,
}

#[derive(Subcommand)]
enum RegionAction {
    /// Print each box
    Echo(Printed),
    /// Print each box, widened on every side
    Buffer {
        #[command(flatten)]
        printed: Printed,
        /// By this percentage of the mean of its width and height
        #[arg(long, default_value_t = 5.0)]
        pct: f64,
    },
    /// Write tiles as GeoJSON, which a recipe takes as its region
    Split {
        #[command(flatten)]
        region: Region,
        /// The side of a tile, in the region's unit
        #[arg(long)]
        size: f64,
        /// The file to write
        #[arg(short = 'O', short_alias = 'o', long, alias = "output", value_name = "FILE")]
        out: String,
        /// What the tiles' names begin with
        #[arg(long, default_value = "tile")]
        prefix: String,
        /// Replace the file if it exists
        #[arg(long)]
        overwrite: bool,
    },
    /// Print the envelope of each box in another CRS
    Transform {
        #[command(flatten)]
        printed: Printed,
        /// The CRS to print in
        #[arg(long, value_name = "CRS")]
        t_srs: String,
    },
}

#[derive(Args)]
struct Region {
    /// West/east/south/north[@CRS], loc:PLACE, or a vector file
    #[arg(short = 'R', long, allow_hyphen_values = true)]
    region: String,
    /// The region's CRS [default: EPSG:4326 if the numbers fit it]
    #[arg(long, alias = "s-srs", value_name = "CRS")]
    region_srs: Option<String>,
}

#[derive(Args)]
struct Printed {
    #[command(flatten)]
    region: Region,
    /// How a box is printed
    #[arg(short = 'F', long, value_enum, default_value_t = Format::Gmt)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// -Rwest/east/south/north
    Gmt,
    /// west,south,east,north
    Bbox,
    /// A polygon in well-known text
    Wkt,
    /// A polygon in GeoJSON
    Geojson,
    /// The name of the box's folder
    Fn,
}

impl Printed {
    fn task(&self, task: RegionTask) -> (&Region, RegionTask) {
        let format = match self.format {
            Format::Gmt => RegionFormat::Gmt,
            Format::Bbox => RegionFormat::Bbox,
            Format::Wkt => RegionFormat::Wkt,
            Format::Geojson => RegionFormat::Geojson,
            Format::Fn => RegionFormat::Fn,
        };
        (&self.region, RegionTask { format, ..task })
    }
}

impl Verb for Regions {
    fn shared_flags(&self) -> SharedFlags<'_> {
        SharedFlags::of_configuration(&self.configuration)
    }

    fn tasks(&self) -> Result<Vec<CommandTask>> {
        let plain = RegionTask::default();
        let (Region { region, region_srs }, task) = match &self.action {
            RegionAction::Echo(printed) => printed.task(plain),
            RegionAction::Buffer { printed, pct } => printed.task(RegionTask { buffer: Some(*pct), ..plain }),
            RegionAction::Transform { printed, t_srs } => {
                printed.task(RegionTask { to_crs: Some(t_srs.clone()), ..plain })
            }
            RegionAction::Split { region, size, out, prefix, overwrite } => {
                let output = Target { name: out.clone(), overwrite: *overwrite };
                (
                    region,
                    RegionTask {
                        split: Some(Tiling { size: *size, prefix: prefix.clone(), output }),
                        ..plain
                    },
                )
            }
        };
        let mut options = self.configuration.options();
        options.extend(given(json!({ "region": region, "regionSrs": region_srs })));
        Ok(vec![CommandTask { action: Action::Regions(task), job: Job { options, ..Job::default() } }])
    }

    fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
        if let Outcome::Plan(lines) = outcome {
            report.print(lines);
        }
        Ok(())
    }

    fn closing_line(&self) -> Option<String> {
        let RegionAction::Split { out, .. } = &self.action else { return None };
        Some(format!("Wrote {out}"))
    }
}
