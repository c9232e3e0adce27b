//! Options of a run and of its readers, and the strict parsing that hooks share.

mod arguments;
mod classes;
mod sidecars;
mod yaml;

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use swathe_core::{Arguments, Error, ErrorCode, Result, Spelling, unknown_name};

pub use self::{
    arguments::{parse_arguments, typed},
    classes::Classes,
    sidecars::Sidecars,
    yaml::{DESCRIPTIVE, from_yaml, to_yaml},
};

const DEFAULT_MEMORY: u64 = 1 << 30;

/// Options of a whole run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RunOptions {
    /// Keeps only points within west/east/south/north, or within the one feature of a vector file.
    pub region: Option<Spelling>,
    /// The region's CRS. Without it, numbers that fit longitude and latitude are EPSG:4326 and larger ones are the data's own.
    pub region_srs: Option<Spelling>,
    /// The layer of the region's file, if it has several.
    pub region_layer: Option<Spelling>,
    /// Takes only those features of the region's file that pass a condition in SQL, such as `name = 'Lagoa'`.
    pub region_where: Option<String>,
    /// Set for one box of several: the parts of its edges whose points go to its neighbours.
    #[schemars(skip)]
    pub region_cedes: Vec<[f64; 4]>,
    /// The extensions to look for in directories and globs. Default: LAS, LAZ and EPT if there are any, else the one format that is found.
    pub ext: Option<Spelling>,
    /// Reader arguments for single files, by path or glob: `{ "soundings.csv": { z_positive: "down" } }`. They outrank all others.
    pub reader_args_for: Arguments,
    /// The columns of streamed points. Default: all that the file has.
    pub columns: Option<Vec<String>>,
    /// Streams only an even sample of about this many points, in an order that soon shows their whole extent. It is for looking, and no file is written from it.
    pub preview: Option<u32>,
    /// Skips a file that cannot be read, and reports it.
    pub ignore_failures: bool,
    /// The most memory for the run: bytes, or a size such as `512M`. It never changes a result. Default: `1G`.
    pub memory: Option<Spelling>,
    /// HTTP headers, by name. They are sent only to the origins of the URLs that are given as inputs, and to `trustOrigins`.
    pub headers: BTreeMap<String, String>,
    /// Further origins that may have the headers, and buckets such as `s3://lidar` that may be opened with your keys, for the URLs in a datalist or a catalogue.
    pub trust_origins: Vec<String>,
    /// Agrees to pay for reading S3 buckets whose requester pays. Default: whether `AWS_REQUEST_PAYER` is `requester`.
    pub requester_pays: bool,
    /// How many times in a row a failed request is tried again. Default: 5.
    pub retries: Option<u32>,
    /// The address of an S3 service other than Amazon's. Default: `SWATHE_S3_ENDPOINT`, else the AWS configuration's.
    pub s3_endpoint: Option<String>,
    /// Folders, or URLs of folders, that hold PROJ's grids and VDatum's packages. They come ahead of `SWATHE_GRIDS` and PROJ's own.
    pub grids: Option<Spelling>,
    /// Whether a grid of heights that is in no folder is read from its publisher's server. Default: `SWATHE_FETCH_GRIDS`, else yes, but no in a browser.
    pub fetch_grids: Option<bool>,
    /// Where `.inf` files go. Default: `SWATHE_SIDECARS`, else `beside`.
    pub sidecars: Option<Sidecars>,
    /// The folder for outputs and downloads. Default: the working directory.
    pub outdir: Option<String>,
    /// Another folder for downloads, which runs can share.
    pub shared_cache: Option<String>,
    /// Lets every hook replace its output.
    pub overwrite: bool,
    /// Downloads files again, even if an earlier run has.
    pub refresh: bool,
    /// How many files are downloaded at once. Default: 6.
    pub downloads: Option<u8>,
    /// Finds the entries and runs the manifest hooks and logs, but fetches nothing.
    pub discover_only: bool,
    /// Fetches over 1,000 files or 10 GB with no region, without asking.
    pub yes: bool,
    /// Lets a recipe from a URL run programs, and write outside the output folder.
    pub trust_recipe: bool,
    /// Configuration folders to search ahead of `~/.swathe` and `~/.fetchez`.
    pub config: Vec<String>,
    /// The files that the run will write, which say nothing of a directory's format.
    #[serde(skip)]
    pub outputs: Vec<String>,
}

