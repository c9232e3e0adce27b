//! URLs as files that can be read in any order, with a cache for small reads.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    ops::Range,
    rc::Rc,
};

use swathe_core::{Entry, Host, Result};
use swathe_job::secrets::shown;

use crate::{
    client::Client,
    ranged::{self, Ranged},
    reply,
    spool::{Spool, Spooled},
};

/// The first request brings this much, which answers most questions about a header.
const HEAD_BYTES: u64 = 32 << 10;
/// A shorter read is taken for metadata, and fetches this much because the next read is likely to be near it.
const BLOCK_BYTES: u64 = 8 << 10;
const CACHED_BLOCKS: usize = 512;

/// The URLs that a run has opened.
#[derive(Default)]
pub struct UrlFiles {
    files: RefCell<HashMap<String, Rc<Opened>>>,
    /// Recent small reads, the oldest first.
    blocks: RefCell<VecDeque<CachedRange>>,
}

pub struct Opened {
    pub entry: Entry,
    access: Access,
}

#[allow(clippy::large_enum_variant, reason = "most files are ranged, which is the large one")]
enum Access {
    Ranged(Ranged),
    /// The server ignores `Range`, so the whole file was fetched.
    Spooled(Spooled),
}

struct CachedRange {
    file: Rc<Opened>,
    start: u64,
    bytes: Vec<u8>,
}

impl UrlFiles {
    /// Looks a URL up, once in a run. Later replies are checked against the first, to notice a change.
    pub async fn open<H: Host>(
        &self,
        client: &Client<'_, H>,
        spool: &Spool<H>,
        path: &str,
    ) -> Result<Rc<Opened>> {
        if let Some(file) = self.files.borrow().get(path) {
            return Ok(file.clone());
        }
        let url = client.resolve(path)?;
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
            let (mut response, served_at) = client.get(&url, Some([0, HEAD_BYTES])).await?;
            if let Some((Range { start: 0, end: ..=HEAD_BYTES }, size)) = reply::content_range(&response) {
                let entry = entry(size, reply::stamp(&response));
                let access = Access::Ranged(Ranged::new(url.clone(), served_at, size, entry.stamp.clone()));
                let head = ranged::whole(client, &url, response, HEAD_BYTES).await?;
                return Ok((Opened { entry, access }, head));
            }
            if response.status != 200 {
                response = client.get_all(&url).await?;
            }
            let stamp = reply::stamp(&response);
            let mut body = client.transport.body(response);
            let spooled = spool.store(client.host, async || body.next().await).await?;
            Ok((Opened { entry: entry(spooled.size, stamp), access: Access::Spooled(spooled) }, Vec::new()))
        };
        let (file, head) = client.transport.retry(&url, attempt).await?;
        let file = self.files.borrow_mut().entry(path.to_owned()).or_insert_with(|| Rc::new(file)).clone();
        self.cache(CachedRange { file: file.clone(), start: 0, bytes: head });
        Ok(file)
    }

    pub async fn read<H: Host>(
        &self,
        client: &Client<'_, H>,
        spool: &Spool<H>,
        path: &str,
        range: Range<u64>,
    ) -> Result<Vec<u8>> {
        let file = self.open(client, spool, path).await?;
        let ranged = match &file.access {
            Access::Ranged(ranged) => ranged,
            Access::Spooled(spooled) => return spool.read(spooled, range).await,
        };
        let part = |block: &CachedRange| {
            let start = range.start.checked_sub(block.start).filter(|_| Rc::ptr_eq(&block.file, &file))?;
            let end = usize::try_from(range.end - block.start).ok()?;
            block.bytes.get(start as usize..end).map(<[u8]>::to_vec)
        };
        if let Some(bytes) = self.blocks.borrow().iter().rev().find_map(part) {
            return Ok(bytes);
        }
        if range.end - range.start >= BLOCK_BYTES {
            return ranged.read(client, range).await;
        }
        let end = file.entry.size.min(range.start + BLOCK_BYTES);
        let start = end.saturating_sub(BLOCK_BYTES);
        let block = CachedRange { file: file.clone(), start, bytes: ranged.read(client, start..end).await? };
        let bytes = part(&block).unwrap_or_default();
        self.cache(block);
        Ok(bytes)
    }

    fn cache(&self, block: CachedRange) {
        let mut blocks = self.blocks.borrow_mut();
        if blocks.len() == CACHED_BLOCKS {
            blocks.pop_front();
        }
        blocks.push_back(block);
    }
}
