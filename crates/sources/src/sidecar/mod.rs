//! `.inf` files: finding one that can be trusted, and writing one.

mod record;
mod selection;

use swathe_core::{File, Host, HostFile, Result, deferred, fail, is_url};
use swathe_job::{fingerprint::fingerprint, options::Sidecars, secrets::shown};

use self::record::{FoundSidecar, Identity, SidecarRecord};
use crate::readers::Storage;
use crate::source::Source;

pub use self::{
    record::{FileContents, widen},
    selection::{Evidence, PieceSelection, header_is_evidence},
};

/// The largest sidecar. At a hundred bytes a chunk, that is a file of 60 billion points.
const MAX_BYTES: u64 = 64 << 20;

/// The reader arguments under which a read may lose points.
const LENIENT: [&str; 2] = ["recover", "skip_bad_lines"];

/// A source's sidecar, whether or not it exists yet.
pub struct Sidecar<'a, H> {
    host: &'a H,
    source: &'a Source,
    identity: Identity,
}

impl<'a, H: Host> Sidecar<'a, H> {
    /// A source's sidecar. `None` if sidecars are off, or if a change to the file could not be detected.
    pub async fn of(host: &'a H, source: &'a Source) -> Result<Option<Self>> {
        let entry = &source.entry;
        let shows_changes = (entry.stamp.is_known() || is_url(&entry.location))
            && source.format.properties().storage != Storage::Mosaic;
        if source.sidecars == Sidecars::Off || !shows_changes {
            return Ok(None);
        }
        let mut reader_args = source.own_args.clone();
        // The stored bounds are in this unit, so a different unit makes the sidecar stale.
        let xy_unit = source.settings.xy_unit().filter(|_| source.format.properties().converts_units);
        reader_args.extend(xy_unit.map(|unit| ("xy_unit".to_owned(), unit.name.into())));
        reader_args.extend(source.reader.interpretation().map(|own| ("read_as".to_owned(), own.into())));
        let identity = Identity {
            size: entry.size,
            stamp: entry.stamp.clone(),
            changed: entry.changed,
            ends: fingerprint(&source.ends(host).await?),
            reader: source.format.name(),
            revision: source.format.revision().map(|revision| fingerprint(revision.as_bytes())),
            reader_args,
        };
        Ok(Some(Self { host, source, identity }))
    }

    fn beside(&self) -> String {
        let entry = &self.source.entry;
        entry.beside(&format!("{}.inf", HostFile(self.host, entry).name()))
    }

    fn cached(&self) -> Option<String> {
        let entry = &self.source.entry;
        let folder = self.host.cache().filter(|_| entry.stamp.is_known())?;
        Some(format!("{folder}/sidecars/{}.inf", fingerprint(self.source.place().as_bytes())))
    }

    async fn look(&self, path: &str) -> FoundSidecar {
        match self.host.read_whole(path, MAX_BYTES).await {
            Ok(None) => FoundSidecar::Vacancy,
            Ok(Some(bytes)) => deferred(async || FoundSidecar::parse(&bytes)).await,
            Err(_) => FoundSidecar::Foreign,
        }
    }

    /// Loads a sidecar that matches the file, and says where it was found. Looking beside a URL costs a request, so
    /// that is done only with `ask_server`.
    pub async fn load(&self, ask_server: bool) -> Option<(FileContents, String)> {
        let paths = match is_url(&self.source.entry.location) {
            true => [self.cached(), ask_server.then(|| self.beside())],
            false => [Some(self.beside()), self.cached()],
        };
        for path in paths.into_iter().flatten() {
            match self.look(&path).await {
                FoundSidecar::Ours(record)
                    if self.is_described_by(&record.file, is_url(&path))
                        && self.is_whole(&record, &path).await =>
                {
                    return Some((record.contents, shown(&path)));
                }
                _ => {}
            }
        }
        None
    }

    fn is_described_by(&self, stored: &Identity, is_published: bool) -> bool {
        let own = &self.identity;
        let seconds = |identity: &Identity| identity.stamp.modified.map(|[seconds, _]| seconds);
        // Uploading a file changes its time.
        let is_same_time = seconds(own).is_some() && seconds(own) == seconds(stored);
        *own == Identity { stamp: own.stamp.clone(), changed: own.changed, ..stored.clone() }
            && if is_published { self.is_sealed() || is_same_time } else { own.stamp == stored.stamp }
    }

    /// Whether the record at `path` can be trusted: it hides no lost points, and no edit that kept the file's size and
    /// time.
    async fn is_whole(&self, record: &SidecarRecord, path: &str) -> bool {
        let may_lose = LENIENT.iter().any(|name| self.identity.reader_args.contains_key(*name));
        let is_unedited = match (self.identity.changed, record.file.changed) {
            (None, _) => true,
            (own, stored @ Some(_)) => own == stored,
            // The sidecar has no ctime, as it comes from an earlier release or a host that cannot read that.
            (own, None) => {
                self.is_sealed()
                    || self
                        .host
                        .inspect(path)
                        .await
                        .is_ok_and(|found| found.is_some_and(|sidecar| own <= sidecar.changed))
            }
        };
        is_unedited && (record.contents.losses.is_some() || !may_lose)
    }

    /// Whether the hash of the file's ends would reveal an edit. A LAZ ends in its chunk lengths, which nearly any edit
    /// alters.
    fn is_sealed(&self) -> bool {
        self.source.reader.las().is_some_and(|las| las.ends_in_table())
    }

    /// Writes the sidecar beside the file if that is allowed and possible, or else in the cache. Returns its path.
    pub async fn save(&self, contents: &FileContents) -> Result<String> {
        let text = record::write(contents, &self.identity, self.source.crs());
        let write = async |path: String| {
            if matches!(self.look(&path).await, FoundSidecar::Foreign) {
                fail!(OutputExists, "{path} was not written by this release of Swathe");
            }
            self.host.write_whole(&path, text.as_bytes()).await.map(|()| path)
        };
        if self.source.sidecars == Sidecars::Beside
            && !is_url(&self.source.entry.location)
            && !self.source.entry.is_in_memory()
            && let Ok(path) = write(self.beside()).await
        {
            return Ok(path);
        }
        let Some(path) = self.cached() else {
            fail!(Io, "its sidecar needs a cache folder and, for a URL, an ETag or a time from the server")
        };
        write(path).await
    }
}
