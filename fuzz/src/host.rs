//! A host with files in memory, and no network, programs or threads. No damaged path or hook can reach beyond it.

use std::{cell::RefCell, collections::BTreeMap, ops::Range, rc::Rc, sync::Arc, time::Duration};

use swathe_core::{
    Chunk, CustomHook, CustomReader, Entry, ErrorCode, Host, Output, Request, Response, Result, Stamp, Unit,
    fail,
};

/// When every file was modified, in seconds since 1970. A sidecar is trusted only if it has this time.
pub const MODIFIED: u64 = 1_000_000_000;

/// Contents by relative path.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone)]
pub struct MemoryHost(Rc<RefCell<Files>>);

pub struct MemoryFile {
    host: MemoryHost,
    name: String,
    bytes: Vec<u8>,
}

fn normal(path: &str) -> String {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

fn part(bytes: &[u8], range: Range<u64>) -> Vec<u8> {
    let within = |at: u64| at.min(bytes.len() as u64) as usize;
    bytes[within(range.start)..within(range.end)].to_vec()
}

impl MemoryHost {
    pub fn new(files: Files) -> Self {
        Self(Rc::new(files.into()))
    }

    pub fn take(&self, path: &str) -> Option<Vec<u8>> {
        self.0.borrow_mut().remove(&normal(path))
    }

    fn put(&self, path: &str, bytes: Vec<u8>) {
        self.0.borrow_mut().insert(normal(path), bytes);
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let child = |path: &String| Some(path.strip_prefix(&prefix)?.split('/').next()?.to_owned());
        let mut names: Vec<_> = self.0.borrow().keys().filter_map(child).collect();
        names.dedup();
        names
    }
}

impl Output for MemoryFile {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let end = offset as usize + bytes.len();
        self.bytes.resize(end.max(self.bytes.len()), 0);
        self.bytes[offset as usize..end].copy_from_slice(bytes);
        Ok(())
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        Ok(part(&self.bytes, range))
    }

    async fn seal(&mut self) -> Result<()> {
        Ok(())
    }

    async fn commit(self) -> Result<()> {
        self.host.put(&self.name, self.bytes);
        Ok(())
    }
}

impl Host for MemoryHost {
    type Chunk = Chunk;
    type Output = MemoryFile;

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        let location = normal(path);
        let size = self.0.borrow().get(&location).map(|bytes| bytes.len() as u64);
        Ok((size.is_some() || !self.names_in(&location).is_empty()).then(|| Entry {
            name: path.to_owned(),
            location,
            directory: size.is_none(),
            size: size.unwrap_or(0),
            stamp: Stamp { modified: Some([MODIFIED, 0]), etag: None },
            ..Entry::default()
        }))
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        Ok(self.names_in(&directory.location))
    }

    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = self.0.borrow().get(&file.location).map(|bytes| part(bytes, range));
        bytes.ok_or_else(|| ErrorCode::Io.error("it has been removed"))
    }

    async fn create(&self, name: &str, _: bool) -> Result<MemoryFile> {
        Ok(MemoryFile { host: self.clone(), name: name.to_owned(), bytes: Vec::new() })
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.put(path, bytes.to_vec());
        Ok(())
    }

    async fn create_folder(&self, _: &str) -> Result<()> {
        Ok(())
    }

    async fn open_in_place(&self, path: &str) -> Result<MemoryFile> {
        Ok(MemoryFile {
            host: self.clone(),
            name: path.to_owned(),
            bytes: self.take(path).unwrap_or_default(),
        })
    }

    async fn rename(&self, from: &str, to: &str, _: bool) -> Result<()> {
        self.put(to, self.take(from).ok_or_else(|| ErrorCode::NotFound.error("no such file"))?);
        Ok(())
    }

    async fn remove(&self, path: &str) -> Result<()> {
        self.take(path);
        Ok(())
    }

    fn runs_programs(&self) -> bool {
        true
    }

    async fn execute(&self, _: &str, _: &[String]) -> Result<()> {
        fail!(Io, "there is no such program")
    }

    fn random(&self) -> u32 {
        self.0.borrow().len() as u32
    }

    async fn scratch(&self) -> Result<MemoryFile> {
        self.create("", false).await
    }

    async fn request(&self, _: Request) -> Result<Response> {
        fail!(Denied, "there is no network")
    }

    async fn sleep(&self, _: Duration) {}

    fn now(&self) -> Duration {
        Duration::from_secs(2 * MODIFIED)
    }

    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn readers(&self) -> Vec<Arc<dyn CustomReader>> {
        Vec::new()
    }

    fn hooks(&self) -> Vec<Arc<dyn CustomHook>> {
        Vec::new()
    }

    fn workers(&self) -> usize {
        2
    }

    fn limit_workers(&self, _: usize) {}

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<Chunk>)> {
        unit.run(input)
    }
}
