//! YAML documents that are found by name: profiles, presets, bundles, recipes and modules.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use swathe_core::{Arguments, Error, ErrorCode, Host, Result, fail, paths::stem, unknown_name};
use swathe_formats::features::decode_text;

use crate::{
    options::{self, DESCRIPTIVE},
    secrets::shown,
};

const MAX_BYTES: u64 = 4 << 20;
/// The format version of every kind of document, which its key `swathe` may state.
pub const VERSION: u64 = 1;
pub const BUILT_IN: &str = "built in";

/// A kind of document.
pub struct Kind {
    pub noun: &'static str,
    /// Where such documents are, below each configuration folder.
    pub folder: &'static str,
    /// The built-in documents, with a line of `---` between them.
    pub built_in: &'static str,
}

#[derive(Clone)]
pub struct Document {
    /// The name, in lower case.
    pub name: String,
    /// The file that the document came from.
    pub origin: String,
    pub keys: Arguments,
}

/// The documents of one kind: the user's, then those of plugins, then those built in.
#[derive(Default)]
pub struct Library {
    noun: &'static str,
    pub documents: Vec<Document>,
    /// Files that are not valid YAML, with the words in them.
    broken: Vec<(Error, String)>,
}

/// Whether a path or a URL, less any query, ends as a YAML file's does.
pub fn is_yaml(path: &str) -> bool {
    [".yaml", ".yml"].iter().any(|ending| shown(path).to_lowercase().ends_with(ending))
}

impl Document {
    /// Reads a document from a path or a URL.
    pub async fn read(host: &impl Host, path: &str) -> Result<Self> {
        let origin = shown(path);
        match host.read_whole(path, MAX_BYTES).await? {
            Some(bytes) => Self::from_text(&decode_text(&bytes), &origin),
            None => Err(ErrorCode::NotFound.error("no such file").in_file(&origin)),
        }
    }

    pub fn from_text(text: &str, origin: &str) -> Result<Self> {
        options::from_yaml(text).map(|keys| Self::new(keys, origin)).map_err(|error| error.in_file(origin))
    }

    pub fn new(keys: Arguments, origin: &str) -> Self {
        let mut document = Self { name: String::new(), origin: origin.to_owned(), keys };
        document.name = document.text("name").unwrap_or(stem(origin)).to_lowercase();
        document
    }

    /// A key's text. A recipe keeps its name and description under `project`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.keys.get(key).or_else(|| self.keys.get("project")?.get(key))?.as_str()
    }

    /// Checks the document's version and keys. A key with no value counts as absent.
    pub fn parse<T: DeserializeOwned + JsonSchema>(&self, noun: &str) -> Result<T> {
        let parse = || {
            let mut keys = self.keys.clone();
            if let Some(version) =
                keys.shift_remove("swathe").filter(|version| version.as_u64() != Some(VERSION))
            {
                fail!(
                    Unsupported,
                    "it is a {noun} of version {version}, and this Swathe reads version {VERSION}"
                );
            }
            keys.retain(|key, value| !value.is_null() && !DESCRIPTIVE.contains(&key.as_str()));
            options::parse(&format!("{noun} key"), &keys)
        };
        parse().map_err(|error| error.in_file(&self.origin))
    }

    /// The documents listed under the key `plural`, or else this document alone.
    fn members(mut self, plural: &str) -> Vec<Self> {
        let Some(Value::Object(members)) =
            self.keys.get_mut(plural).filter(|members| members.is_object()).map(Value::take)
        else {
            return vec![self];
        };
        let member = |(name, keys): (String, Value)| Self {
            name: name.to_lowercase(),
            origin: self.origin.clone(),
            keys: keys.as_object().cloned().unwrap_or_default(),
        };
        members.into_iter().map(member).collect()
    }
}

impl Library {
    pub async fn load(host: &impl Host, kind: &Kind) -> Result<Self> {
        let mut library = Self { noun: kind.noun, ..Self::default() };
        for folder in host.configuration().iter().map(|folder| format!("{folder}/{}", kind.folder)) {
            let Some(directory) = host.inspect(&folder).await?.filter(|entry| entry.directory) else {
                continue;
            };
            let mut names = host.list(&directory).await?;
            names.retain(|name| is_yaml(name) && !name.starts_with('.'));
            swathe_core::sort::by(&mut names, Ord::cmp);
            for path in names.iter().map(|name| format!("{folder}/{name}")) {
                library
                    .add(&decode_text(&host.read_whole(&path, MAX_BYTES).await?.unwrap_or_default()), &path);
            }
        }
        for path in host.documents(kind.noun) {
            let missing = || ErrorCode::NotFound.error("no such file").in_file(&path);
            library.add(&decode_text(&host.read_whole(&path, MAX_BYTES).await?.ok_or_else(missing)?), &path);
        }
        Ok(library.with_built_in(kind))
    }

    pub fn built_in(kind: &Kind) -> Self {
        Self { noun: kind.noun, ..Self::default() }.with_built_in(kind)
    }

    fn with_built_in(mut self, kind: &Kind) -> Self {
        kind.built_in.split_terminator("---\n").for_each(|text| self.add(text, BUILT_IN));
        self
    }

    fn add(&mut self, text: &str, origin: &str) {
        match Document::from_text(text, origin) {
            Ok(document) => self.documents.extend(document.members(&format!("{}s", self.noun))),
            Err(error) => {
                let naming = text.lines().filter(|line| !line.trim_start().starts_with('-'));
                self.broken
                    .push((error, naming.chain([stem(origin)]).collect::<Vec<_>>().join(" ").to_lowercase()));
            }
        }
    }

    /// The first document of that name, in any letter case.
    pub fn find(&self, name: &str) -> Result<Option<&Document>> {
        let name = name.to_lowercase();
        // A broken file that may define this name is an error, so that no other document silently takes its place.
        let is_meant = |words: &str| {
            words.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).any(|word| word == name)
        };
        match self.broken.iter().find(|(_, words)| is_meant(words)) {
            Some((error, _)) if !name.is_empty() => Err(error.clone()),
            _ => Ok(self.documents.iter().find(|document| document.name == name)),
        }
    }

    /// Finds a document by name, or by the path of its file.
    pub async fn get(&self, host: &impl Host, name: &str) -> Result<Document> {
        if is_yaml(name) {
            return Document::read(host, name).await;
        }
        self.find(name)?.cloned().ok_or_else(|| unknown_name(self.noun, &shown(name), self.names()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.documents.iter().map(|document| document.name.as_str())
    }

    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        self.broken.iter().map(|(error, _)| error)
    }
}
