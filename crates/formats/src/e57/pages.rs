//! An E57 file is cut into pages, each of which ends in a checksum. This reads their contents as one run of bytes.

use futures::{StreamExt, TryStreamExt, stream::LocalBoxStream};
use swathe_core::{File, Result, fail};

const PAGE_BYTES: u64 = 1024;
const CONTENT_BYTES: u64 = PAGE_BYTES - 4;

pub struct Pages<'a> {
    blocks: LocalBoxStream<'a, Result<Vec<u8>>>,
    /// The place in the file of the next page.
    next_page: u64,
    contents: Vec<u8>,
    /// How much of `contents` has been passed.
    passed: usize,
}

impl<'a> Pages<'a> {
    /// For `length` bytes of contents, from `start` in the file.
    pub fn new(file: &'a dyn File, start: u64, length: u64) -> Self {
        let (first, passed) = (start - start % PAGE_BYTES, start % PAGE_BYTES);
        let pages = passed.saturating_add(length).div_ceil(CONTENT_BYTES);
        let end = first.saturating_add(pages.saturating_mul(PAGE_BYTES)).min(file.size());
        Self {
            blocks: file.blocks(first..end).boxed_local(),
            next_page: first,
            contents: Vec::new(),
            passed: passed as usize,
        }
    }

    /// The next `length` bytes.
    pub async fn take(&mut self, length: usize) -> Result<Vec<u8>> {
        while self.contents.len() < self.passed + length {
            let Some(block) = self.blocks.try_next().await? else {
                fail!(Damaged, "cut short: a section passes its end")
            };
            let done = self.passed.min(self.contents.len());
            self.contents.drain(..done);
            self.passed -= done;
            for page in block.chunks(PAGE_BYTES as usize) {
                match page.split_last_chunk() {
                    Some((own, sum)) if crc32c::crc32c(own) == u32::from_be_bytes(*sum) => {
                        self.contents.extend(own)
                    }
                    _ => fail!(Damaged, "the page at byte {} fails its checksum", self.next_page),
                }
                self.next_page += PAGE_BYTES;
            }
        }
        self.passed += length;
        Ok(self.contents[self.passed - length..self.passed].to_vec())
    }
}

/// A little-endian integer of up to eight bytes.
pub fn integer(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