/// How to read a file of any format.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReaderArgs {
    /// The reader to use, by name. Default: the one for the file's signature, else for its extension.
    pub reader: Option<String>,
    /// A profile's name, or the path of its YAML file. It supplies a reader and arguments, which those given here outrank.
    pub profile: Option<String>,
    /// A profile, a reader or a kind of data, as in a datalist.
    pub data_type: Option<Spelling>,
    /// The file's CRS, in place of any that it declares.
    #[schemars(extend("x-role" = "crs"))]
    pub src_srs: Option<Spelling>,
    /// The datum of its heights, such as `NAVD88`, `MLLW`, `MSL` or `ellipsoid`. Or a vertical CRS, such as `EPSG:5703`, which also gives their unit and direction.
    pub vert_srs: Option<Spelling>,
    /// The datum of its heights, by name, if nothing else states one. Data modules and profiles set it.
    pub default_vert_srs: Option<String>,
    /// What to add to its heights to bring them onto the output's datum: a GeoTIFF or GTX separation raster, or a number of metres.
    #[schemars(extend("x-role" = "file"))]
    pub vert_grid: Option<Spelling>,
    /// The datum that `vert_grid` brings its heights onto, if that is not the output's. They are then shifted on from there.
    pub vert_grid_to: Option<Spelling>,
    /// Leaves out, and counts, the points whose heights no grid can shift. Otherwise they are an error.
    pub drop_unshifted: bool,
    /// The unit of its heights, in place of any that it declares: `metre`, `foot` or `us-ft`.
    #[schemars(extend("x-role" = "unit"))]
    pub z_unit: Option<String>,
    /// Which way its z grows, in place of what it declares. With `down`, z is a depth and is turned into a height.
    pub z_positive: Option<Positive>,
    /// Multiplies z. One that is negative turns depths into heights, and they are not turned again.
    pub z_scale: Option<Spelling>,
    /// Added to z before it is scaled.
    pub z_offset: Option<Spelling>,
    /// A z that marks a point or a cell as empty, beside any that the file declares. It is compared before `z_offset` and `z_scale`.
    pub nodata: Option<Spelling>,
    /// Keeps only these classes, or `all`. It replaces the default filter of a gridding hook.
    pub classes: Classes,
    /// How much its points count in a mean or a stack. Default: 1.
    pub weight: Option<f64>,
    /// The uncertainty of its heights, in their unit. Default: 0.
    pub uncertainty: Option<f64>,
    /// Grids sources whose vertical datums differ, without shifting their heights.
    pub allow_mixed_datums: bool,
    /// Taken for Fetchez's sake. It changes nothing.
    #[schemars(extend("x-role" = "redundant"))]
    pub chunk_size: Option<Spelling>,
    /// Taken for Fetchez's sake. It changes nothing.
    #[schemars(extend("x-role" = "redundant"))]
    pub in_memory: bool,
}

/// Which way z grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Positive {
    Up,
    Down,
}

impl RunOptions {
    /// Takes the run's options out of `options`, and leaves the reader arguments.
    pub fn split(options: &Arguments) -> Result<(Self, Arguments)> {
        split("option", options)
    }

    /// The most memory for the run, in bytes.
    pub fn memory_bytes(&self) -> Result<u64> {
        self.memory.as_ref().map_or(Ok(DEFAULT_MEMORY), |size| size_in_bytes("memory", size))
    }
}

pub fn size_in_bytes(name: &str, size: &Spelling) -> Result<u64> {
    parse_size::Config::new().with_binary().parse_size(size.to_string()).map_err(|_| {
        ErrorCode::InvalidArgument
            .error(format!("cannot read {name} `{size}`: write a size such as 512M or 8G"))
    })
}

impl ReaderArgs {
    /// Takes the arguments that all formats share out of `arguments`, and leaves those of single formats.
    pub fn split(arguments: Arguments) -> Result<(Self, Arguments)> {
        split("reader argument", &arguments)
    }
}

