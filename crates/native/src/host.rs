//! The host of files and threads.

use std::{
    cell::OnceCell,
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    ops::Range,
    panic::AssertUnwindSafe,
};

use futures::{FutureExt, executor::ThreadPool};
use swathe_core::{Chunk, Entry, ErrorCode, Host, Result, Unit, fail};

use crate::{io_error, output::AtomicFile};

pub struct NativeHost {
    threads: usize,
    pool: OnceCell<io::Result<ThreadPool>>,
}

impl NativeHost {
    pub fn new(threads: usize) -> Self {
        Self { threads, pool: OnceCell::new() }
    }
}

impl Host for NativeHost {
    type Chunk = Chunk;
    type Output = AtomicFile;

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        let failed = |cause| io_error("open it", &cause).in_file(path);
        let metadata = match fs::metadata(path) {
            Err(cause)
                if matches!(
                    cause.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
                ) =>
            {
                return Ok(None);
            }
            metadata => metadata.map_err(failed)?,
        };
        if !metadata.is_file() && !metadata.is_dir() {
            return Err(ErrorCode::Unsupported.error("it is a pipe or a device, not a file").in_file(path));
        }
        Ok(Some(Entry {
            name: path.to_owned(),
            location: fs::canonicalize(path).map_err(failed)?.to_str().unwrap_or(path).to_owned(),
            directory: metadata.is_dir(),
            size: metadata.len(),
            version: format!("{:?}", metadata.modified().ok()),
        }))
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let names = fs::read_dir(&directory.location).and_then(|entries| entries.map(name).collect());
        names.map_err(|cause| io_error("list it", &cause).in_file(&directory.name))
    }

    /// Opening for each read costs microseconds, and no number of inputs can then run out of handles.
    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        let length = range.end - range.start;
        let mut bytes = Vec::with_capacity(length as usize);
        let read = File::open(&file.location).and_then(|mut file| {
            file.seek(SeekFrom::Start(range.start))?;
            file.take(length).read_to_end(&mut bytes)
        });
        read.map(|_| bytes).map_err(|cause| io_error("read it", &cause).in_file(&file.name))
    }

    async fn create(&self, name: &str, overwrite: bool) -> Result<AtomicFile> {
        AtomicFile::create(name, overwrite)
    }

    async fn scratch(&self) -> Result<AtomicFile> {
        AtomicFile::scratch()
    }

    fn workers(&self) -> usize {
        self.threads
    }

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<Chunk>)> {
        let pool = self.pool.get_or_init(|| ThreadPool::builder().pool_size(self.threads).create());
        let (job, handle) = AssertUnwindSafe(async move { unit.run(input) }).catch_unwind().remote_handle();
        pool.as_ref().map_err(|cause| io_error("start threads", cause))?.spawn_ok(job);
        match handle.await {
            Ok(result) => result,
            Err(_) => fail!(Internal, "a worker failed unexpectedly; please report this"),
        }
    }
}
