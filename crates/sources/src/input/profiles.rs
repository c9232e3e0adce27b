//! Reader profiles: a reader and its arguments, kept under a name.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Arguments, ErrorCode, Host, Result, unknown_name};
use swathe_job::{
    library::{Document, Kind, Library},
    options::{self, ReaderArgs},
};

use crate::registry::Readers;

pub const PROFILES: Kind =
    Kind { noun: "profile", folder: "streams/profiles", built_in: include_str!("profiles.yaml") };

/// Data types that say less than a file's own signature does, and are ignored, as are the numeric codes of older lists.
const LOOSE_TYPES: [&str; 8] = ["lidar", "points", "raster", "gdal", "rio", "auto", "https", "unknown"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Profile {
    #[serde(rename = "data_type")]
    _data_type: String,
    reader: Option<Arguments>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ProfileReader {
    name: Option<String>,
    args: Option<Arguments>,
}

/// The arguments of the profile with that name or path, including the reader's name.
pub async fn named(host: &impl Host, readers: &Readers, name: &str) -> Result<Arguments> {
    arguments(&Library::load(host, &PROFILES).await?.get(host, name).await?, readers)
}

/// The arguments of the profile for a lower-case data type. Empty if the type leaves the format to be detected.
pub async fn of_type(host: &impl Host, readers: &Readers, data_type: &str) -> Result<Arguments> {
    let library = Library::load(host, &PROFILES).await?;
    let names: Vec<_> = readers.names().collect();
    let unknown =
        || unknown_name("data type", data_type, library.names().chain(names.iter().map(String::as_str)));
    on_shelf(&library, readers, data_type)?.ok_or_else(unknown)
}

/// Whether a lower-case data type names a profile or a reader, or leaves the choice to the file.
pub async fn is_known_type(host: &impl Host, readers: &Readers, data_type: &str) -> Result<bool> {
    Ok(on_shelf(&Library::load(host, &PROFILES).await?, readers, data_type)?.is_some())
}

fn on_shelf(library: &Library, readers: &Readers, data_type: &str) -> Result<Option<Arguments>> {
    let claims = |profile: &&Document| {
        profile.text("data_type").is_some_and(|own| own.eq_ignore_ascii_case(data_type))
    };
    if let Some(profile) = library.find(data_type)?.or_else(|| library.documents.iter().find(claims)) {
        return arguments(profile, readers).map(Some);
    }
    let is_loose = LOOSE_TYPES.contains(&data_type) || data_type.parse::<i32>().is_ok();
    Ok((is_loose || readers.knows(data_type.trim_start_matches('.'))).then(Arguments::new))
}

fn arguments(profile: &Document, readers: &Readers) -> Result<Arguments> {
    let checked = || {
        let reader = profile.parse::<Profile>(PROFILES.noun)?.reader;
        let reader =
            reader.ok_or_else(|| ErrorCode::InvalidArgument.error("a profile needs the key `reader`"))?;
        let ProfileReader { name, args } = options::parse("reader key", &reader)?;
        let mut arguments = args.unwrap_or_default();
        readers.check_names("reader argument", &arguments, Vec::new)?;
        ReaderArgs::split(arguments.clone())?;
        if let Some(name) = name {
            readers.named(&name)?;
            arguments.insert("reader".into(), name.into());
        }
        Ok(arguments)
    };
    checked().map_err(|error: swathe_core::Error| error.in_file(&profile.origin))
}
