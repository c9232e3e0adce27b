//! Lets the synchronous `hdf5-reader` crate read an asynchronous file. A read of bytes that are not cached fails and is
//! recorded, and the work is tried again once those bytes have been fetched.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use hdf5_reader::{Storage, StorageBuffer, error::Error};
use swathe_core::{File, Result, fail};

const PAGE: u64 = 4 << 10;
const MAX_AHEAD_BYTES: u64 = 4 << 20;
/// Once the cache holds more than this, pages that were read ahead but never used are dropped.
const IDLE_BYTES: u64 = 16 << 20;
const MAX_BYTES: u64 = 128 << 20;
const MAX_ROUNDS: u32 = 4096;

pub struct Cache<'a> {
    file: &'a dyn File,
    pages: Arc<Pages>,
    /// How far to read beyond a miss, at first.
    ahead: u64,
}

pub struct Pages {
    /// The offset in the file that addresses count from.
    base: u64,
    size: u64,
    state: Mutex<CacheState>,
}

#[derive(Default)]
struct CacheState {
    /// The cached pages by number, each with whether the current attempt has used it.
    pages: HashMap<u64, (Vec<u8>, bool)>,
    missed: Vec<Range<u64>>,
}

impl<'a> Cache<'a> {
    pub fn new(file: &'a dyn File, base: u64, ahead: u64) -> Self {
        let pages = Pages { base, size: file.size().saturating_sub(base), state: Mutex::default() };
        Self { file, pages: Arc::new(pages), ahead }
    }

    /// Repeats `work` until all of its reads hit the cache. If `work` carries on past failures, its misses are fetched
    /// together.
    pub async fn attempt<T>(&self, work: impl Fn(&Arc<Pages>) -> Result<T>) -> Result<T> {
        for round in 0..MAX_ROUNDS {
            let result = work(&self.pages);
            // The library swallows some failures, so even a success counts only if nothing was missed.
            if !self.fetch_missed(round).await? {
                return result;
            }
        }
        fail!(TooLarge, "its HDF5 metadata takes over {MAX_ROUNDS} rounds of reads")
    }

    async fn fetch_missed(&self, round: u32) -> Result<bool> {
        let Pages { base, size, .. } = *self.pages;
        let wanted = {
            let mut state = self.pages.state();
            let missed = std::mem::take(&mut state.missed);
            if missed.is_empty() {
                return Ok(false);
            }
            let is_crowded = state.pages.len() as u64 * PAGE > IDLE_BYTES;
            state.pages.retain(|_, (_, is_used)| std::mem::take(is_used) || !is_crowded);
            // A long chain of single misses is cheaper to read through than to follow.
            let ahead = (self.ahead << (round / 8).min(12)).min(MAX_AHEAD_BYTES / missed.len() as u64);
            let mut wanted = BTreeSet::new();
            for range in missed {
                let pages = range.start / PAGE..(range.end + ahead).min(size).div_ceil(PAGE);
                wanted.extend(pages.filter(|page| !state.pages.contains_key(page)));
                if (state.pages.len() + wanted.len()) as u64 * PAGE > MAX_BYTES {
                    fail!(TooLarge, "its HDF5 metadata passes the limit of {} MiB", MAX_BYTES >> 20);
                }
            }
            wanted
        };
        let ranges: Vec<_> =
            wanted.iter().map(|page| base + page * PAGE..base + ((page + 1) * PAGE).min(size)).collect();
        let bytes = self.file.gather(&ranges).await?;
        let pages = bytes.chunks(PAGE as usize).map(|page| (page.to_vec(), false));
        self.pages.state().pages.extend(wanted.into_iter().zip(pages));
        Ok(true)
    }
}

impl Pages {
    fn state(&self) -> MutexGuard<'_, CacheState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for Pages {
    fn len(&self) -> u64 {
        self.size
    }

    fn read_range(&self, start: u64, length: usize) -> Result<StorageBuffer, Error> {
        let end = start.checked_add(length as u64).filter(|&end| end <= self.size);
        let end = end.ok_or(Error::OffsetOutOfBounds(start))?;
        let (mut state, mut bytes) = (self.state(), Vec::new());
        for page in start / PAGE..end.div_ceil(PAGE) {
            let Some((held, is_used)) = state.pages.get_mut(&page) else {
                state.missed.push(start..end);
                return Err(Error::Other(String::new()));
            };
            *is_used = true;
            let [from, to] = [start, end].map(|at| at.saturating_sub(page * PAGE).min(PAGE) as usize);
            bytes.extend_from_slice(&held[from..to]);
        }
        Ok(StorageBuffer::from_vec(bytes))
    }
}
