//! A host that also reads URLs, built on the single exchanges of another.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod address;
mod attempts;
mod bucket;
mod client;
mod download;
mod fence;
mod gunzip;
mod ledger;
mod mirrors;
mod netrc;
mod proxy;
mod query;
mod ranged;
mod refusal;
mod reply;
mod spool;
mod tokens;
mod trail;

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    ops::Range,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use swathe_core::{
    CustomHook, CustomReader, Entry, ErrorCode, Host, HostFile, PathStyle, Request, Response, Result, Unit,
    deferred, fail, is_url, out_of_line, paths::split,
};
use swathe_job::{job::Job, options::RunOptions, secrets::shown};
use swathe_spill::budget::Budget;

use self::{
    attempts::Failure,
    client::Client,
    ranged::Ranged,
    reply::Body,
    spool::{Spool, Spooled},
};

pub use self::{
    address::{in_region, resolve, without_login},
    download::{Policy, Saved, is_same},
    fence::Fence,
    ledger::{Entered, Ledger, identity, shared_by_boxes},
    query::{Query, Reply},
    tokens::{PLANETARY_COMPUTER, wanting_token},
    trail::{Traces, Trail, is_incidental},
};

/// The first request brings this much, which answers most questions about a header.
const HEAD_BYTES: u64 = 32 << 10;
/// A shorter read is of metadata, and the next is likely to follow it.
const BLOCK_BYTES: u64 = 8 << 10;
const CACHED_BLOCKS: usize = 512;

pub struct Remote<'a, H: Host> {
    client: Client<'a, H>,
    files: RefCell<HashMap<String, Rc<Opened>>>,
    blocks: RefCell<VecDeque<Block>>,
    spool: Spool<H>,
    gunzipped: gunzip::Gunzipped,
    config: Vec<String>,
    fence: Option<Fence>,
    /// Kept only while there is one.
    pub trail: RefCell<Option<Trail>>,
    pub ledger: Rc<Ledger>,
    memory: u64,
}

struct Opened {
    entry: Entry,
    access: Access,
}

#[allow(clippy::large_enum_variant, reason = "most files are ranged, which is the large one")]
enum Access {
    Ranged(Ranged),
    Spooled(Spooled),
}

struct Block {
    file: Rc<Opened>,
    start: u64,
    bytes: Vec<u8>,
}

impl<'a, H: Host> Remote<'a, H> {
    pub fn new(host: &'a H, job: &Job) -> Result<Self> {
        let (options, _) = RunOptions::split(&job.options)?;
        let client = Client::new(host, &options, job.typed_urls())?;
        let budget = Budget::new(options.memory_bytes()?)?;
        host.limit_workers(budget.workers());
        Ok(Self {
            client,
            files: RefCell::default(),
            blocks: RefCell::default(),
            spool: Spool::new(),
            gunzipped: gunzip::Gunzipped::default(),
            config: options.config,
            fence: None,
            trail: RefCell::default(),
            ledger: Rc::default(),
            memory: budget.total(),
        })
    }

    pub fn within(self, fence: Option<Fence>) -> Self {
        Self { fence, ..self }
    }

    /// For one part of a run, which shares its ledger with the others.
    pub fn sharing(self, ledger: &Rc<Ledger>) -> Self {
        Self { ledger: ledger.clone(), ..self }
    }

