//! The host of files and threads.

use std::{
    cell::{OnceCell, RefCell},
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
    Chunk, CustomHook, CustomReader, Entry, ErrorCode, Host, PathStyle, Request, Response, Result, Stamp,
    Unit, fail,
};

use crate::{
    Canceller, http, io_error,
    output::{self, AtomicFile},
    program,
};

const STYLE: PathStyle = if cfg!(windows) { PathStyle::Windows } else { PathStyle::Posix };

pub struct NativeHost {
    threads: usize,
    /// How many of the threads the run may use, and their pool once it has started.
    pool: RefCell<(usize, Option<ThreadPool>)>,
    agent: OnceCell<ureq::Agent>,
    pub readers: Vec<Arc<dyn CustomReader + Send + Sync>>,
    pub hooks: Vec<Arc<dyn CustomHook + Send + Sync>>,
    pub canceller: Canceller,
}

impl NativeHost {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            pool: RefCell::new((threads, None)),
            agent: OnceCell::new(),
            readers: Vec::new(),
            hooks: Vec::new(),
            canceller: Canceller::default(),
        }
    }

    fn spawn(&self, job: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        match &mut *self.pool.borrow_mut() {
            (_, Some(pool)) => pool,
            (size, none) => none.insert(ThreadPool::builder().pool_size(*size).create()?),
        }
        .spawn_ok(job);
        Ok(())
    }
}

impl Host for NativeHost {
    type Chunk = Chunk;
    type Output = AtomicFile;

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
            ..numbered(&metadata)
        }))
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        let name = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let unspellable = |name: OsString| {
                format!("{}{}", name.to_string_lossy(), if entry.path().is_dir() { "/" } else { "" })
            };
            Ok(entry.file_name().into_string().unwrap_or_else(unspellable))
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

    async fn create(&self, name: &str, overwrite: bool) -> Result<AtomicFile> {
        AtomicFile::create(&STYLE.plain(name), overwrite)
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        output::write_whole(&STYLE.plain(path), bytes)
            .map_err(|cause| io_error("write it", &cause).in_file(path))
    }

    async fn create_folder(&self, path: &str) -> Result<()> {
        fs::create_dir_all(&*STYLE.plain(path))
            .map_err(|cause| io_error("make the folder", &cause).in_file(path))
    }

    async fn open_in_place(&self, path: &str) -> Result<AtomicFile> {
        AtomicFile::in_place(&STYLE.plain(path))
    }

    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()> {
        output::rename(&STYLE.plain(from), &STYLE.plain(to), overwrite)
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

    async fn scratch(&self) -> Result<AtomicFile> {
        AtomicFile::scratch()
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
        self.pool.borrow().0
    }

    fn limit_workers(&self, most: usize) {
        if self.workers() != self.threads.min(most) {
            self.pool.replace((self.threads.min(most), None));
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

/// The fields that only Unix tells.
#[cfg(unix)]
fn numbered(metadata: &fs::Metadata) -> Entry {
    use std::os::unix::fs::MetadataExt;

    Entry {
        changed: u64::try_from(metadata.ctime()).ok().map(|seconds| [seconds, metadata.ctime_nsec() as u64]),
        inode: (metadata.ino() != 0).then(|| format!("{}:{}", metadata.dev(), metadata.ino())),
        ..Entry::default()
    }
}

#[cfg(not(unix))]
fn numbered(_: &fs::Metadata) -> Entry {
    Entry::default()
}
