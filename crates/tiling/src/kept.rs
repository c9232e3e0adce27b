//! Records that the sort's read has decompressed, kept so that the next read need not decompress them again.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use swathe_core::{Host, Result};
use swathe_spill::budget::Budget;

use crate::{
    PieceId,
    store::{Slice, Store, gather},
};

/// More workers decompress points faster than one driver can store and fetch them.
const MOST_WORKERS: usize = 4;

pub struct KeptRecords<'a, H: Host> {
    /// `None` once it has failed.
    store: RefCell<Option<Store<'a, H>>>,
    pieces: RefCell<FxHashMap<PieceId, Slice<'a, H>>>,
    /// About how many bytes it holds in memory.
    pub memory: u64,
    /// The bytes of all its records, in memory or on the disk.
    pub length: u64,
}

impl<'a, H: Host> KeptRecords<'a, H> {
    /// Room for the records of as many of the first sources as fit, given the `lengths` of those in turn. Returns it
    /// with how many fit, or `None` if keeping them would save no time. The run's earlier passes have `taken` some of
    /// the room.
    pub fn new(host: &'a H, budget: Budget, lengths: &[u64], taken: u64) -> Option<(Self, usize)> {
        let in_memory = budget.tile_store() / 4;
        // Up to the run's memory, a temporary file is likely to stay in the system's cache. A browser's is slow.
        let room = if host.runs_programs() { budget.total().saturating_sub(taken) } else { in_memory };
        let (mut sources, mut total) = (0, 0);
        while let Some(length) = lengths.get(sources).filter(|&&length| length <= room - total) {
            (sources, total) = (sources + 1, total + length);
        }
        let allowance = if total <= in_memory { in_memory } else { 0 };
        let store = RefCell::new(Some(Store::new(host, allowance)));
        let kept = Self { store, pieces: RefCell::default(), memory: allowance.min(total), length: total };
        (total > 0 && host.workers() <= MOST_WORKERS).then_some((kept, sources))
    }

    /// Keeps a piece's records. A run can do without them, so if the disk fails or fills, all are given up.
    pub async fn add(&self, id: PieceId, records: Vec<u8>) {
        let Some(store) = self.store.take() else { return };
        match store.put(records).await {
            Ok(slice) => {
                self.pieces.borrow_mut().insert(id, slice);
                self.store.replace(Some(store));
            }
            Err(_) => self.pieces.borrow_mut().clear(),
        }
    }

    /// Empty if they were not kept.
    pub async fn of_piece(&self, id: PieceId) -> Result<Vec<u8>> {
        let slice = self.pieces.borrow().get(&id).cloned();
        gather(slice.into_iter().collect()).await
    }
}
