//! Values that were computed for points, kept until the input is read again.

use std::ops::Range;

use futures::lock::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{Host, Result};
use swathe_points::tile::{Column, JOIN_BLOCK_BITS, JoinRecords};
use swathe_spill::scratch::Journal;

/// Tells a piece from all others of a run, in any pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PieceId {
    pub source: usize,
    pub key: u64,
}

pub struct JoinedValues<'a, H: Host> {
    columns: Vec<Column>,
    /// The numbers of each piece's rows.
    pieces: FxHashMap<PieceId, Range<u64>>,
    journal: Mutex<Journal<'a, H>>,
}

/// The values of one piece's points.
#[derive(Clone, Serialize, Deserialize)]
pub struct PieceValues {
    pub columns: Vec<Column>,
    /// The numbers of its rows.
    pub numbers: Range<u64>,
    /// They include some of other pieces.
    #[serde(with = "serde_bytes")]
    pub records: Vec<u8>,
}

impl<'a, H: Host> JoinedValues<'a, H> {
    pub(crate) fn new(
        host: &'a H,
        allowance: u64,
        columns: Vec<Column>,
        pieces: FxHashMap<PieceId, Range<u64>>,
    ) -> Self {
        Self { columns, pieces, journal: Mutex::new(Journal::in_memory_first(host, allowance)) }
    }

    pub(crate) async fn add(&mut self, JoinRecords { stretches, bytes }: JoinRecords) -> Result<()> {
        let (journal, mut rest) = (self.journal.get_mut(), &bytes[..]);
        for (block, length) in stretches {
            let (records, after) = rest.split_at(length as usize);
            journal.buckets.push([block as i64, 0], records);
            rest = after;
        }
        journal.settle().await
    }

    /// The bytes that it holds in memory.
    pub fn memory(&self) -> u64 {
        self.journal.try_lock().map_or(0, |journal| journal.buckets.bytes())
    }

    /// `None` if no point of the piece reached the sort.
    pub async fn of_piece(&self, piece: PieceId) -> Result<Option<PieceValues>> {
        let Some(numbers) = self.pieces.get(&piece).cloned() else { return Ok(None) };
        let (mut journal, mut records) = (self.journal.lock().await, Vec::new());
        for block in numbers.start >> JOIN_BLOCK_BITS..numbers.end.div_ceil(1 << JOIN_BLOCK_BITS) {
            journal.replay([block as i64, 0], &mut |some| records.extend_from_slice(some)).await?;
        }
        Ok(Some(PieceValues { columns: self.columns.clone(), numbers, records }))
    }
}
