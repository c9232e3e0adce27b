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
    #[serde(rename = "supersedes")]
    _supersedes: Option<Arguments>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ProfileReader {
    name: Option<String>,
    args: Option<Arguments>,
}

/// The arguments of the profile with that name or path, including the reader's name.
pub async fn named(host: &impl Host, readers: &Readers, name: &str) -> Result<Arguments> {
    let library = Library::load(host, &PROFILES).await?;
    arguments(in_force(&library, &library.get(host, name).await?), readers)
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
    // Recipes write both `nos-xyz` and `nos_xyz`.
    let is_it = |name: &str| name.replace('_', "-").eq_ignore_ascii_case(&data_type.replace('_', "-"));
    let claims = |profile: &&Document| is_it(&profile.name) || profile.text("data_type").is_some_and(is_it);
    if let Some(profile) = library.find(data_type)?.or_else(|| library.documents.iter().find(claims)) {
        return arguments(in_force(library, profile), readers).map(Some);
    }
    let is_loose = LOOSE_TYPES.contains(&data_type) || data_type.parse::<i32>().is_ok();
    Ok((is_loose || readers.knows(data_type.trim_start_matches('.'))).then(Arguments::new))
}

/// `profile`, unless a later one of its name lists exactly its arguments under `supersedes`. That lets a built-in
/// profile stand in for a faulty one of Globato's, and still yield to one that the user has edited.
fn in_force<'a>(library: &'a Library, profile: &'a Document) -> &'a Document {
    let own = profile.keys.get("reader").and_then(|reader| reader.get("args"));
    let supersedes = |other: &&Document| {
        other.name == profile.name && own.is_some() && other.keys.get("supersedes") == own
    };
    library.documents.iter().find(supersedes).unwrap_or(profile)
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
