//! The [`Host`] that uses this machine's files, network and threads.

use std::{
    cell::{Cell, OnceCell, RefCell},
    ffi::OsString,
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    ops::Range,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use futures::{FutureExt, executor::ThreadPool};
use swathe_core::{
    Chunk, CustomHook, CustomReader, Disk, Entry, ErrorCode, Host, OutputFile, PathStyle, Request, Response,
    Result, Stamp, Unit, fail,
};

use crate::{
    cancel::Canceller,
    file::{self, NativeFile},
    http,
    io_error::io_error,
    program,
};

const STYLE: PathStyle = if cfg!(windows) { PathStyle::Windows } else { PathStyle::Posix };

pub struct NativeHost {
    threads: usize,
    /// How many of the threads the run's memory budget allows.
    workers: Cell<usize>,
    /// Started by the first unit.
    pool: RefCell<Option<ThreadPool>>,
    agent: OnceCell<ureq::Agent>,
    pub readers: Vec<Arc<dyn CustomReader + Send + Sync>>,
    pub hooks: Vec<Arc<dyn CustomHook + Send + Sync>>,
    pub canceller: Canceller,
}

impl NativeHost {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            workers: Cell::new(threads),
            pool: RefCell::default(),
            agent: OnceCell::new(),
            readers: Vec::new(),
            hooks: Vec::new(),
            canceller: Canceller::default(),
        }
    }

    fn spawn(&self, job: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        match &mut *self.pool.borrow_mut() {
            Some(pool) => pool,
            none => none.insert(ThreadPool::builder().pool_size(self.workers.get()).create()?),
        }
        .spawn_ok(job);
        Ok(())
    }
}

impl Host for NativeHost {
    type Chunk = Chunk;
    type Output = OutputFile<NativeFile>;

    fn path_style(&self) -> PathStyle {
        STYLE
    }

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        let failed = |cause| io_error("open it", &cause).in_file(path);
        let plain = STYLE.plain(path);
        let metadata = match fs::metadata(&*plain) {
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
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        // Some drives on Windows, such as those in memory, have no canonical paths.
        let location = fs::canonicalize(&*plain).or_else(|_| std::path::absolute(&*plain)).map_err(failed)?;
        Ok(Some(Entry {
            name: path.to_owned(),
            location: STYLE.plain(location.to_str().unwrap_or(path)).into_owned(),
            directory: metadata.is_dir(),
            size: metadata.len(),
            created: metadata
                .created()
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
                .map(|time| time.as_secs()),
            stamp: Stamp {
                modified: modified.map(|time| [time.as_secs(), time.subsec_nanos().into()]),
                etag: None,
            },
            ..unix_fields(&metadata)
        }))
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        let name = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let not_utf8 = |name: OsString| {
                format!("{}{}", name.to_string_lossy(), if entry.path().is_dir() { "/" } else { "" })
            };
            Ok(entry.file_name().into_string().unwrap_or_else(not_utf8))
        };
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

    async fn create(&self, name: &str, overwrite: bool) -> Result<Self::Output> {
        OutputFile::create(self, &STYLE.plain(name), overwrite).await
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        swathe_core::write_whole(self, &STYLE.plain(path), bytes).await
    }

    async fn create_folder(&self, path: &str) -> Result<()> {
        fs::create_dir_all(&*STYLE.plain(path))
            .map_err(|cause| io_error("make the folder", &cause).in_file(path))
    }

    async fn open_in_place(&self, path: &str) -> Result<Self::Output> {
        NativeFile::open_in_place(&STYLE.plain(path)).map(OutputFile::in_place)
    }

    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()> {
        file::rename(&STYLE.plain(from), &STYLE.plain(to), overwrite)
    }

    async fn remove(&self, path: &str) -> Result<()> {
        match fs::remove_file(&*STYLE.plain(path)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(io_error("remove it", &cause).in_file(path))
            }
            _ => Ok(()),
        }
    }

    fn runs_programs(&self) -> bool {
        true
    }

    async fn execute(&self, program: &str, arguments: &[String]) -> Result<()> {
        program::execute(program, arguments).await
    }

    fn random(&self) -> u32 {
        RandomState::new().hash_one(()) as u32
    }

    fn now(&self) -> Duration {
        UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    async fn scratch(&self) -> Result<Self::Output> {
        NativeFile::scratch().map(OutputFile::in_place)
    }

    async fn request(&self, request: Request) -> Result<Response> {
        http::exchange(self.agent.get_or_init(http::agent).clone(), request).await
    }

    async fn sleep(&self, time: Duration) {
        futures_timer::Delay::new(time).await;
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn readers(&self) -> Vec<Arc<dyn CustomReader>> {
        self.readers.iter().map(|reader| reader.clone() as _).collect()
    }

    fn hooks(&self) -> Vec<Arc<dyn CustomHook>> {
        self.hooks.iter().map(|hook| hook.clone() as _).collect()
    }

    fn workers(&self) -> usize {
        self.workers.get()
    }

    fn limit_workers(&self, most: usize) {
        let workers = self.threads.min(most);
        if self.workers.replace(workers) != workers {
            self.pool.take();
        }
    }

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<Chunk>)> {
        self.canceller.check()?;
        let (job, handle) = AssertUnwindSafe(async move { unit.run(input) }).catch_unwind().remote_handle();
        self.spawn(job).map_err(|cause| io_error("start threads", &cause))?;
        match handle.await {
            Ok(result) => result,
            Err(_) => fail!(Internal, "a worker failed unexpectedly; please report this"),
        }
    }
}

impl Disk for NativeHost {
    type File = NativeFile;

    async fn create_new(&self, path: &str, permissions_from: Option<&str>) -> Result<NativeFile> {
        NativeFile::create_new(path, permissions_from).map_err(|cause| ErrorCode::Io.error(cause.to_string()))
    }

    /// Windows marks folders read-only for other purposes, and lets anyone write in them.
    async fn is_read_only(&self, folder: &str) -> bool {
        cfg!(unix) && fs::metadata(folder).is_ok_and(|folder| folder.permissions().readonly())
    }
}

/// An entry with only the fields that Unix alone provides.
#[cfg(unix)]
fn unix_fields(metadata: &fs::Metadata) -> Entry {
    use std::os::unix::fs::MetadataExt;

    Entry {
        changed: u64::try_from(metadata.ctime()).ok().map(|seconds| [seconds, metadata.ctime_nsec() as u64]),
        inode: (metadata.ino() != 0).then(|| format!("{}:{}", metadata.dev(), metadata.ino())),
        ..Entry::default()
    }
}

#[cfg(not(unix))]
fn unix_fields(_: &fs::Metadata) -> Entry {
    Entry::default()
}