    /// The host below, for a look at a file that does not make it an input.
    pub fn inner(&self) -> &'a H {
        self.client.host
    }

    /// See [`Ledger::reserve`].
    pub async fn reserve(&self, names: &[String]) -> Result<Option<[usize; 2]>> {
        out_of_line(self.ledger.reserve(self.client.host, names)).await
    }

    fn note(&self, step: impl FnOnce(&mut Trail)) {
        if let Some(trail) = &mut *self.trail.borrow_mut() {
            step(trail);
        }
    }

    async fn check_writable(&self, path: &str) -> Result<()> {
        if is_url(path) {
            fail!(Unsupported, "an output cannot be a URL");
        }
        self.note(|trail| trail.wrote(path));
        let Some(fence) = &self.fence else { return Ok(()) };
        deferred(|| fence.check(self.client.host, path)).await
    }

    /// A file is looked up once. Each later reply is checked against that one.
    async fn open(&self, path: &str) -> Result<Rc<Opened>> {
        if let Some(file) = self.files.borrow().get(path) {
            return Ok(file.clone());
        }
        let url = self.client.resolve(path)?;
        let entry = |size, stamp| Entry {
            name: shown(path),
            location: path.to_owned(),
            directory: false,
            size,
            stamp,
            ..Entry::default()
        };
        let attempt = async || {
            // A GET, because signed URLs and many servers refuse HEAD.
            let (mut response, served_at) = self.client.get(&url, Some([0, HEAD_BYTES])).await?;
            if let Some((Range { start: 0, end: ..=HEAD_BYTES }, size)) = reply::content_range(&response) {
                let entry = entry(size, reply::stamp(&response));
                let access = Access::Ranged(Ranged::new(url.clone(), served_at, size, entry.stamp.clone()));
                let head = ranged::whole(&self.client, &url, response, HEAD_BYTES).await?;
                return Ok((Opened { entry, access }, head));
            }
            if response.status != 200 {
                response = self.get_all(&url).await?;
            }
            let stamp = reply::stamp(&response);
            let mut body = Body::new(&self.client, response);
            let spooled = self.spool.store(self.client.host, async || body.next().await).await?;
            Ok((Opened { entry: entry(spooled.size, stamp), access: Access::Spooled(spooled) }, Vec::new()))
        };
        let (file, head) = self.client.retry(&url, attempt).await?;
        let file = self.files.borrow_mut().entry(path.to_owned()).or_insert_with(|| Rc::new(file)).clone();
        self.keep(Block { file: file.clone(), start: 0, bytes: head });
        Ok(file)
    }

    async fn get_all(&self, url: &url::Url) -> Result<Response, Failure> {
        match self.client.get(url, None).await?.0 {
            response if response.status == 200 => Ok(response),
            _ => Err(ErrorCode::Io.error("the server sent part of a file that was asked for whole").into()),
        }
    }

    async fn read_remote(&self, path: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let file = self.open(path).await?;
        let ranged = match &file.access {
            Access::Ranged(ranged) => ranged,
            Access::Spooled(spooled) => return self.spool.read(spooled, range).await,
        };
        let part = |block: &Block| {
            let start = range.start.checked_sub(block.start).filter(|_| Rc::ptr_eq(&block.file, &file))?;
            let end = usize::try_from(range.end - block.start).ok()?;
            block.bytes.get(start as usize..end).map(<[u8]>::to_vec)
        };
        if let Some(bytes) = self.blocks.borrow().iter().rev().find_map(part) {
            return Ok(bytes);
        }
        if range.end - range.start >= BLOCK_BYTES {
            return ranged.read(&self.client, range).await;
        }
        let end = file.entry.size.min(range.start + BLOCK_BYTES);
        let start = end.saturating_sub(BLOCK_BYTES);
        let block = Block { file: file.clone(), start, bytes: ranged.read(&self.client, start..end).await? };
        let bytes = part(&block).unwrap_or_default();
        self.keep(block);
        Ok(bytes)
    }

    fn keep(&self, block: Block) {
        let mut blocks = self.blocks.borrow_mut();
        if blocks.len() == CACHED_BLOCKS {
            blocks.pop_front();
        }
        blocks.push_back(block);
    }
}

/// Sidecars and the records of finished boxes, which a run looks at before it writes them anew.
fn is_by_product(path: &str) -> bool {
    path.ends_with(".inf") || split(path).1.starts_with(".swathe-")
}

