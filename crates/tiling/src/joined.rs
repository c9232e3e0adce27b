//! Values that were computed for points, kept until the input is read again.

use std::ops::Range;

use futures::lock::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Host, Result};
use swathe_points::tile::{Column, JOIN_BLOCK_BITS, JoinRecords};
use swathe_spill::scratch::Journal;

/// The memory that notes one stretch, in a list that may be twice as long as it needs.
const STRETCH_BYTES: usize = 2 * size_of::<(usize, Range<usize>)>();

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
    /// The first tiles' records, as workers gave them.
    buffers: Vec<Vec<u8>>,
    /// For each block, its stretches in `buffers`.
    stretches: FxHashMap<u64, Vec<(usize, Range<usize>)>>,
    /// The bytes that those two take, and may take.
    held: u64,
    most_held: u64,
    /// The records of the other tiles.
    journal: Mutex<Journal<'a, H>>,
}

/// The values of one piece's points.
#[derive(Clone, Serialize, Deserialize)]
pub struct PieceValues {
    pub columns: Vec<Column>,
    pub rows: u64,
    /// The records of each block of rows.
    pub blocks: Vec<ByteBuf>,
}

impl<'a, H: Host> JoinedValues<'a, H> {
    pub(crate) fn new(
        host: &'a H,
        allowance: u64,
        columns: Vec<Column>,
        pieces: FxHashMap<PieceId, Range<u64>>,
    ) -> Self {
        let (buffers, stretches, held) = Default::default();
        let journal = Mutex::new(Journal::in_memory_first(host, allowance / 4));
        Self { columns, pieces, buffers, stretches, held, most_held: allowance / 4 * 3, journal }
    }

    pub(crate) async fn add(&mut self, JoinRecords { stretches, bytes }: JoinRecords) -> Result<()> {
        let held = self.held + (bytes.capacity() + stretches.len() * STRETCH_BYTES) as u64;
        let (journal, mut end) = (self.journal.get_mut(), 0);
        for (block, length) in stretches {
            let range = end..end + length as usize;
            end = range.end;
            match held <= self.most_held {
                true => self.stretches.entry(block).or_default().push((self.buffers.len(), range)),
                false => journal.buckets.push([block as i64, 0], &bytes[range]),
            }
        }
        if held <= self.most_held {
            self.held = held;
            self.buffers.push(bytes);
        }
        journal.settle().await
    }

    /// The bytes that it holds in memory.
    pub fn memory(&self) -> u64 {
        self.held + self.journal.try_lock().map_or(0, |journal| journal.buckets.bytes())
    }

    /// `None` if no point of the piece reached the sort.
    pub async fn of_piece(&self, piece: PieceId) -> Result<Option<PieceValues>> {
        let Some(numbers) = self.pieces.get(&piece) else { return Ok(None) };
        let (mut journal, mut blocks) = (self.journal.lock().await, Vec::new());
        for block in numbers.start >> JOIN_BLOCK_BITS..numbers.end.div_ceil(1 << JOIN_BLOCK_BITS) {
            let held = self.stretches.get(&block).into_iter().flatten();
            let mut records = held
                .map(|(buffer, range)| &self.buffers[*buffer][range.clone()])
                .collect::<Vec<_>>()
                .concat();
            journal.replay([block as i64, 0], &mut |some| records.extend_from_slice(some)).await?;
            blocks.push(records.into());
        }
        Ok(Some(PieceValues { columns: self.columns.clone(), rows: numbers.end - numbers.start, blocks }))
    }
}
