//! A file or directory that a host has found.

use serde::{Deserialize, Serialize};

use crate::paths;

/// A file or directory that exists.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// What to call it in messages.
    pub name: String,
    /// Where to read it. Every path to the same file gives the same location. A URL's may hold credentials.
    pub location: String,
    /// Whether it is a directory.
    pub directory: bool,
    /// Its length in bytes.
    pub size: u64,
    /// What shows that it has changed.
    pub stamp: Stamp,
    /// When it was made, in seconds since 1970.
    pub created: Option<u64>,
    /// When it was last edited or its attributes set, in seconds and nanoseconds. No program can turn this time back.
    pub changed: Option<[u64; 2]>,
    /// Its device and its number there, which its hard links share.
    pub inode: Option<String>,
    /// Whether it was handed over as contents, and so may refer only to the files that came with it.
    #[serde(default)]
    pub is_given: bool,
    /// Whether it stands for what the gzip file at its location unpacks to.
    #[serde(skip)]
    pub is_gunzipped: bool,
}

/// What changes when a file does, as far as its host can tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Seconds and nanoseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified: Option<[u64; 2]>,
    /// A server's tag for the contents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

/// Whether `path` begins with a scheme, such as `https://`.
pub fn is_url(path: &str) -> bool {
    let is_scheme = |text: &str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    path.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Whether `path` is of contents that a program holds. Such a path starts with NUL, so that no disk has it, and after
/// its first slash come the names of the files that were given with those contents.
pub fn is_in_memory(path: &str) -> bool {
    path.starts_with('\0')
}

impl Entry {
    /// Whether it is contents that a program holds.
    pub fn is_in_memory(&self) -> bool {
        is_in_memory(&self.location)
    }

    /// The path of a file in or below the same folder. A URL keeps its query, which may be what grants access.
    pub fn beside(&self, name: &str) -> String {
        let own = if is_url(&self.location) || self.is_in_memory() { &self.location } else { &self.name };
        let query = own.find(['?', '#']).filter(|_| is_url(own) && !own.starts_with("s3:"));
        let (path, query) = own.split_at(query.unwrap_or(own.len()));
        format!("{}{name}{query}", paths::split(path).0)
    }
}

impl Stamp {
    /// Whether a change would show.
    pub fn is_known(&self) -> bool {
        *self != Self::default()
    }

    /// Whether the two are of different contents. Mirrors may agree on a tag and not on a time.
    pub fn contradicts(&self, other: &Self) -> bool {
        match (&self.etag, &other.etag) {
            (Some(ours), Some(theirs)) => ours != theirs,
            _ => self.modified.zip(other.modified).is_some_and(|(ours, theirs)| ours != theirs),
        }
    }
}
