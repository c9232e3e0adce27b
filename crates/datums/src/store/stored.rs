//! Where a grid's bytes are: in a file, on a server and in the cache, or in a zip.

use std::{cell::RefCell, ops::Range, rc::Rc};

use futures::{FutureExt, StreamExt, future::LocalBoxFuture};
use swathe_core::{Entry, ErrorCode, File, Result, fail, paths};
use swathe_formats::archive::{Event, Section, Unpacker};
use swathe_job::fingerprint::fingerprint;

use super::host::GridHost;

/// A published file is fetched and cached in blocks of this size.
const BLOCK_BYTES: u64 = 64 << 10;
/// How much of a zip's member is kept on either side of a read, since each read beyond that unpacks it again.
const AROUND_BYTES: u64 = 4 << 20;
const MAX_MEMBER_BYTES: u64 = 4 << 30;
/// The file that tells which version the cached blocks are of. A run may read and then replace a file of such a name.
const VERSION: &str = ".swathe-version";
const MAX_RECORD_BYTES: u64 = 1 << 10;

pub enum Stored {
    Plain(Entry),
    /// The blocks are files in `folder`, whose names begin with `version`.
    Cached {
        url: String,
        folder: String,
        size: u64,
        version: String,
    },
    /// `held` is an offset, and the bytes that begin there.
    Member {
        zip: Rc<Stored>,
        section: Section,
        held: RefCell<(u64, Vec<u8>)>,
    },
}

pub struct StoredFile<'a>(pub &'a dyn GridHost, pub &'a Stored);

fn version_of(file: &Entry) -> String {
    fingerprint(format!("{} {:?}", file.size, file.stamp).as_bytes())
}

/// Records which version of a file the cache is for. A cache that cannot be written is only slower.
async fn record(host: &dyn GridHost, folder: &str, file: &Entry) {
    let text = format!("{} {}", file.size, version_of(file));
    host.write_whole(&format!("{folder}/{VERSION}"), text.as_bytes()).await.ok();
}

impl Stored {
    /// A published file. Its server is not asked while the cache has what is read. `None` if there is no such file.
    pub async fn published(host: &dyn GridHost, url: &str) -> Result<Option<Self>> {
        let Some(cache) = host.cache() else { return Ok(host.inspect(url).await?.map(Self::Plain)) };
        let folder = format!("{cache}/grids/{}.blocks", paths::split(url).1);
        let known = host.read_whole(&format!("{folder}/{VERSION}"), MAX_RECORD_BYTES).await.ok().flatten();
        let known = known.and_then(|bytes| {
            let (size, version) = str::from_utf8(&bytes).ok()?.split_once(' ')?;
            Some((size.parse().ok()?, version.to_owned()))
                .filter(|_| version.chars().all(char::is_alphanumeric))
        });
        let (size, version) = match known {
            Some(known) => known,
            None => {
                let Some(file) = host.inspect(url).await? else { return Ok(None) };
                record(host, &folder, &file).await;
                (file.size, version_of(&file))
            }
        };
        Ok(Some(Self::Cached { url: url.into(), folder, size, version }))
    }

    pub fn member(zip: &Rc<Self>, section: Section) -> Self {
        Self::Member { zip: zip.clone(), section, held: RefCell::default() }
    }

    /// The name for messages.
    pub fn name(&self) -> &str {
        match self {
            Self::Plain(entry) => &entry.name,
            Self::Cached { url, .. } => url,
            Self::Member { zip, .. } => zip.name(),
        }
    }

    /// The folder to remove if the bytes are wrong.
    pub fn cache(&self) -> Option<&str> {
        match self {
            Self::Plain(_) => None,
            Self::Cached { folder, .. } => Some(folder),
            Self::Member { zip, .. } => zip.cache(),
        }
    }
}

