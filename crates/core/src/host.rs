//! What the portable core borrows from the place where it runs.
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

mod file;

use std::{ops::Range, sync::Arc, time::Duration};

use serde::{Serialize, de::DeserializeOwned};

pub use self::file::HostFile;
use crate::{Chunk, CustomHook, CustomReader, Entry, ErrorCode, PathStyle, Request, Response, Result};

/// A heavy job as plain data, so that it can run on a thread or in another wasm instance.
pub trait Unit: Serialize + DeserializeOwned + Send + 'static {
    /// Tells a worker which type to deserialise.
    const KIND: &'static str;
    /// What the driver learns from the job.
    type Report: Serialize + DeserializeOwned + Send + 'static;

    /// Does the job. Any chunk goes to the user, and the driver does not look into it.
    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)>;
}

/// A file being written. It appears under its name on `commit`; dropping it leaves no trace.
pub trait Output {
    /// Writes `bytes` at `offset`.
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;
    /// Reads back bytes that were written.
    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>>;
    /// Closes a file that can be made again, so that `commit` will not wait for the disk.
    async fn seal(&mut self) -> Result<()>;
    /// Puts the finished file in place, atomically.
    async fn commit(self) -> Result<()>;
}

/// Bytes, workers and a place to write.
pub trait Host: Sized {
    /// A chunk in the form that this host's users receive.
    type Chunk;
    /// A file being written.
    type Output: Output;

    /// Whether paths are spelt as on Windows or as on POSIX systems.
    fn path_style(&self) -> PathStyle {
        PathStyle::Posix
    }
    /// Keeps the run from replacing a file, whether or not it comes to be read. Only `Remote`, which wraps every
    /// host during a run, implements this.
    fn note_input(&self, _file: &Entry) -> Result<()> {
        Ok(())
    }
    /// Lets the run read a file of its own and then replace it.
    fn note_updated(&self, _file: &Entry) {}
    /// Says that a file of the user's own names `url`, so that its bucket may be opened with the user's keys.
    fn note_own_url(&self, _url: &str) {}
    /// Says that the file at `path` is not the user's own. From then on its entry [is foreign](Entry::is_foreign).
    fn note_foreign(&self, _path: &str) {}
    /// Whether the run follows a recipe from a URL that the user has not trusted.
    fn is_fenced(&self) -> bool {
        false
    }
    /// Looks up a path, following links. `None` if nothing is there.
    async fn inspect(&self, path: &str) -> Result<Option<Entry>>;
    /// The names directly inside a directory, in any order. A name that is not UTF-8 comes with U+FFFD in it,
    /// and with a final `/` if it is a directory's.
    async fn list(&self, directory: &Entry) -> Result<Vec<String>>;
    /// The bytes of `range`, or fewer if the file ends first.
    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>>;
    /// All of a file, if it exists. A file longer than `limit` is an error.
    async fn read_whole(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.inspect(path).await? {
            Some(entry) if !entry.directory => HostFile(self, &entry).whole(limit).await.map(Some),
            _ => Ok(None),
        }
    }
    /// What a gzip file unpacks to, as a file that can be read in any order. Only `Remote` implements this.
    async fn gunzipped(&self, _file: &Entry) -> Result<Entry> {
        Err(ErrorCode::Unsupported.error("this host cannot unpack gzip"))
    }
    /// Starts an atomic file, as `OutputFile::create` does. Without `overwrite`, its commit fails if the name is taken.
    async fn create(&self, name: &str, overwrite: bool) -> Result<Self::Output>;
    /// Replaces a small file that can be made again, atomically, making its folder if need be. A folder that is
    /// marked read-only is refused even if this user could write there.
    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()>;
    /// Makes a folder, and any that are missing above it.
    async fn create_folder(&self, path: &str) -> Result<()>;
    /// Opens a file under its own name, making it if need be. Dropping it keeps what was written.
    async fn open_in_place(&self, path: &str) -> Result<Self::Output>;
    /// Renames a file within its folder, atomically. It fails with `NotFound` or, without `overwrite`, `OutputExists`.
    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()>;
    /// Removes a file, if it exists.
    async fn remove(&self, path: &str) -> Result<()>;
    /// Whether `execute` can work.
    fn runs_programs(&self) -> bool;
    /// Runs a program with no shell and no input, and its output sent to stderr. Dropping the future kills it.
    async fn execute(&self, program: &str, arguments: &[String]) -> Result<()>;
    /// A number that no other run is likely to draw.
    fn random(&self) -> u32;
    /// Starts a temporary file, for what does not fit in memory. It is never committed.
    async fn scratch(&self) -> Result<Self::Output>;
    /// Makes one HTTP exchange, following no redirect where the runtime allows that. A transient failure has the code `Io`.
    async fn request(&self, request: Request) -> Result<Response>;
    /// Waits.
    async fn sleep(&self, time: Duration);
    /// The time since 1970.
    fn now(&self) -> Duration;
    /// An environment variable that is set and not empty.
    fn variable(&self, name: &str) -> Option<String>;
    /// The user's configuration folders, in the order that they are searched.
    fn configuration(&self) -> Vec<String> {
        let in_home = |name| self.home().map(|home| format!("{home}/{name}"));
        [self.variable("SWATHE_HOME").or_else(|| in_home(".swathe")), in_home(".fetchez")]
            .into_iter()
            .flatten()
            .collect()
    }
    /// The user's home folder.
    fn home(&self) -> Option<String> {
        self.variable("HOME").or_else(|| self.variable("USERPROFILE"))
    }
    /// Swathe's folder in the user's cache.
    fn cache(&self) -> Option<String> {
        let shared = self.variable("XDG_CACHE_HOME").or_else(|| self.variable("LOCALAPPDATA"));
        shared.or_else(|| Some(self.home()? + "/.cache")).map(|folder| folder + "/swathe")
    }
    /// The readers that the user has added.
    fn readers(&self) -> Vec<Arc<dyn CustomReader>>;
    /// The hooks that the user has added.
    fn hooks(&self) -> Vec<Arc<dyn CustomHook>>;
    /// The YAML files of one kind, such as `preset`, that plugins bring.
    fn documents(&self, _noun: &str) -> Vec<String> {
        Vec::new()
    }
    /// How many units can run at once.
    fn workers(&self) -> usize;
    /// Uses no more than `most` workers from now on.
    fn limit_workers(&self, most: usize);
    /// The bytes that a run may take. `Remote` takes it from the run's options.
    fn memory(&self) -> u64 {
        u64::MAX
    }
    /// Runs a unit on a worker. Dropping the future withdraws a unit that has not begun.
    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<Self::Chunk>)>;
}