/// Reads the arguments that are fields of `T`, and gives back the others. It builds no schema of `T`, which would
/// cost more than all the parsing of a run.
pub fn split<T: DeserializeOwned + JsonSchema>(what: &str, arguments: &Arguments) -> Result<(T, Arguments)> {
    #[derive(Deserialize, JsonSchema)]
    #[schemars(with = "Arguments")]
    struct Parts<T> {
        #[serde(flatten)]
        own: T,
        #[serde(flatten)]
        others: Arguments,
    }
    parse(what, arguments).map(|Parts { own, others }| (own, others))
}

/// Reads an options struct whose fields all have defaults. `what` names the kind of key in errors.
pub fn parse<T: DeserializeOwned + JsonSchema>(what: &str, arguments: &Arguments) -> Result<T> {
    check_keys(what, arguments, T::json_schema)?;
    let refuses = |alone: &Arguments| T::deserialize(alone).is_err();
    let arguments = &unquoted(arguments, refuses);
    T::deserialize(arguments).map_err(|cause| refusal(what, arguments, &cause, refuses))
}

/// `045` comes as text, since it may be a name, and recipes quote flags such as `'true'`. Where no text is taken, they
/// are a number and a flag.
#[inline(never)]
fn unquoted(arguments: &Arguments, refuses: fn(&Arguments) -> bool) -> Arguments {
    let read = |(name, value): (&String, &Value)| {
        let padded =
            value.as_str().filter(|text| text.starts_with('0')).and_then(|text| text.parse::<u32>().ok());
        let meant = padded.map(Value::from).or_else(|| value.as_str().map(typed).filter(Value::is_boolean));
        (name.clone(), meant.filter(|_| refuses(&alone(name, value))).unwrap_or_else(|| value.clone()))
    };
    arguments.iter().map(read).collect()
}

fn alone(name: &str, value: &Value) -> Arguments {
    Arguments::from_iter([(name.to_owned(), value.clone())])
}

/// This and `refusal` are not generic, since there are dozens of options structs.
#[inline(never)]
fn check_keys(what: &str, arguments: &Arguments, describe: fn(&mut SchemaGenerator) -> Schema) -> Result<()> {
    if arguments.is_empty() {
        return Ok(());
    }
    let keys = Keys::of(describe);
    if keys.takes_others { Ok(()) } else { check_names(what, arguments, &keys.names) }
}

/// The keys that an options struct takes.
struct Keys {
    names: Vec<String>,
    takes_others: bool,
}

impl Keys {
    /// Builds each struct's schema only once, since that costs more than parsing the struct.
    fn of(describe: fn(&mut SchemaGenerator) -> Schema) -> Rc<Self> {
        thread_local! {
            static KNOWN: RefCell<Vec<(usize, Rc<Keys>)>> = const { RefCell::new(Vec::new()) };
        }
        KNOWN.with_borrow_mut(|known| {
            if let Some((_, keys)) = known.iter().find(|(address, _)| *address == describe as usize) {
                return keys.clone();
            }
            let schema = describe(&mut SchemaGenerator::default());
            let takes_others = schema.get("additionalProperties").is_some();
            let keys = Rc::new(Self { names: properties(&schema), takes_others });
            known.push((describe as usize, keys.clone()));
            keys
        })
    }
}

/// Serde does not say which value it refused.
#[inline(never)]
fn refusal(
    what: &str,
    arguments: &Arguments,
    cause: &serde_json::Error,
    refuses: fn(&Arguments) -> bool,
) -> Error {
    let refused = arguments.iter().find(|(name, value)| refuses(&alone(name, value)));
    let name = refused.map_or("", |(name, _)| name);
    ErrorCode::InvalidArgument.error(format!("{what} `{name}`: {cause}"))
}

/// Text as it is, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub fn names<T: JsonSchema>() -> Vec<String> {
    Keys::of(T::json_schema).names.clone()
}

fn properties(schema: &Schema) -> Vec<String> {
    schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(Arguments::keys)
        .cloned()
        .collect()
}

pub fn check_names(what: &str, arguments: &Arguments, known: &[String]) -> Result<()> {
    match arguments.keys().find(|name| !known.contains(name)) {
        Some(name) => Err(unknown_name(what, name, known.iter().map(String::as_str))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padded_digits_are_a_number_only_where_one_is_wanted() {
        let options: RunOptions =
            parse("option", &parse_arguments("retries=010,outdir=0042").unwrap()).unwrap();
        assert_eq!((options.retries, options.outdir.as_deref()), (Some(10), Some("0042")));
    }
}
