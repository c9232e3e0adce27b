//! Records grouped into buckets that spill to disk. Each bucket is replayed in the order it was
//! filled. A record is written once and never moved, so time is linear however buckets are visited.
//! On disk each run of records ends with the position of its bucket's previous run, so memory does
//! not grow with the number of runs.

use std::ops::Range;

use rustc_hash::FxHashMap;
use swathe_core::{Host, Result};

use super::Scratch;

/// A bucket is written once it holds this many bytes, without waiting for the others.
const RUN_BYTES: usize = 64 << 10;
const LINK_BYTES: usize = size_of::<[u64; 2]>();

type Key = [i64; 2];

pub struct Journal<'a, H: Host> {
    scratch: Scratch<'a, H>,
    pub buckets: Buckets,
    allowance: u64,
    /// Whether full buckets still stay in memory. It turns false when the allowance is first
    /// exceeded.
    is_memory_first: bool,
}

/// A journal's records that are in memory. The type has no host, so loops over it are compiled once, for speed.
#[derive(Default)]
pub struct Buckets {
    index: FxHashMap<Key, usize>,
    all: Vec<Bucket>,
    /// The index of the bucket that was last added to. The next record usually goes there too.
    latest: usize,
    full: Vec<usize>,
    waiting_bytes: u64,
}

#[derive(Default)]
struct Bucket {
    key: Key,
    /// Earlier runs that stay in memory. One growing vector would be copied again and again, into new pages.
    kept: Vec<Vec<u8>>,
    waiting: Vec<u8>,
    runs: usize,
    last_run: Range<u64>,
}

impl Buckets {
    /// The most memory that `records` bytes can take: a vector may reserve twice its length, and
    /// the allocator keeps its earlier buffers.
    pub fn memory_for(records: u64) -> u64 {
        3 * records
    }

    pub fn bytes(&self) -> u64 {
        Self::memory_for(self.waiting_bytes)
    }

    /// The keys of the buckets that have records.
    pub fn keys(&self) -> Vec<Key> {
        self.all.iter().map(|bucket| bucket.key).collect()
    }

    /// Adds bytes to a bucket. A record may be pushed in parts, but must be complete before
    /// [`Journal::settle`] is called.
    #[inline(always)]
    pub fn push(&mut self, key: Key, bytes: &[u8]) {
        if self.all.get(self.latest).is_none_or(|bucket| bucket.key != key) {
            self.turn_to(key);
        }
        let waiting = &mut self.all[self.latest].waiting;
        let before = waiting.len();
        waiting.extend_from_slice(bytes);
        self.waiting_bytes += bytes.len() as u64;
        if before < RUN_BYTES && waiting.len() >= RUN_BYTES {
            self.full.push(self.latest);
        }
    }

    fn turn_to(&mut self, key: Key) {
        self.latest = *self.index.entry(key).or_insert_with(|| {
            self.all.push(Bucket { key, ..Bucket::default() });
            self.all.len() - 1
        });
    }
}

impl<'a, H: Host> Journal<'a, H> {
    /// A journal that holds about `allowance` bytes in memory.
    pub fn new(host: &'a H, allowance: u64) -> Self {
        Self { scratch: Scratch::new(host), buckets: Buckets::default(), allowance, is_memory_first: false }
    }

    /// A journal that writes nothing until it passes its allowance, and so may need no temporary file.
    pub fn in_memory_first(host: &'a H, allowance: u64) -> Self {
        Self { is_memory_first: true, ..Self::new(host, allowance) }
    }

    /// Writes buckets to disk until the journal is within its allowance.
    pub async fn settle(&mut self) -> Result<()> {
        self.is_memory_first &= self.buckets.bytes() <= self.allowance;
        while let Some(bucket) = self.buckets.full.pop() {
            if self.is_memory_first {
                let Bucket { kept, waiting, .. } = &mut self.buckets.all[bucket];
                kept.push(std::mem::take(waiting));
            } else {
                self.write(bucket).await?;
            }
        }
        if self.buckets.bytes() > self.allowance {
            self.write_all().await?;
        }
        Ok(())
    }

    /// Writes the bucket last added to, unless the journal is still kept in memory.
    pub async fn write_latest(&mut self) -> Result<()> {
        if self.is_memory_first { Ok(()) } else { self.write(self.buckets.latest).await }
    }

    pub async fn write_all(&mut self) -> Result<()> {
        for bucket in 0..self.buckets.all.len() {
            self.write(bucket).await?;
        }
        Ok(())
    }

    async fn write(&mut self, bucket: usize) -> Result<()> {
        let Some(bucket) = self.buckets.all.get_mut(bucket) else { return Ok(()) };
        let runs = std::mem::take(&mut bucket.kept).into_iter().chain([std::mem::take(&mut bucket.waiting)]);
        for mut run in runs.filter(|run| !run.is_empty()) {
            self.buckets.waiting_bytes -= run.len() as u64;
            run.extend_from_slice(bytemuck::bytes_of(&[bucket.last_run.start, bucket.last_run.end]));
            bucket.last_run = self.scratch.append(&run).await?;
            bucket.runs += 1;
        }
        Ok(())
    }

    /// Passes all of a bucket's records to `take`, in order, in batches of whole records.
    pub async fn replay(&mut self, key: Key, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        for run in self.written_runs(key).await? {
            take(&self.read(run).await?);
        }
        if let Some(&bucket) = self.buckets.index.get(&key) {
            let Bucket { kept, waiting, .. } = &self.buckets.all[bucket];
            kept.iter().chain([waiting]).for_each(|run| take(run));
        }
        Ok(())
    }

    /// Where a bucket's written records are, in order. After [`write_all`](Self::write_all) it has no others.
    pub async fn written_runs(&mut self, key: Key) -> Result<Vec<Range<u64>>> {
        let Some(bucket) = self.buckets.index.get(&key).map(|&bucket| &self.buckets.all[bucket]) else {
            return Ok(Vec::new());
        };
        let (mut runs, mut run) = (Vec::new(), bucket.last_run.clone());
        for earlier in (0..bucket.runs).rev() {
            let link = run.end - LINK_BYTES as u64;
            runs.push(run.start..link);
            if earlier > 0 {
                let [start, end]: [u64; 2] =
                    bytemuck::pod_read_unaligned(&self.scratch.read(link..run.end).await?);
                run = start..end;
            }
        }
        runs.reverse();
        Ok(runs)
    }

    /// The records of one of the [`written_runs`](Self::written_runs).
    pub async fn read(&mut self, run: Range<u64>) -> Result<Vec<u8>> {
        self.scratch.read(run).await
    }
}
