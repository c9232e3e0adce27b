//! Passing batches from the driver's loop to a writer.

use std::ops::Range;

use futures::{SinkExt, channel::mpsc};
use swathe_core::{ErrorCode, Host, Limits, Result};
use swathe_engine::{driver::unit_limits, sink::Fold, tally::Tally};
use swathe_spill::scratch::Scratch;

use super::encode::{Batch, Encode};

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
    /// The held batches without their bytes, each with the ranges of those in `spool`.
    held: Vec<(Batch, Vec<Range<u64>>)>,
}

impl<'a, H: Host> Relay<'a, H> {
    /// A relay and the stream that it feeds, which ends when the relay is dropped.
    pub fn new(host: &'a H) -> (Self, Batches) {
        let (writer, batches) = mpsc::channel(1);
        (Self { host, writer: Some(writer), spool: Scratch::new(host), held: Vec::new() }, batches)
    }

    async fn pass(&mut self, mut batch: Batch) -> Result<()> {
        if let Some(writer) = &mut self.writer {
            return writer.send(batch).await.map_err(|_| ErrorCode::Internal.error("the writer ended early"));
        }
        let mut places = Vec::new();
        for bytes in batch.buffers() {
            places.push(self.spool.append(&std::mem::take(bytes)).await?);
        }
        self.held.push((batch, places));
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
        for (mut batch, places) in scratch.held {
            for (bytes, place) in batch.buffers().zip(places) {
                *bytes = scratch.spool.read(place).await?;
            }
            self.pass(batch).await?;
        }
        Ok(())
    }
}

/// The limits on units that take and return records.
pub fn writing_limits(host: &impl Host) -> Limits {
    unit_limits(host).within(WINDOW_BYTES)
}
