//! Downloads from servers that ignore `Range`, and what gzip files unpack to, kept in one temporary file for the length of a run.

use std::ops::Range;

use futures::lock::Mutex;
use swathe_core::{Error, ErrorCode, Host, Result};
use swathe_spill::scratch::ScratchFile;

const BLOCK: u64 = 1 << 20;
/// A reply or a gzip file need not state its length, and must not be able to fill the disk for ever.
const MAX_BYTES: u64 = 256 << 30;

pub struct Spool<H: Host>(Mutex<ScratchFile<H>>);

/// Where a file's blocks are. Several run at once, so they interleave.
#[derive(Default)]
pub struct Spooled {
    starts: Vec<u64>,
    pub size: u64,
}

impl<H: Host> Spool<H> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Keeps what `next` gives, until it gives nothing.
    pub async fn store<E: From<Error>>(
        &self,
        host: &H,
        mut next: impl AsyncFnMut() -> Result<Option<Vec<u8>>, E>,
    ) -> Result<Spooled, E> {
        let (mut spooled, mut pending, mut has_more) = (Spooled::default(), Vec::new(), true);
        while has_more {
            let block = next().await?;
            has_more = block.is_some();
            pending.extend(block.unwrap_or_default());
            while pending.len() as u64 >= if has_more { BLOCK } else { 1 } {
                let length = pending.len().min(BLOCK as usize);
                spooled.starts.push(self.0.lock().await.append_on(host, &pending[..length]).await?.start);
                spooled.size += length as u64;
                pending.drain(..length);
            }
            if spooled.size > MAX_BYTES {
                Err(ErrorCode::TooLarge
                    .error("it can only be read from a temporary copy, and the limit for one is 256 GiB"))?;
            }
        }
        Ok(spooled)
    }

    pub async fn read(&self, spooled: &Spooled, mut range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut file = self.0.lock().await;
        while !range.is_empty() {
            let start = spooled.starts[(range.start / BLOCK) as usize] + range.start % BLOCK;
            let length = (BLOCK - range.start % BLOCK).min(range.end - range.start);
            bytes.extend(file.read(start..start + length).await?);
            range.start += length;
        }
        Ok(bytes)
    }
}
