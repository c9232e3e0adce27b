//! Files that are open for writing. The rules for committing them are in `swathe_core::OutputFile`.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use swathe_core::{DiskFile, ErrorCode, Result};
use tempfile::TempPath;

use crate::io_error::io_error;

pub struct NativeFile {
    /// `None` once it is closed. It is dropped before `unfinished`, since Windows cannot remove an open file.
    handle: Option<File>,
    /// The path of a new file, which is removed on drop.
    unfinished: Option<TempPath>,
    /// What an error says could not be done when a write fails.
    writing: &'static str,
}

impl NativeFile {
    pub fn create_new(path: &str, permissions_from: Option<&str>) -> io::Result<Self> {
        let handle = File::create_new(path)?;
        let unfinished = Some(TempPath::try_from_path(path)?);
        if let Some(old) = permissions_from.and_then(|old| fs::metadata(old).ok()) {
            handle.set_permissions(old.permissions())?;
        }
        Ok(Self { unfinished, ..Self::from(handle) })
    }

    /// A file with no name, which goes with the process however that ends.
    pub fn scratch() -> Result<Self> {
        let handle = tempfile::tempfile().map_err(|cause| io_error("make a temporary file", &cause))?;
        Ok(Self { writing: "write a temporary file", ..Self::from(handle) })
    }

    pub fn open_in_place(path: &str) -> Result<Self> {
        let handle = File::options().read(true).write(true).create(true).truncate(false).open(path);
        handle.map(Self::from).map_err(|cause| io_error("write it", &cause))
    }

    fn handle(&mut self) -> Result<&mut File> {
        self.handle.as_mut().ok_or_else(|| ErrorCode::Internal.error("a file was used after it was closed"))
    }
}

impl From<File> for NativeFile {
    fn from(handle: File) -> Self {
        Self { handle: Some(handle), unfinished: None, writing: "write it" }
    }
}

impl DiskFile for NativeFile {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let handle = self.handle()?;
        let written = handle.seek(SeekFrom::Start(offset)).and_then(|_| handle.write_all(bytes));
        written.map_err(|cause| io_error(self.writing, &cause))
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let (handle, mut bytes) = (self.handle()?, vec![0; (range.end - range.start) as usize]);
        let read = handle.seek(SeekFrom::Start(range.start)).and_then(|_| handle.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|cause| io_error("read back a temporary file", &cause))
    }

    async fn close(&mut self, sync: bool) -> Result<()> {
        match self.handle.take() {
            Some(handle) if sync => handle.sync_data().map_err(|cause| io_error(self.writing, &cause)),
            _ => Ok(()),
        }
    }

    async fn rename(self, to: &str, overwrite: bool) -> Result<()> {
        let unfinished =
            self.unfinished.ok_or_else(|| ErrorCode::Internal.error("only a new file is renamed"));
        persist(unfinished?, to, overwrite)
    }
}

pub fn rename(from: &str, to: &str, overwrite: bool) -> Result<()> {
    // `TempPath` is used for its atomic rename that refuses to replace a file.
    let mut from = TempPath::try_from_path(from).map_err(|cause| io_error("put it in place", &cause))?;
    from.disable_cleanup(true);
    persist(from, to, overwrite)
}

fn persist(file: TempPath, to: &str, overwrite: bool) -> Result<()> {
    let renamed = if overwrite { file.persist(to) } else { file.persist_noclobber(to) };
    renamed.map_err(|failure| match failure.error.kind() {
        ErrorKind::AlreadyExists => {
            ErrorCode::OutputExists.error("it was created by something else during the run")
        }
        ErrorKind::NotFound => ErrorCode::NotFound.error("it was removed by something else during the run"),
        _ => io_error("put it in place", &failure.error),
    })
}
