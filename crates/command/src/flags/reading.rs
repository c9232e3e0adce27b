//! The flags of every verb that reads data.

use clap::{Args, value_parser};
use serde_json::json;
use swathe_core::Arguments;
use swathe_core::{ErrorCode, Result, fail};
use swathe_job::options::parse_arguments;

use super::given::given;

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
    /// West/east/south/north[@CRS], loc:PLACE, or a vector file
    #[arg(short = 'R', long, allow_hyphen_values = true)]
    region: Option<String>,
    /// The region's CRS [default: EPSG:4326 if the numbers fit it, else the data's]
    #[arg(long, value_name = "CRS")]
    region_srs: Option<String>,
    /// The layer of the region's file, if it has several
    #[arg(long, value_name = "NAME", requires = "region")]
    region_layer: Option<String>,
    /// Take the region from the features that pass a condition, such as "name = 'Lagoa'"
    #[arg(long, value_name = "SQL", requires = "region")]
    region_where: Option<String>,
    /// The layer of a vector input that has several
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Read only those features of a vector input that pass a condition, such as "depth < 30"
    #[arg(long = "where", value_name = "SQL")]
    filter: Option<String>,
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
    /// A folder of PROJ's grids, to search ahead of $SWATHE_GRIDS and PROJ's own. Repeat it for more
    #[arg(long, value_name = "DIR")]
    grids: Vec<String>,
    /// Whether a grid of heights that is in no folder is read from its publisher [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    fetch_grids: Option<bool>,
    /// An HTTP header for the inputs' own servers. Repeat it for more
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Other origins that may have the headers, and buckets that may be opened with your keys
    #[arg(long, value_name = "URL,...", value_delimiter = ',')]
    trust_origins: Vec<String>,
    /// Agree to pay for reading S3 buckets whose requester pays
    #[arg(long)]
    requester_pays: bool,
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
    pub ignore_failures: bool,
    /// Worker threads [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The most memory for the run; what does not fit goes to temporary files [default: 1G]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    #[command(flatten)]
    pub configuration: Configuration,
    /// Show no progress or summary; warnings and errors remain
    #[arg(short, long, help_heading = "Reporting")]
    pub quiet: bool,
    /// Print the result on standard output, as one JSON object
    #[arg(long, help_heading = "Reporting")]
    pub json: bool,
}

impl Reading {
    /// Fails under `--json`, whose object must be alone on standard output. `printer` is what else would print there.
    pub fn refuse_json(&self, printer: &str) -> Result<()> {
        if self.json {
            fail!(InvalidArgument, "--json and {printer} would both print on standard output");
        }
        Ok(())
    }

    pub fn reader_args(&self) -> Result<Arguments> {
        let mut arguments = parse_arguments(&self.reader_args.join(","))?;
        arguments.extend(given(json!({ "layer": self.layer, "where": self.filter })));
        Ok(arguments)
    }

    /// The run's options, and the reader arguments as options for every input.
    pub fn options_with_reader_args(&self) -> Result<Arguments> {
        let mut options = self.options()?;
        options.extend(self.reader_args()?);
        Ok(options)
    }

    /// The run's options. Only flags that were given are included, so that a recipe's own options still apply.
    pub fn options(&self) -> Result<Arguments> {
        // Headers are checked here because clap's error would repeat a faulty one, with its secret.
        let headers = self.header.iter().map(|line| {
            line.split_once(':').map(|(name, value)| (name.trim().to_owned(), value.trim().into()))
        });
        let headers: Option<Arguments> = headers.collect();
        let headers =
            headers.ok_or_else(|| ErrorCode::InvalidArgument.error("write a header as \"Name: value\""))?;
        let mut per_file = Arguments::new();
        for [file, text] in self.reader_args_for.as_chunks().0 {
            let mut args =
                per_file.shift_remove(file).and_then(|args| args.as_object().cloned()).unwrap_or_default();
            args.extend(parse_arguments(text)?);
            per_file.insert(file.clone(), args.into());
        }
        let mut options = self.configuration.options();
        options.extend(given(json!({
            "headers": (!headers.is_empty()).then_some(headers),
            "trustOrigins": (!self.trust_origins.is_empty()).then_some(&self.trust_origins),
            "requesterPays": self.requester_pays.then_some(true),
            "grids": (!self.grids.is_empty()).then_some(&self.grids),
            "fetchGrids": self.fetch_grids,
            "retries": self.retries,
            "s3Endpoint": self.s3_endpoint,
            "sidecars": self.sidecars,
            "profile": self.profile,
            "region": self.region,
            "readerArgsFor": (!per_file.is_empty()).then_some(per_file),
            "regionSrs": self.region_srs,
            "regionLayer": self.region_layer,
            "regionWhere": self.region_where,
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
