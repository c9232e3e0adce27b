//! What the portable core borrows from the place where it runs.
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

use std::ops::Range;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Chunk, Result};

/// A file or directory that exists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// What to call it in messages.
    pub name: String,
    /// Where to read it. Every path to the same file gives the same location.
    pub location: String,
    /// Whether it is a directory.
    pub directory: bool,
    /// Its length in bytes.
    pub size: u64,
    /// Something that changes when the file does, such as its modification time.
    pub version: String,
}

impl Entry {
    /// The path of a file in or below the same folder.
    pub fn beside(&self, name: &str) -> String {
        let folder = self.name.rfind(['/', std::path::MAIN_SEPARATOR]).map_or(0, |slash| slash + 1);
        format!("{}{name}", &self.name[..folder])
    }
}

/// A heavy job as plain data, so that it can run on a thread or in another wasm instance.
pub trait Unit: Serialize + DeserializeOwned + Send + 'static {
    /// Tells a worker which type to deserialise.
    const KIND: &'static str;
    /// What the driver learns from the job.
    type Report: Serialize + DeserializeOwned + Send + 'static;

    /// Does the job. A chunk is for the user, and passes the driver unopened.
    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)>;
}

/// A file being written. It appears under its name on `commit`; dropping it leaves no trace.
pub trait Output {
    /// Writes `bytes` at `offset`.
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;
    /// Reads back bytes that were written.
    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>>;
    /// Puts the finished file in place, atomically.
    async fn commit(self) -> Result<()>;
}

/// Bytes, workers and a place to write.
pub trait Host {
    /// A chunk in the form that this host's users receive.
    type Chunk;
    /// A file being written.
    type Output: Output;

    /// Looks up a path, following links. `None` if nothing is there.
    async fn inspect(&self, path: &str) -> Result<Option<Entry>>;
    /// The names directly inside a directory, in any order.
    async fn list(&self, directory: &Entry) -> Result<Vec<String>>;
    /// The bytes of `range`, or fewer if the file ends first.
    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>>;
    /// Starts a file. Without `overwrite`, its commit fails if the name is taken by then.
    async fn create(&self, name: &str, overwrite: bool) -> Result<Self::Output>;
    /// Starts a temporary file, for what does not fit in memory. It is never committed.
    async fn scratch(&self) -> Result<Self::Output>;
    /// How many units can run at once.
    fn workers(&self) -> usize;
    /// Runs a unit on a worker. Dropping the future withdraws a unit that has not begun.
    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<Self::Chunk>)>;
}
