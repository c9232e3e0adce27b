//! Cutting a stream of records into blocks, and having workers compress those that are not compressed already.

use futures::{Stream, StreamExt, stream};
use swathe_core::{Host, Result, Task, ordered};
use swathe_formats::las::write::{ReadyChunk, may_vary_chunks};

use super::{
    encode::{Batch, CompressUnit},
    relay::writing_limits,
};

/// Some consecutive records.
struct Block {
    /// The bytes of the records before compression.
    length: usize,
    bytes: Vec<u8>,
    is_compressed: bool,
}

/// Gathers records into blocks of `block_bytes`.
struct Cutter {
    block_bytes: usize,
    /// Whether a block may end early, to make way for a chunk that is ready.
    may_vary: bool,
    /// The start of the next block.
    records: Vec<u8>,
}

impl Cutter {
    /// The blocks that `batch` completes.
    fn cut(&mut self, batch: Batch) -> Vec<Block> {
        let (mut blocks, mut taken) = (Vec::new(), 0);
        for ReadyChunk { records, bytes } in batch.ready {
            self.gather(&batch.bytes[taken..records.start], &mut blocks);
            taken = records.start;
            if self.may_vary || self.records.is_empty() {
                blocks.extend(self.end_block());
                blocks.push(Block { length: records.len(), bytes, is_compressed: true });
                taken = records.end;
            }
        }
        self.gather(&batch.bytes[taken..], &mut blocks);
        blocks
    }

    fn gather(&mut self, mut records: &[u8], blocks: &mut Vec<Block>) {
        while !records.is_empty() {
            let room = self.block_bytes - self.records.len();
            self.records.reserve_exact(room);
            self.records.extend_from_slice(records.split_off(..room.min(records.len())).unwrap_or_default());
            if self.records.len() == self.block_bytes {
                blocks.extend(self.end_block());
            }
        }
    }

    fn end_block(&mut self) -> Option<Block> {
        let bytes = std::mem::take(&mut self.records);
        (!bytes.is_empty()).then_some(Block { length: bytes.len(), bytes, is_compressed: false })
    }
}

/// Compresses the records of `batches` in blocks of `block_bytes`. Yields each block after the bytes that its records
/// took. Only the last block has another size, unless the format allows that and a batch brings a chunk that is ready.
pub fn compressed<H: Host>(
    host: &H,
    unit: CompressUnit,
    block_bytes: usize,
    batches: impl Stream<Item = Batch> + Unpin,
) -> impl Stream<Item = Result<(usize, Vec<u8>)>> + Unpin {
    let may_vary = matches!(unit, CompressUnit::Laz(format) if may_vary_chunks(format));
    let mut cutter = Cutter { block_bytes, may_vary, records: Vec::new() };
    let blocks = batches.map(Some).chain(stream::iter([None])).flat_map(move |batch| {
        stream::iter(match batch {
            Some(batch) => cutter.cut(batch),
            None => Vec::from_iter(cutter.end_block()),
        })
    });
    let task = move |Block { length, bytes, is_compressed }| {
        let unit = unit.clone();
        Task {
            bytes: 2 * bytes.len() as u64,
            future: async move {
                Ok((length, if is_compressed { bytes } else { host.run(unit, bytes).await?.0.into_vec() }))
            },
        }
    };
    ordered(blocks.map(task), writing_limits(host))
}
