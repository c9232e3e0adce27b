//! Reader profiles: a reader and its arguments, kept under a name in a YAML file.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Error, ErrorCode, Host, Result, fail, unknown_name};
use swathe_formats::features::decode_text;

use crate::{Arguments, folders, options, remote::shown};

const BUILT_IN: &str = include_str!("profiles.yaml");
const MAX_BYTES: u64 = 1 << 20;
/// Of the format, which the key `swathe` may hold.
const VERSION: u64 = 1;

pub struct Profile {
    pub name: String,
    data_type: Option<String>,
    /// With the reader's name among them.
    pub arguments: Arguments,
    /// Its file.
    pub origin: String,
}

/// The user's profiles, then those built in.
pub struct Profiles {
    pub profiles: Vec<Profile>,
    /// Files in the profile folders that are not profiles, with their text.
    broken: Vec<(Error, String)>,
}

/// A profile as it is written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Document {
    swathe: Option<u64>,
    name: Option<String>,
    data_type: Option<String>,
    reader: Option<Arguments>,
    /// The rest describe it to people.
    #[serde(rename = "stream-type", alias = "stream_type")]
    _stream_type: Value,
    #[serde(rename = "description")]
    _description: Value,
    #[serde(rename = "category")]
    _category: Value,
    #[serde(rename = "topics")]
    _topics: Value,
    #[serde(rename = "use_cases")]
    _use_cases: Value,
    #[serde(rename = "relationships")]
    _relationships: Value,
    #[serde(rename = "version")]
    _version: Value,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ReaderCall {
    name: Option<String>,
    args: Option<Arguments>,
}

/// By name, or by the path of its file.
pub async fn named(host: &impl Host, name: &str) -> Result<Profile> {
    if is_yaml(name) {
        let origin = shown(name);
        let Some(bytes) = host.read_whole(name, MAX_BYTES).await? else {
            return Err(ErrorCode::NotFound.error("no such profile").in_file(&origin));
        };
        return parse(&decode_text(&bytes), &origin);
    }
    let mut all = all(host).await?;
    let found = all.find(&name.to_lowercase())?;
    found.ok_or_else(|| {
        unknown_name("profile", name, all.profiles.iter().map(|profile| profile.name.as_str()))
    })
}

pub async fn all(host: &impl Host) -> Result<Profiles> {
    let (mut profiles, mut broken) = (Vec::new(), Vec::new());
    for folder in folders::configuration(host).into_iter().map(|folder| folder + "/streams/profiles") {
        let Some(directory) = host.inspect(&folder).await?.filter(|entry| entry.directory) else { continue };
        let mut names = host.list(&directory).await?;
        names.retain(|name| is_yaml(name) && !name.starts_with('.'));
        names.sort();
        for path in names.iter().map(|name| format!("{folder}/{name}")) {
            let text = decode_text(&host.read_whole(&path, MAX_BYTES).await?.unwrap_or_default());
            match parse(&text, &path) {
                Ok(profile) => profiles.push(profile),
                Err(error) => broken.push((error, format!("{} {text}", stem(&path)).to_lowercase())),
            }
        }
    }
    for text in BUILT_IN.split("---\n") {
        profiles.push(parse(text, "a built-in profile")?);
    }
    Ok(Profiles { profiles, broken })
}

impl Profiles {
    /// Takes out the first with that lower-case name, else the first for that data type.
    pub fn find(&mut self, name: &str) -> Result<Option<Profile>> {
        // A broken file spoils only what it may have been meant for, so that no other stands in for it.
        let is_meant = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).any(|word| word == name)
        };
        if let Some((error, _)) = self.broken.iter().find(|(_, text)| is_meant(text)) {
            return Err(error.clone());
        }
        let by_name = self.profiles.iter().position(|profile| profile.name == name);
        let by_type = || self.profiles.iter().position(|profile| profile.data_type.as_deref() == Some(name));
        Ok(by_name.or_else(by_type).map(|place| self.profiles.remove(place)))
    }
}

fn is_yaml(name: &str) -> bool {
    [".yaml", ".yml"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn parse(text: &str, origin: &str) -> Result<Profile> {
    let read = || {
        let document: Document = options::parse("profile key", &options::from_yaml(text)?)?;
        if let Some(version) = document.swathe.filter(|version| *version > VERSION) {
            fail!(Unsupported, "it is a profile of version {version}, which needs a later Swathe");
        }
        let Some(reader) = &document.reader else {
            fail!(InvalidArgument, "a profile needs the key `reader`")
        };
        let reader: ReaderCall = options::parse("reader key", reader)?;
        let mut arguments = reader.args.unwrap_or_default();
        arguments.extend(reader.name.map(|name| ("reader".to_owned(), name.into())));
        Ok(Profile {
            name: document.name.as_deref().unwrap_or(stem(origin)).to_lowercase(),
            data_type: document.data_type.map(|name| name.to_lowercase()),
            arguments,
            origin: origin.to_owned(),
        })
    };
    read().map_err(|error| error.in_file(origin))
}
