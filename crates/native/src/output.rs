//! Files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use swathe_core::{ErrorCode, Output, Result};
use tempfile::NamedTempFile;

use crate::io_error;

/// A hidden file beside its target, renamed on commit and deleted on drop.
pub struct AtomicFile {
    temporary: NamedTempFile,
    target: PathBuf,
    overwrite: bool,
}

fn hidden_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new(""));
    tempfile::Builder::new().prefix(".swathe-").suffix(".part").make_in(folder, |path| File::create_new(path))
}

/// A link at `path` is replaced, never followed: the user did not name this file.
pub fn write_whole(path: &str, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    if cfg!(unix) && fs::metadata(folder)?.permissions().readonly() {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let mut temporary = hidden_beside(&path)?;
    temporary.write_all(bytes)?;
    temporary.persist(&path).map(drop).map_err(|failure| failure.error)
}

impl AtomicFile {
    pub fn create(name: &str, overwrite: bool) -> Result<Self> {
        // A link keeps pointing at its file, and a private file stays private.
        let target = fs::canonicalize(name).unwrap_or_else(|_| name.into());
        let temporary =
            hidden_beside(&target).map_err(|cause| io_error("write in its folder", &cause.kind().into()))?;
        if let Ok(old) = fs::metadata(&target) {
            temporary
                .as_file()
                .set_permissions(old.permissions())
                .map_err(|cause| io_error("write it", &cause))?;
        }
        Ok(Self { temporary, target, overwrite })
    }

    pub fn scratch() -> Result<Self> {
        let temporary = NamedTempFile::with_prefix("swathe-")
            .map_err(|cause| io_error("make a temporary file", &cause))?;
        Ok(Self { temporary, target: PathBuf::new(), overwrite: false })
    }
}

impl Output for AtomicFile {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let file = self.temporary.as_file_mut();
        let written = file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes));
        written.map_err(|cause| io_error("write it", &cause))
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let (file, mut bytes) = (self.temporary.as_file_mut(), vec![0; (range.end - range.start) as usize]);
        let read = file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|cause| io_error("read back a temporary file", &cause))
    }

    async fn commit(self) -> Result<()> {
        // Otherwise a power cut could keep the rename and lose the contents.
        self.temporary.as_file().sync_data().map_err(|cause| io_error("write it", &cause))?;
        let persisted = match self.overwrite {
            true => self.temporary.persist(&self.target),
            false => self.temporary.persist_noclobber(&self.target),
        };
        persisted.map(drop).map_err(|failure| match failure.error.kind() {
            ErrorKind::AlreadyExists => {
                ErrorCode::OutputExists.error("it was created by something else during the run")
            }
            _ => io_error("put it in place", &failure.error),
        })
    }
}
