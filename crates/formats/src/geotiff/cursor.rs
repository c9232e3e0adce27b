//! Unpacking a block that is too large to hold, in order, as its bytes arrive.

use std::ops::Range;

use swathe_core::{File, Result, fail};

use super::codec::{Decompressor, STEP_BYTES};

const READ_BYTES: u64 = 1 << 20;

pub struct BlockCursor {
    decompressor: Decompressor,
    unread: Range<u64>,
    input: Vec<u8>,
    consumed: usize,
    /// How many bytes have been unpacked so far.
    pub position: u64,
}

impl BlockCursor {
    pub fn new(decompressor: Decompressor, stored: Range<u64>) -> Self {
        Self { decompressor, unread: stored, input: Vec::new(), consumed: 0, position: 0 }
    }

    /// Returns the unpacked bytes of `range`, which must not be empty or start before `position`.
    pub async fn take(&mut self, file: &dyn File, range: Range<u64>) -> Result<Vec<u8>> {
        let mut output = vec![0; (range.end - range.start) as usize];
        while self.position < range.start {
            let passed = (range.start - self.position).min(output.len() as u64) as usize;
            self.fill(file, &mut output[..passed]).await?;
        }
        self.fill(file, &mut output).await?;
        Ok(output)
    }

    /// Reads on to the block's checksum, if the codec has one.
    pub async fn finish(&mut self, file: &dyn File) -> Result<()> {
        let mut rest = vec![0; STEP_BYTES];
        while self.decompressor.awaits_checksum() {
            self.step(file, &mut rest).await?;
        }
        Ok(())
    }

    async fn fill(&mut self, file: &dyn File, output: &mut [u8]) -> Result<()> {
        let mut written = 0;
        while written < output.len() {
            written += self.step(file, &mut output[written..]).await?;
        }
        Ok(())
    }

    async fn step(&mut self, file: &dyn File, output: &mut [u8]) -> Result<usize> {
        if self.input.len() - self.consumed < STEP_BYTES && !self.unread.is_empty() {
            let end = self.unread.end.min(self.unread.start.saturating_add(READ_BYTES));
            self.input.drain(..std::mem::take(&mut self.consumed));
            self.input.extend(file.read(self.unread.start..end).await?);
            self.unread.start = end;
        }
        let mut input = &self.input[self.consumed..];
        let Some(written) = self.decompressor.step(&mut input, output)? else {
            fail!(Damaged, "it ends before its last row");
        };
        self.consumed = self.input.len() - input.len();
        self.position += written as u64;
        Ok(written)
    }
}