impl StoredFile<'_> {
    async fn read_cached(&self, [url, folder, version]: [&str; 3], range: Range<u64>) -> Result<Vec<u8>> {
        let (host, first) = (self.0, range.start / BLOCK_BYTES);
        let path = |block: u64| format!("{folder}/{version}-{block}");
        let span = |blocks: Range<u64>| blocks.start * BLOCK_BYTES..self.size().min(blocks.end * BLOCK_BYTES);
        let (mut bytes, end) = (Vec::new(), range.end.div_ceil(BLOCK_BYTES));
        for block in first..end {
            let own = span(block..block + 1);
            let kept = host.read_whole(&path(block), BLOCK_BYTES).await.ok().flatten();
            if let Some(kept) = kept.filter(|kept| kept.len() as u64 == own.end - own.start) {
                bytes.extend(kept);
                continue;
            }
            let Some(file) = host.inspect(url).await? else { fail!(NotFound, "its server no longer has it") };
            if version_of(&file) != version {
                record(host, folder, &file).await;
                fail!(Io, "it has changed on its server since parts of it were cached; run again");
            }
            let fetched = host.read(&file, span(block..end)).await?;
            for (block, part) in (block..).zip(fetched.chunks(BLOCK_BYTES as usize)) {
                host.write_whole(&path(block), part).await.ok();
            }
            bytes.extend(fetched);
            break;
        }
        Ok(bytes[(range.start - first * BLOCK_BYTES) as usize..][..(range.end - range.start) as usize]
            .to_vec())
    }

    /// Unpacks all of a member, so that its checksum is seen, and keeps the `wanted` bytes.
    async fn unpack(&self, zip: &Stored, section: &Section, wanted: Range<u64>) -> Result<Vec<u8>> {
        if self.size() > MAX_MEMBER_BYTES {
            fail!(TooLarge, "a member unpacks to {} bytes, and the limit is 4 GiB", self.size());
        }
        let (file, mut unpacker) = (StoredFile(self.0, zip), Unpacker::new(section.clone()));
        let (mut events, mut kept, mut offset) = (Vec::new(), Vec::new(), 0);
        let mut blocks = (&file as &dyn File).blocks(section.range.clone());
        while let Some(block) = blocks.next().await {
            unpacker.feed(block?);
            let mut needs_more = false;
            while !needs_more {
                needs_more = unpacker.step(&mut events)?;
                for event in events.drain(..) {
                    let Event::Bytes(bytes) = event else { continue };
                    let within = |at: u64| at.saturating_sub(offset).min(bytes.len() as u64) as usize;
                    kept.extend(&bytes[within(wanted.start)..within(wanted.end)]);
                    offset += bytes.len() as u64;
                }
            }
        }
        unpacker.finish(&mut events).map(|()| kept)
    }

    async fn read_checked(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.start > range.end || range.end > self.size() {
            let message = format!("cut short: byte {} is needed, but it has {}", range.end, self.size());
            return Err(ErrorCode::Damaged.error(message));
        }
        match self.1 {
            _ if range.is_empty() => Ok(Vec::new()),
            Stored::Plain(entry) => self.0.read(entry, range).await,
            Stored::Cached { url, folder, version, .. } => {
                self.read_cached([url, folder, version], range).await
            }
            Stored::Member { zip, section, held } => {
                let part = |(start, bytes): &(u64, Vec<u8>)| {
                    let from = range.start.checked_sub(*start)?;
                    bytes
                        .get(usize::try_from(from).ok()?..usize::try_from(range.end - start).ok()?)
                        .map(Vec::from)
                };
                if let Some(bytes) = part(&held.borrow()) {
                    return Ok(bytes);
                }
                let start = range.start.saturating_sub(AROUND_BYTES);
                let around = (start, self.unpack(zip, section, start..range.end + AROUND_BYTES).await?);
                let bytes = part(&around).unwrap_or_default();
                held.replace(around);
                Ok(bytes)
            }
        }
    }
}

impl File for StoredFile<'_> {
    fn name(&self) -> &str {
        match self.1 {
            Stored::Member { section, .. } => paths::split(section.name.as_deref().unwrap_or_default()).1,
            stored => paths::split(stored.name()).1,
        }
    }

    fn size(&self) -> u64 {
        match self.1 {
            Stored::Plain(entry) => entry.size,
            Stored::Cached { size, .. } => *size,
            Stored::Member { section, .. } => section.promised.map_or(0, |(size, _)| size),
        }
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        self.read_checked(range).boxed_local()
    }

    fn read_beside<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let Stored::Plain(entry) = self.1 else { return Ok(None) };
            self.0.read_whole(&entry.beside(name), limit).await
        })
    }
}
