//! Keeping in a temporary file what does not fit in memory.

mod journal;

use std::ops::Range;

use bytemuck::Pod;
use swathe_core::{Error, Host, Output, Result};

pub use self::journal::{Buckets, Journal};

/// Short appends are gathered into writes of about this size.
const WRITE_BYTES: usize = 1 << 20;

/// Bytes that are appended, and read back in any order. The file is made only when it is needed.
pub struct Scratch<'a, H: Host> {
    host: &'a H,
    file: Option<H::Output>,
    written: u64,
    unwritten: Vec<u8>,
}

/// Holds values in memory up to an allowance, and the rest in a temporary file.
pub struct BlockStore<'a, H: Host> {
    scratch: Scratch<'a, H>,
    allowance: u64,
}

/// What was put on a [`BlockStore`].
pub enum StoredBlock<T> {
    Here(Vec<T>),
    Away(Range<u64>),
}

impl<'a, H: Host> Scratch<'a, H> {
    pub fn new(host: &'a H) -> Self {
        Self { host, file: None, written: 0, unwritten: Vec::new() }
    }

    /// Returns where the bytes are.
    pub async fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        let start = self.written + self.unwritten.len() as u64;
        self.unwritten.extend_from_slice(bytes);
        if self.unwritten.len() >= WRITE_BYTES {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(self.host.scratch().await.map_err(blame)?),
            };
            file.write(self.written, &self.unwritten).await.map_err(blame)?;
            self.written += self.unwritten.len() as u64;
            self.unwritten.clear();
        }
        Ok(start..start + bytes.len() as u64)
    }

    /// `range` is within what one append gave.
    pub async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        match self.file.as_mut().filter(|_| range.start < self.written) {
            Some(file) => file.read(range).await.map_err(blame),
            None => {
                let [start, end] = [range.start, range.end].map(|at| (at - self.written) as usize);
                Ok(self.unwritten[start..end].to_vec())
            }
        }
    }
}

impl<'a, H: Host> BlockStore<'a, H> {
    pub fn new(host: &'a H, allowance: u64) -> Self {
        Self { scratch: Scratch::new(host), allowance }
    }

    pub async fn put<T: Pod>(&mut self, values: Vec<T>) -> Result<StoredBlock<T>> {
        let Some(left) = self.allowance.checked_sub(size_of_val(&values[..]) as u64) else {
            return self.scratch.append(bytemuck::cast_slice(&values)).await.map(StoredBlock::Away);
        };
        self.allowance = left;
        Ok(StoredBlock::Here(values))
    }

    pub async fn take<T: Pod>(&mut self, stored: StoredBlock<T>) -> Result<Vec<T>> {
        match stored {
            StoredBlock::Here(values) => {
                self.allowance += size_of_val(&values[..]) as u64;
                Ok(values)
            }
            StoredBlock::Away(range) => Ok(bytemuck::pod_collect_to_vec(&self.scratch.read(range).await?)),
        }
    }
}

/// Otherwise a full disk would be laid to the input that was being read.
fn blame(error: Error) -> Error {
    error.in_file("the temporary folder")
}
