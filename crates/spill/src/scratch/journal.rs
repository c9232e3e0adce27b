//! Records in buckets, each of which comes back in the order that it was filled.
//!
//! A record is written once and never moved, so time is linear whatever order the buckets are visited in. On disk
//! each run of a bucket's records ends with the place of the run before, so memory does not grow with their number.

use std::ops::Range;

use rustc_hash::FxHashMap;
use swathe_core::{Host, Result};

use super::Scratch;

/// A bucket is written once it has this much, without waiting for the others.
const RUN_BYTES: usize = 64 << 10;
const LINK_BYTES: usize = size_of::<[u64; 2]>();

type Key = [i64; 2];

pub struct Journal<'a, H: Host> {
    scratch: Scratch<'a, H>,
    pub buckets: Buckets,
    allowance: u64,
    /// Whether full buckets stay in memory, which they do until the allowance is first passed.
    is_memory_first: bool,
}

/// A journal's records that are in memory. The type has no host, so loops over it are compiled once, for speed.
#[derive(Default)]
pub struct Buckets {
    index: FxHashMap<Key, usize>,
    all: Vec<Bucket>,
    /// The bucket last added to, which is mostly the next.
    latest: usize,
    full: Vec<usize>,
    waiting_bytes: u64,
}

#[derive(Default)]
struct Bucket {
    key: Key,
    waiting: Vec<u8>,
    runs: usize,
    last_run: Range<u64>,
}

impl Buckets {
    /// The most that so many bytes of records can take. A vector may hold twice its length, and leaves behind the
    /// smaller ones that it has been.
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

    /// Adds bytes to a bucket, where they wait for [`Journal::settle`]. Only whole records may be waiting by then.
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
    /// It holds about `allowance` bytes in memory.
    pub fn new(host: &'a H, allowance: u64) -> Self {
        Self { scratch: Scratch::new(host), buckets: Buckets::default(), allowance, is_memory_first: false }
    }

    /// A journal that writes nothing until it passes its allowance, and so may need no temporary file.
    pub fn in_memory_first(host: &'a H, allowance: u64) -> Self {
        Self { is_memory_first: true, ..Self::new(host, allowance) }
    }

    /// Writes enough to be within the allowance again.
    pub async fn settle(&mut self) -> Result<()> {
        self.is_memory_first &= self.buckets.bytes() <= self.allowance;
        while !self.is_memory_first
            && let Some(bucket) = self.buckets.full.pop()
        {
            self.write(bucket).await?;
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
        let Some(bucket) = self.buckets.all.get_mut(bucket).filter(|bucket| !bucket.waiting.is_empty())
        else {
            return Ok(());
        };
        let mut run = std::mem::take(&mut bucket.waiting);
        self.buckets.waiting_bytes -= run.len() as u64;
        run.extend_from_slice(bytemuck::bytes_of(&[bucket.last_run.start, bucket.last_run.end]));
        bucket.last_run = self.scratch.append(&run).await?;
        bucket.runs += 1;
        Ok(())
    }

    /// Gives `take` all of a bucket's records, some whole ones at a time.
    pub async fn replay(&mut self, key: Key, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        let Some(bucket) = self.buckets.index.get(&key).map(|&bucket| &self.buckets.all[bucket]) else {
            return Ok(());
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
        for run in runs.into_iter().rev() {
            take(&self.scratch.read(run).await?);
        }
        take(&bucket.waiting);
        Ok(())
    }
}
