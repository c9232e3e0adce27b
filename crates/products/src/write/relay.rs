//! Passing batches from the driver's loop to a writer, and on to the workers that compress them.

use std::ops::Range;

use futures::{SinkExt, Stream, StreamExt, TryFutureExt, channel::mpsc, stream};
use swathe_core::{ErrorCode, Host, Limits, Result, Task, ordered};
use swathe_engine::{driver::unit_limits, sink::Fold, tally::Tally};
use swathe_spill::scratch::Scratch;

use super::encode::{Batch, CompressUnit, Encode};

/// The cap on memory in flight. A piece's result is all of its points here, where for a grid it is
/// a few sums.
const WINDOW_BYTES: u64 = 64 << 20;

/// The batches of a run, in input order.
pub type Batches = mpsc::Receiver<Batch>;

/// Passes each batch to the writer. If a source may be skipped, its batches are held on disk until
/// it has been read in full.
pub struct Relay<'a, H: Host> {
    host: &'a H,
    /// The channel to the writer. `None` in a relay that holds its batches.
    writer: Option<mpsc::Sender<Batch>>,
    spool: Scratch<'a, H>,
    /// The held batches without their bytes, each with the range of those in `spool`.
    held: Vec<(Batch, Range<u64>)>,
}

impl<'a, H: Host> Relay<'a, H> {
    /// A relay and the stream that it feeds, which ends when the relay is dropped.
    pub fn new(host: &'a H) -> (Self, Batches) {
        let (writer, batches) = mpsc::channel(1);
        (Self { host, writer: Some(writer), spool: Scratch::new(host), held: Vec::new() }, batches)
    }

    async fn pass(&mut self, batch: Batch) -> Result<()> {
        if let Some(writer) = &mut self.writer {
            return writer.send(batch).await.map_err(|_| ErrorCode::Internal.error("the writer ended early"));
        }
        let place = self.spool.append(&batch.bytes).await?;
        self.held.push((Batch { bytes: Vec::new(), ..batch }, place));
        Ok(())
    }
}

impl<H: Host> Fold for Relay<'_, H> {
    type Sink = Encode;
    const WINDOW_BYTES: u64 = WINDOW_BYTES;

    async fn add(&mut self, partial: Option<Batch>, _: &Tally) -> Result<()> {
        let Some(batch) = partial else { return Ok(()) };
        self.pass(batch).await
    }

    fn scratch(&self) -> Self {
        Self { host: self.host, writer: None, spool: Scratch::new(self.host), held: Vec::new() }
    }

    async fn absorb(&mut self, mut scratch: Self) -> Result<()> {
        for (batch, place) in scratch.held {
            self.pass(Batch { bytes: scratch.spool.read(place).await?, ..batch }).await?;
        }
        Ok(())
    }
}

/// The limits on units that take and return records.
pub fn writing_limits(host: &impl Host) -> Limits {
    unit_limits(host).within(WINDOW_BYTES)
}

/// Cuts `records` into blocks of `block_bytes`, of which only the last is shorter, and compresses each in a worker.
pub fn compressed<H: Host>(
    host: &H,
    unit: CompressUnit,
    block_bytes: usize,
    records: impl Stream<Item = Vec<u8>> + Unpin,
) -> impl Stream<Item = Result<Vec<u8>>> + Unpin {
    let blocks = stream::unfold(
        (records.fuse(), Vec::new(), 0),
        move |(mut records, mut batch, mut taken)| async move {
            let mut block = Vec::with_capacity(block_bytes);
            while block.len() < block_bytes {
                if taken == batch.len() {
                    let Some(next) = records.next().await else { break };
                    (batch, taken) = (next, 0);
                }
                let more = (block_bytes - block.len()).min(batch.len() - taken);
                block.extend_from_slice(&batch[taken..taken + more]);
                taken += more;
            }
            (!block.is_empty()).then_some((block, (records, batch, taken)))
        },
    );
    let task = move |block: Vec<u8>| Task {
        bytes: 2 * block.len() as u64,
        future: host.run(unit.clone(), block).map_ok(|(bytes, _)| bytes.into_vec()),
    };
    ordered(blocks.map(task), writing_limits(host))
}
