//! The calls on files that a host must supply for atomic writing.
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

use std::ops::Range;

use crate::{Host, Result};

/// A host that can write through [`OutputFile`](crate::OutputFile).
pub trait Disk: Host {
    /// A file that is open for writing.
    type File: DiskFile;

    /// Makes a file where none exists, with the permissions of the file at `permissions_from`. Dropping it removes
    /// it, unless it has been renamed. An error's message is only the cause, such as "permission denied".
    async fn create_new(&self, path: &str, permissions_from: Option<&str>) -> Result<Self::File>;
    /// Whether a folder's permissions let nobody write in it.
    async fn is_read_only(&self, folder: &str) -> bool;
}

/// A file that is open for writing.
pub trait DiskFile {
    /// Writes `bytes` at `offset`.
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;
    /// Reads back bytes that were written.
    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>>;
    /// Frees the handle. With `sync`, it first waits until the contents are on the disk. It is called at most once.
    async fn close(&mut self, sync: bool) -> Result<()>;
    /// Renames a closed file that [`Disk::create_new`] made. It fails as [`Host::rename`] does.
    async fn rename(self, to: &str, overwrite: bool) -> Result<()>;
}