impl<H: Host> Host for Remote<'_, H> {
    type Chunk = H::Chunk;
    type Output = Entered<H::Output>;

    fn path_style(&self) -> PathStyle {
        self.client.host.path_style()
    }

    fn note_input(&self, file: &Entry) -> Result<()> {
        self.ledger.note_input(self.path_style(), file)
    }

    fn note_updated(&self, file: &Entry) {
        self.ledger.note_updated(self.path_style(), file);
    }

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        if !is_url(path) {
            let found = self.client.host.inspect(path).await;
            return found.inspect(|found| self.note(|trail| trail.saw(path, found.as_ref())));
        }
        if address::bucket_and_key(path).is_some_and(|(_, key)| key.is_empty() || key.ends_with('/')) {
            let (name, location) = (path.to_owned(), path.to_owned());
            return Ok(Some(Entry { name, location, directory: true, ..Entry::default() }));
        }
        let found = match out_of_line(self.open(path)).await {
            Err(error) if error.code == ErrorCode::NotFound => None,
            file => Some(file.map_err(|error| error.in_file(&shown(path)))?.entry.clone()),
        };
        self.note(|trail| trail.saw_url(path, found.as_ref()));
        Ok(found)
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        match address::bucket_and_key(&directory.location) {
            Some((name, prefix)) => {
                self.note(Trail::asked);
                deferred(|| bucket::list(&self.client, name, prefix)).await
            }
            None => {
                let names = self
                    .client
                    .host
                    .list(directory)
                    .await
                    .map(|names| self.ledger.hide(self.path_style(), directory, names));
                names.inspect(|names| self.note(|trail| trail.listed(directory, names)))
            }
        }
    }

    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        match is_url(&file.location) {
            _ if file.is_gunzipped => out_of_line(self.read_gunzipped(file, range)).await,
            true => out_of_line(self.read_remote(&file.location, range))
                .await
                .map_err(|error| error.in_file(&file.name)),
            false => {
                self.note_input(file)?;
                self.client.host.read(file, range).await
            }
        }
    }

    async fn gunzipped(&self, file: &Entry) -> Result<Entry> {
        out_of_line(self.gunzip(file)).await
    }

    async fn read_whole(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        if !is_url(path) {
            self.note(|trail| trail.read(path));
            let Some(file) = self.client.host.inspect(path).await?.filter(|file| !file.directory) else {
                return Ok(None);
            };
            if !is_by_product(path) {
                self.note_input(&file)?;
            }
            return HostFile(self.client.host, &file).whole(limit).await.map(Some);
        }
        let url = self.client.resolve(path)?;
        let attempt = async || ranged::whole(&self.client, &url, self.get_all(&url).await?, limit).await;
        match out_of_line(self.client.retry(&url, attempt)).await {
            Err(error) if error.code == ErrorCode::NotFound => {
                self.note(|trail| trail.saw_url(path, None));
                Ok(None)
            }
            bytes => {
                self.note(Trail::asked);
                bytes.map(Some).map_err(|error| error.in_file(&shown(path)))
            }
        }
    }

    async fn create(&self, name: &str, overwrite: bool) -> Result<Self::Output> {
        self.check_writable(name).await?;
        let place = out_of_line(self.ledger.claim(self.client.host, name)).await?;
        Ok(Entered(self.client.host.create(name, overwrite).await?, Some((self.ledger.clone(), place))))
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.check_writable(path).await?;
        out_of_line(self.ledger.check_spare(self.client.host, path)).await?;
        self.client.host.write_whole(path, bytes).await
    }

    async fn create_folder(&self, path: &str) -> Result<()> {
        if path.is_empty() {
            return Ok(());
        }
        let own = split(path.trim_end_matches(['/', '\\'])).1;
        if own == "-" && self.client.host.inspect(path).await?.is_none() {
            fail!(InvalidArgument, "files cannot be printed; give a folder's name in place of `-`");
        }
        self.check_writable(path).await?;
        self.client.host.create_folder(path).await
    }

    async fn open_in_place(&self, path: &str) -> Result<Self::Output> {
        self.check_writable(path).await?;
        Ok(Entered(self.client.host.open_in_place(path).await?, None))
    }

    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()> {
        self.check_writable(from).await?;
        self.check_writable(to).await?;
        let place = out_of_line(self.ledger.claim(self.client.host, to)).await?;
        self.ledger.enter(place, self.client.host.rename(from, to, overwrite)).await
    }

    async fn remove(&self, path: &str) -> Result<()> {
        self.check_writable(path).await?;
        let old = self.client.host.inspect(path).await?;
        if old.is_some_and(|old| self.ledger.is_input(self.path_style(), &old)) {
            return Err(ErrorCode::InvalidArgument
                .error("it is an input, and would be removed")
                .in_file(path));
        }
        self.client.host.remove(path).await
    }

    fn runs_programs(&self) -> bool {
        self.client.host.runs_programs()
    }

    async fn execute(&self, program: &str, arguments: &[String]) -> Result<()> {
        if self.fence.is_some() {
            return Err(Fence::refusal("run programs"));
        }
        self.client.host.execute(program, arguments).await
    }

    fn random(&self) -> u32 {
        self.client.host.random()
    }

    fn now(&self) -> Duration {
        self.client.host.now()
    }

    fn configuration(&self) -> Vec<String> {
        [self.config.clone(), self.client.host.configuration()].concat()
    }

    async fn scratch(&self) -> Result<Self::Output> {
        Ok(Entered(self.client.host.scratch().await?, None))
    }

    async fn request(&self, request: Request) -> Result<Response> {
        self.client.host.request(request).await
    }

    async fn sleep(&self, time: Duration) {
        self.client.host.sleep(time).await;
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.client.host.variable(name)
    }

    fn readers(&self) -> Vec<Arc<dyn CustomReader>> {
        self.client.host.readers()
    }

    fn hooks(&self) -> Vec<Arc<dyn CustomHook>> {
        self.client.host.hooks()
    }

    fn documents(&self, noun: &str) -> Vec<String> {
        self.client.host.documents(noun)
    }

    fn workers(&self) -> usize {
        self.client.host.workers()
    }

    fn limit_workers(&self, most: usize) {
        self.client.host.limit_workers(most);
    }

    fn memory(&self) -> u64 {
        self.memory
    }

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<H::Chunk>)> {
        self.client.host.run(unit, input).await
    }
}
