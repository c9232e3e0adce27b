//! Files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use swathe_core::{ErrorCode, Output, Result};
use tempfile::{NamedTempFile, TempPath};

use crate::{io_error, leftovers};

/// A hidden file beside its target, renamed on commit and deleted on drop.
pub struct AtomicFile {
    /// `None` once it is sealed.
    file: Option<File>,
    /// `None` if it is written in place, or is scratch.
    temporary: Option<TempPath>,
    target: PathBuf,
    overwrite: bool,
}

fn hidden_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new(""));
    leftovers::sweep(folder);
    let prefix = leftovers::prefix();
    tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(leftovers::SUFFIX)
        .make_in(folder, |path| File::create_new(path))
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
        let (file, temporary) = temporary.into_parts();
        Ok(Self { file: Some(file), temporary: Some(temporary), target, overwrite })
    }

    /// It has no name, so it goes with the process however that ends.
    pub fn scratch() -> Result<Self> {
        let file = Some(tempfile::tempfile().map_err(|cause| io_error("make a temporary file", &cause))?);
        Ok(Self { file, temporary: None, target: PathBuf::new(), overwrite: false })
    }

    pub fn in_place(path: &str) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = Some(file.map_err(|cause| io_error("write it", &cause))?);
        Ok(Self { file, temporary: None, target: path.into(), overwrite: true })
    }

    fn file(&mut self) -> Result<&mut File> {
        self.file.as_mut().ok_or_else(|| ErrorCode::Internal.error("a file was used after it was sealed"))
    }
}

impl Output for AtomicFile {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let is_scratch = self.target.as_os_str().is_empty();
        let file = self.file()?;
        let written = file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes));
        written
            .map_err(|cause| io_error(if is_scratch { "write a temporary file" } else { "write it" }, &cause))
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let (file, mut bytes) = (self.file()?, vec![0; (range.end - range.start) as usize]);
        let read = file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|cause| io_error("read back a temporary file", &cause))
    }

    async fn seal(&mut self) -> Result<()> {
        self.file = None;
        Ok(())
    }

    async fn commit(self) -> Result<()> {
        // Otherwise a power cut could keep the rename and lose the contents.
        self.file.map_or(Ok(()), |file| file.sync_data()).map_err(|cause| io_error("write it", &cause))?;
        self.temporary.map_or(Ok(()), |temporary| place(temporary, &self.target, self.overwrite))
    }
}

pub fn rename(from: &str, to: &str, overwrite: bool) -> Result<()> {
    let mut from = TempPath::try_from_path(from).map_err(|cause| io_error("put it in place", &cause))?;
    from.disable_cleanup(true);
    place(from, Path::new(to), overwrite)
}

fn place(file: TempPath, target: &Path, overwrite: bool) -> Result<()> {
    let placed = if overwrite { file.persist(target) } else { file.persist_noclobber(target) };
    placed.map_err(|failure| match failure.error.kind() {
        ErrorKind::AlreadyExists => {
            ErrorCode::OutputExists.error("it was created by something else during the run")
        }
        ErrorKind::NotFound => ErrorCode::NotFound.error("it was removed by something else during the run"),
        _ => io_error("put it in place", &failure.error),
    })
}
