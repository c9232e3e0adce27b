//! Atomic writing: fill a hidden file in the output's folder, sync it, and rename it.

use std::ops::Range;

use super::{
    leftovers,
    primitives::{Disk, DiskFile},
};
use crate::{Entry, ErrorCode, Host, Output, Result, out_of_line};

/// The [`Output`] of a host that implements [`Disk`].
pub struct OutputFile<F> {
    file: F,
    is_closed: bool,
    /// `None` for a file that stays where it was opened.
    destination: Option<Destination>,
}

struct Destination {
    path: String,
    overwrite: bool,
}

impl<F: DiskFile> OutputFile<F> {
    /// Does [`Host::create`]. If `name` is a link, the file that it points to is replaced, and keeps its permissions.
    pub async fn create(disk: &impl Disk<File = F>, name: &str, overwrite: bool) -> Result<Self> {
        out_of_line(async {
            let old = disk.inspect(name).await?.map(|old| old.location);
            let site = Site::find(disk, old.as_deref().unwrap_or(name)).await;
            let file = disk.create_new(&site.unfinished_path(disk).await, old.as_deref()).await;
            let file = file.map_err(|error| error.within("cannot write in its folder"))?;
            Ok(Self::bound_for(site.path(), overwrite, file))
        })
        .await
    }

    /// Wraps a file that is never renamed: a temporary one, or one that was opened under its own name.
    pub fn in_place(file: F) -> Self {
        Self { file, is_closed: false, destination: None }
    }

    fn bound_for(path: String, overwrite: bool, file: F) -> Self {
        Self { destination: Some(Destination { path, overwrite }), ..Self::in_place(file) }
    }

    async fn close(&mut self, sync: bool) -> Result<()> {
        if std::mem::replace(&mut self.is_closed, true) { Ok(()) } else { self.file.close(sync).await }
    }
}

impl<F: DiskFile> Output for OutputFile<F> {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write(offset, bytes).await
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        self.file.read(range).await
    }

    async fn seal(&mut self) -> Result<()> {
        self.close(false).await
    }

    async fn commit(mut self) -> Result<()> {
        // Without the sync, a power cut could keep the rename and lose the contents.
        self.close(true).await?;
        match self.destination {
            Some(Destination { path, overwrite }) => self.file.rename(&path, overwrite).await,
            None => Ok(()),
        }
    }
}

/// Does [`Host::write_whole`]. A link at `path` is replaced, never followed, because the user did not name this file.
pub async fn write_whole(disk: &impl Disk, path: &str, bytes: &[u8]) -> Result<()> {
    let write = async {
        let mut site = Site::find(disk, path).await;
        if site.found.is_none() {
            disk.create_folder(&site.folder).await?;
            site = Site::find(disk, path).await;
        }
        if disk.is_read_only(&site.folder).await {
            return Err(ErrorCode::Io.error("its folder is read-only"));
        }
        let file = disk.create_new(&site.unfinished_path(disk).await, None).await;
        let file = file.map_err(|error| error.within("cannot write it"))?;
        let mut output = OutputFile::bound_for(site.path(), true, file);
        output.write(0, bytes).await?;
        output.seal().await?;
        output.commit().await
    };
    out_of_line(write).await.map_err(|error| error.in_file(path))
}

/// Where a file is to be written.
struct Site {
    /// Absolute if the folder exists, so that a later change of working directory does not move the file.
    folder: String,
    found: Option<Entry>,
    name: String,
}

impl Site {
    async fn find(host: &impl Host, path: &str) -> Self {
        let path = host.path_style().with_slashes(path);
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let folder = if folder.is_empty() { "." } else { folder };
        // If the folder cannot be looked up, writing in it fails next and gives the cause.
        let found = host.inspect(folder).await.ok().flatten();
        let folder = found.as_ref().map_or(folder, |found| &found.location).to_owned();
        Self { folder, found, name: name.to_owned() }
    }

    fn path(&self) -> String {
        self.inside(&self.name)
    }

    /// A path for a new unfinished file. The folder is first cleared of those that killed runs left.
    async fn unfinished_path(&self, host: &impl Host) -> String {
        if let Some(folder) = &self.found {
            leftovers::sweep_once(host, folder).await;
        }
        self.inside(&leftovers::unfinished_name(host).await)
    }

    fn inside(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.trim_end_matches('/'))
    }
}
