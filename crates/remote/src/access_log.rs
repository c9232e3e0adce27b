//! The files, folders and URLs that a run accessed, so that a later run can tell whether any has changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{Entry, Host, Result, Stamp, paths};
use swathe_job::{fingerprint::fingerprint, secrets::shown};

/// A file that is only read is recorded when first seen, so that an edit during the run counts as a change.
#[derive(Default)]
pub struct AccessLog {
    /// By path, a digest of the file's state. `None` if the digest is to be taken when the run ends.
    files: BTreeMap<String, Option<String>>,
    listings: BTreeMap<String, Vec<String>>,
    written: BTreeSet<String>,
    has_gaps: bool,
}

/// The state of all that a finished run accessed.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// By path, a digest of what was there.
    files: BTreeMap<String, String>,
    /// By folder, a digest of the names in it.
    listings: BTreeMap<String, String>,
    /// The names that the run wrote, which are left out of the digests of folders.
    written: BTreeSet<String>,
    /// Whether the run also used a reply that can be checked only by running again.
    pub has_gaps: bool,
}

impl AccessLog {
    pub fn inspected(&mut self, path: &str, found: Option<&Entry>) {
        self.files.entry(path.to_owned()).or_insert_with(|| Some(state(found)));
    }

    /// Only a URL that holds no secret is kept, and only if its server tells when it changes.
    pub fn inspected_url(&mut self, url: &str, found: Option<&Entry>) {
        match shown(url) == url && found.is_none_or(|file| file.stamp.is_known()) {
            true => self.inspected(url, found),
            false => self.queried(),
        }
    }

    /// Records a search, a listing or a file that was fetched whole, none of which can be checked later.
    pub fn queried(&mut self) {
        self.has_gaps = true;
    }

    pub fn read(&mut self, path: &str) {
        self.files.entry(path.to_owned()).or_default();
    }

    pub fn listed(&mut self, folder: &Entry, names: &[String]) {
        self.listings.entry(folder.location.clone()).or_insert_with(|| names.to_vec());
    }

    pub fn wrote(&mut self, path: &str) {
        self.files.insert(path.to_owned(), None);
        self.written.insert(paths::split(path).1.to_owned());
    }

    /// `others` are names that other runs may add to a folder.
    pub async fn finish(self, host: &impl Host, others: &[&str]) -> Result<Snapshot> {
        let mut snapshot = Snapshot {
            files: BTreeMap::new(),
            listings: BTreeMap::new(),
            written: self.written,
            has_gaps: self.has_gaps,
        };
        // Sidecars come and go, and change no result.
        for (path, seen) in self.files.into_iter().filter(|(path, _)| !path.ends_with(".inf")) {
            let seen = match seen {
                Some(seen) => seen,
                None => state(host.inspect(&path).await?.as_ref()),
            };
            snapshot.files.insert(path, seen);
        }
        for (folder, names) in self.listings {
            snapshot.listings.insert(folder, snapshot.digest(names, others));
        }
        Ok(snapshot)
    }
}

impl Snapshot {
    pub async fn are_unchanged(&self, host: &impl Host, others: &[&str]) -> Result<bool> {
        for (path, seen) in &self.files {
            let found = host.inspect(path).await?;
            // Bytes in memory have no time, and so nothing to show that they are the same.
            let is_undated =
                found.as_ref().is_some_and(|file| !file.directory && file.stamp == Stamp::default());
            if is_undated || state(found.as_ref()) != *seen {
                return Ok(false);
            }
        }
        for (path, seen) in &self.listings {
            let Some(folder) = host.inspect(path).await? else { return Ok(false) };
            if self.digest(host.list(&folder).await?, others) != *seen {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn digest(&self, names: Vec<String>, others: &[&str]) -> String {
        let counts = |name: &String| {
            !is_incidental(name) && !self.written.contains(name) && !others.contains(&&**name)
        };
        fingerprint(json!(names.into_iter().filter(counts).collect::<BTreeSet<_>>()).to_string().as_bytes())
    }
}

fn state(found: Option<&Entry>) -> String {
    let Some(entry) = found else { return String::new() };
    let contents = (!entry.directory).then_some((entry.size, &entry.stamp, entry.changed));
    fingerprint(json!([entry.location, contents]).to_string().as_bytes())
}

/// Sidecars, and unfinished downloads.
pub const NOT_DATA: [&str; 3] = [".inf", ".meta.json", ".part"];

/// Whether a name in a folder is a sidecar's, or another program's leavings such as the `._tile.laz` of macOS.
pub fn is_incidental(name: &str) -> bool {
    name.starts_with('.') || NOT_DATA.iter().any(|ending| name.ends_with(ending))
}
