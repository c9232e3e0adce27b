//! The command line, and the job that it stands for.

use clap::{Args, Parser, Subcommand, value_parser};
use serde_json::{Value, json};
use swathe_core::{ErrorCode, Result};
use swathe_pipeline::{Arguments, Job, is_override, parse_arguments};

use crate::{
    convert::{self, Convert},
    filters::Filters,
    listing::{Browse, Recipes},
    run::{self, Export, Run},
    split::{self, Merge, Plan},
    zonal::{self, Zonal},
};

/// Stream LiDAR of any size into elevation models.
#[derive(Parser)]
#[command(
    name = "swathe",
    version,
    after_help = "Exit status: 0 success, 1 a failed run, 2 bad usage, 130 interrupted."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Bin points into a Cloud Optimized GeoTIFF
    #[command(after_help = GRID_EXAMPLES)]
    Grid(Grid),
    /// Filter, merge and reproject points into LAS, LAZ, COPC, CSV, XYZ or Parquet
    #[command(after_help = convert::EXAMPLES)]
    Convert(Convert),
    /// Compute statistics of rasters within areas
    #[command(after_help = zonal::EXAMPLES)]
    Zonal(Zonal),
    /// Describe a point cloud or a raster
    #[command(after_help = INFO_EXAMPLES)]
    Info(Info),
    /// Write sidecars, which let a region skip files and chunks, and print their paths
    Index(Inputs),
    /// Run a recipe, or take modules and files through hooks
    #[command(alias = "build", after_help = run::EXAMPLES)]
    Run(Run),
    /// Split a recipe into tasks for many machines, and print how many there are
    #[command(after_help = split::EXAMPLES)]
    Plan(Plan),
    /// Make a plan's outputs, once all its tasks are done
    #[command(after_help = split::EXAMPLES)]
    Merge(Merge),
    /// List or describe the hooks
    Hooks(Browse),
    /// List or describe the presets, which are lists of hooks
    Presets(Browse),
    /// List or describe the data modules
    Modules(Browse),
    /// List or describe the bundles, which are lists of modules
    Bundles(Browse),
    /// List or describe the readers
    Readers(Browse),
    /// List or describe the reader profiles
    Profiles(Browse),
    /// List, describe or check recipes
    Recipes(Recipes),
}

impl Command {
    /// The path that reader arguments apply to, if only one is named.
    pub fn only_input(&self) -> Option<&String> {
        let paths = match self {
            Self::Grid(Grid { inputs, .. })
            | Self::Convert(Convert { inputs, .. })
            | Self::Info(Info { inputs, .. })
            | Self::Index(inputs) => &inputs.paths,
            Self::Zonal(zonal) => &zonal.source,
            _ => return None,
        };
        paths.first().filter(|_| paths.len() == 1)
    }
}

const GRID_EXAMPLES: &str = "Examples:
  swathe grid tile.laz -o surface.tif --inc 1 --mode max
  swathe grid tiles/ -o ground.tif --inc 0.5metre --classes 2
  swathe grid tiles/ -o dem.tif --inc 1s -R -124.1/-123.9/44.58/44.64";

const INFO_EXAMPLES: &str = "Examples:
  swathe info tile.laz
  swathe info tiles/ --scan --json";

#[derive(Args)]
pub struct Grid {
    /// The GeoTIFF to write
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Cell size: a number in the grid's units, a length (1metre, 3ft), an angle (1s, (1/9)s), or x/y
    #[arg(long, value_name = "SIZE", allow_negative_numbers = true)]
    inc: String,
    /// What each cell holds
    #[arg(long, default_value = "mean", value_parser = ["mean", "min", "max", "count", "stddev"])]
    mode: String,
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
    /// Grid inputs whose vertical datums differ, without shifting their heights
    #[arg(long)]
    allow_mixed_datums: bool,
    /// Replace the output if it exists
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    pub export: Export,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Args)]
pub struct Info {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Decode everything, for true bounds, classes and the statistics of columns or bands
    #[arg(long)]
    pub scan: bool,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Args)]
