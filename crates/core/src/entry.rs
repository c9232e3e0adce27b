//! A file or directory that a host has found.

use serde::{Deserialize, Serialize};

use crate::path_text;

/// A file or directory that exists.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The name to show in messages.
    pub name: String,
    /// Where to read the file. Every path to one file gives the same location. A URL may include credentials.
    pub location: String,
    /// Whether this is a directory.
    pub directory: bool,
    /// The length in bytes.
    pub size: u64,
    /// The modification time or ETag, for noticing changes.
    pub stamp: Stamp,
    /// The creation time, in seconds since 1970.
    pub created: Option<u64>,
    /// The status-change time (ctime), in seconds and nanoseconds. Unlike the modification time, it cannot be set back.
    pub changed: Option<[u64; 2]>,
    /// The device and inode number, which hard links share.
    pub inode: Option<String>,
    /// Whether the user passed the contents rather than a path. Such a file may refer only to files passed with it.
    #[serde(default)]
    pub is_given: bool,
    /// Whether this entry stands for the unpacked contents of the gzip file at `location`.
    #[serde(skip)]
    pub is_gunzipped: bool,
    /// Whether the run downloaded the file, or made it from one that it was given. It may refer to no other on the disk.
    #[serde(skip)]
    pub is_foreign: bool,
}

/// The metadata that changes when a file's contents do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The modification time, in seconds and nanoseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified: Option<[u64; 2]>,
    /// The server's ETag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

/// Whether `path` begins with a scheme, such as `https://`.
pub fn is_url(path: &str) -> bool {
    let is_scheme = |text: &str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    path.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Whether `path` is the URL of something in an S3 or Google bucket, or an Azure container. Such a URL has no query,
/// and may be a folder or a glob.
pub fn is_in_bucket(path: &str) -> bool {
    path.split_once("://").is_some_and(|(scheme, _)| matches!(scheme, "s3" | "gs" | "az" | "abfs" | "abfss"))
}

/// Whether `path` names contents held in memory. Such a path starts with NUL, so that it matches no file on disk. The
/// part after the first slash names one of the files that were passed together.
pub fn is_in_memory(path: &str) -> bool {
    path.starts_with('\0')
}

impl Entry {
    /// Whether the user keeps the file on their own disk, so that it may refer to anything.
    pub fn is_own(&self) -> bool {
        !(self.is_given || self.is_foreign || self.is_in_memory() || is_url(&self.location))
    }

    /// Whether the file's contents are held in memory.
    pub fn is_in_memory(&self) -> bool {
        is_in_memory(&self.location)
    }

    /// The path of the file `name`, relative to this file's folder. A URL keeps its query, which may grant access.
    pub fn beside(&self, name: &str) -> String {
        let own = if is_url(&self.location) || self.is_in_memory() { &self.location } else { &self.name };
        let query = own.find(['?', '#']).filter(|_| is_url(own) && !is_in_bucket(own));
        let (path, query) = own.split_at(query.unwrap_or(own.len()));
        match path_text::split(path).0 {
            // With no path, the name would take the host's place, and another origin would get the query.
            scheme
                if is_url(path)
                    && path.split_once("://").is_some_and(|(own, _)| own.len() + 3 == scheme.len()) =>
            {
                format!("{path}/{name}{query}")
            }
            folder => format!("{folder}{name}{query}"),
        }
    }
}

impl Stamp {
    /// Whether the stamp has a time or an ETag, without which changes go unnoticed.
    pub fn is_known(&self) -> bool {
        *self != Self::default()
    }

    /// Whether the stamps show different contents. ETags come first, since mirrors may share a tag but not a time.
    pub fn contradicts(&self, other: &Self) -> bool {
        match (&self.etag, &other.etag) {
            (Some(ours), Some(theirs)) => ours != theirs,
            _ => self.modified.zip(other.modified).is_some_and(|(ours, theirs)| ours != theirs),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_beside_a_url_stays_at_its_origin() {
        for (location, beside) in [
            ("https://a.invalid?key=1", "https://a.invalid/b.invalid/c?key=1"),
            ("https://a.invalid/?key=1", "https://a.invalid/b.invalid/c?key=1"),
            ("https://a.invalid/x/list?key=/1", "https://a.invalid/x/b.invalid/c?key=/1"),
        ] {
            assert_eq!(Entry { location: location.into(), ..Entry::default() }.beside("b.invalid/c"), beside);
        }
    }
}