pub struct Inputs {
    /// Files, directories (searched recursively), globs, datalists or URLs
    #[arg(required = true, value_name = "INPUT", help_heading = "Arguments")]
    paths: Vec<String>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Configuration {
    /// A configuration folder to search ahead of ~/.swathe and ~/.fetchez
    #[arg(long, value_name = "DIR", global = true)]
    config: Vec<String>,
    /// An npm package of hooks, readers, presets or profiles to load. It needs `npx swathe`
    #[arg(long, value_name = "NAME", global = true)]
    pub plugin: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// West/east/south/north[@CRS], loc:PLACE, or a GeoJSON, KML or shapefile
    #[arg(short = 'R', long, allow_hyphen_values = true)]
    region: Option<String>,
    /// The region's CRS [default: EPSG:4326 if the numbers fit it, else the data's]
    #[arg(long, value_name = "CRS")]
    region_srs: Option<String>,
    /// Extensions to look for in directories and globs [default: las,laz, else the one format found]
    #[arg(long, value_name = "LIST")]
    ext: Option<String>,
    /// Reader arguments: src_srs=EPSG:n, z_unit=metre|foot|us-ft, z_positive=down, nodata=-9999, recover=true, classes=2/9
    #[arg(long, value_name = "K=V,...")]
    reader_args: Vec<String>,
    /// Reader arguments for one file, or for those that a glob matches. Repeat it for more
    #[arg(long, num_args = 2, value_names = ["FILE", "K=V,..."])]
    reader_args_for: Vec<String>,
    /// A reader profile, by name or by the path of its YAML file
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// An HTTP header for the inputs' own servers. Repeat it for more
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// How many times in a row a failed request is tried again [default: 5]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// The address of an S3 service other than Amazon's
    #[arg(long, value_name = "URL")]
    s3_endpoint: Option<String>,
    /// Where .inf sidecars go [default: $SWATHE_SIDECARS, else beside]
    #[arg(long, value_name = "PLACE", value_parser = ["beside", "cache", "off"])]
    sidecars: Option<String>,
    /// Skip files that cannot be read, and report them
    #[arg(long)]
    ignore_failures: bool,
    /// Worker threads [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The most memory for the run; what does not fit goes to temporary files [default: 1G]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    #[command(flatten)]
    pub configuration: Configuration,
    /// Show no progress or summary; warnings and errors remain
    #[arg(short, long)]
    pub quiet: bool,
}

/// The members of `object` that the user gave.
pub fn given(object: Value) -> Arguments {
    let members = object.as_object().into_iter().flatten();
    members.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), value.clone())).collect()
}

impl Reading {
    pub fn reader_args(&self) -> Result<Arguments> {
        parse_arguments(&self.reader_args.join(","))
    }

    /// Only those that were given, so that a recipe's own stand.
    pub fn options(&self) -> Result<Arguments> {
        // The argument parser would repeat a faulty header, with its secret.
        let headers = self.header.iter().map(|line| {
            line.split_once(':').map(|(name, value)| (name.trim().to_owned(), value.trim().into()))
        });
        let headers: Option<Arguments> = headers.collect();
        let headers =
            headers.ok_or_else(|| ErrorCode::InvalidArgument.error("write a header as \"Name: value\""))?;
        let mut singled = Arguments::new();
        for [file, text] in self.reader_args_for.as_chunks().0 {
            let mut args =
                singled.shift_remove(file).and_then(|args| args.as_object().cloned()).unwrap_or_default();
            args.extend(parse_arguments(text)?);
            singled.insert(file.clone(), args.into());
        }
        let mut options = self.configuration.options();
        options.extend(given(json!({
            "headers": (!headers.is_empty()).then_some(headers),
            "retries": self.retries,
            "s3Endpoint": self.s3_endpoint,
            "sidecars": self.sidecars,
            "profile": self.profile,
            "region": self.region,
            "readerArgsFor": (!singled.is_empty()).then_some(singled),
            "regionSrs": self.region_srs,
            "ext": self.ext,
            "ignoreFailures": self.ignore_failures.then_some(true),
            "memory": self.memory,
        })));
        Ok(options)
    }
}

impl Configuration {
    pub fn options(&self) -> Arguments {
        given(json!({ "config": (!self.config.is_empty()).then_some(&self.config) }))
    }
}

impl Inputs {
    pub fn job(&self) -> Result<Job> {
        let (mut job, mut options) = (Job::read(&self.paths), self.reading.options()?);
        // An input's own arguments are taken to be meant for it, and these may be meant for only some.
        let (shared, reader_args): (Arguments, Arguments) = self
            .reading
            .reader_args()?
            .into_iter()
            .partition(|(name, _)| self.paths.len() > 1 && is_override(name));
        options.extend(shared);
        job.inputs.iter_mut().for_each(|input| input.args.clone_from(&reader_args));
        Ok(Job { options, ..job })
    }
}

impl Grid {
    pub fn job(&self) -> Result<Job> {
        let arguments = given(json!({
            "output": self.output,
            "inc": self.inc,
            "mode": self.mode,
            "fill": self.fill.map(|cells| cells.map_or(json!(true), |cells| json!(cells))),
            "classes": self.classes,
            "withheld": self.withheld.then_some(true),
            "crs": self.crs,
            "allow_mixed_datums": self.allow_mixed_datums.then_some(true),
            "overwrite": self.overwrite.then_some(true),
        }));
        let filtered = self.filters.pipe_for_grid(self.inputs.job()?, self.crs.as_ref(), &self.inc);
        Ok(filtered.pipe("grid", arguments.into()))
    }
}
