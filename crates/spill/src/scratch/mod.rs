//! Keeping in a temporary file what does not fit in memory.

mod journal;

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use swathe_core::{Error, Host, Output, Result};

pub use self::journal::{Buckets, Journal};

/// Short appends are gathered into writes of about this size.
const WRITE_BYTES: usize = 1 << 20;

/// Bytes that are appended, and read back in any order. The file is made only when it is needed.
pub struct ScratchFile<H: Host> {
    file: Option<H::Output>,
    written: u64,
    unwritten: Vec<u8>,
}

/// A [`ScratchFile`], with the host that makes its file.
pub struct Scratch<'a, H: Host> {
    host: &'a H,
    file: ScratchFile<H>,
}

/// Holds values in memory up to an allowance, and the rest in a temporary file.
pub struct BlockStore<'a, H: Host> {
    scratch: Scratch<'a, H>,
    allowance: u64,
}

/// A handle to values in a [`BlockStore`]: the values themselves, or their range in its file.
pub enum StoredBlock<T> {
    Here(Vec<T>),
    Away(Range<u64>),
}

impl<'a, H: Host> Scratch<'a, H> {
    pub fn new(host: &'a H) -> Self {
        Self { host, file: ScratchFile::default() }
    }

    /// Appends `bytes` and returns their range in the file.
    pub async fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        self.file.append_on(self.host, bytes).await
    }
}

impl<H: Host> Deref for Scratch<'_, H> {
    type Target = ScratchFile<H>;

    fn deref(&self) -> &ScratchFile<H> {
        &self.file
    }
}

impl<H: Host> DerefMut for Scratch<'_, H> {
    fn deref_mut(&mut self) -> &mut ScratchFile<H> {
        &mut self.file
    }
}

impl<H: Host> Default for ScratchFile<H> {
    fn default() -> Self {
        Self { file: None, written: 0, unwritten: Vec::new() }
    }
}

impl<H: Host> ScratchFile<H> {
    /// The bytes appended so far.
    pub fn length(&self) -> u64 {
        self.written + self.unwritten.len() as u64
    }

    /// Appends `bytes` and returns their range. `host` creates the file when it is first needed.
    pub async fn append_on(&mut self, host: &H, bytes: &[u8]) -> Result<Range<u64>> {
        let start = self.length();
        let is_direct = self.unwritten.is_empty() && bytes.len() >= WRITE_BYTES;
        if !is_direct {
            self.unwritten.extend_from_slice(bytes);
        }
        let block = if is_direct { bytes } else { &self.unwritten };
        if block.len() >= WRITE_BYTES {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(host.scratch().await.map_err(blame)?),
            };
            file.write(self.written, block).await.map_err(blame)?;
            self.written += block.len() as u64;
            self.unwritten.clear();
        }
        Ok(start..self.length())
    }

    /// Reads back any bytes that were appended.
    pub async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let (in_file, in_memory) = self.locate(range);
        let mut bytes = match self.file.as_mut().filter(|_| !in_file.is_empty()) {
            Some(file) => file.read(in_file).await.map_err(blame)?,
            None => Vec::new(),
        };
        bytes.extend_from_slice(&self.unwritten[in_memory]);
        Ok(bytes)
    }

    /// Replaces bytes that were appended.
    pub async fn overwrite(&mut self, start: u64, bytes: &[u8]) -> Result<()> {
        let (in_file, in_memory) = self.locate(start..start + bytes.len() as u64);
        let (for_file, for_memory) = bytes.split_at(bytes.len() - in_memory.len());
        self.unwritten[in_memory].copy_from_slice(for_memory);
        match self.file.as_mut().filter(|_| !in_file.is_empty()) {
            Some(file) => file.write(start, for_file).await.map_err(blame),
            None => Ok(()),
        }
    }

    /// The part of `range` that is in the file, and where the rest is in `unwritten`.
    fn locate(&self, range: Range<u64>) -> (Range<u64>, Range<usize>) {
        let [start, end] = [range.start, range.end].map(|at| at.saturating_sub(self.written) as usize);
        (range.start..range.end.min(self.written), start..end)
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

    /// Appends a copy of the stored bytes to `bytes`.
    pub async fn copy_to(&mut self, stored: &StoredBlock<u8>, bytes: &mut Vec<u8>) -> Result<()> {
        match stored {
            StoredBlock::Here(own) => bytes.extend_from_slice(own),
            StoredBlock::Away(range) => bytes.extend(self.scratch.read(range.clone()).await?),
        }
        Ok(())
    }

    /// Gives back the allowance that `stored` took.
    pub fn discard<T>(&mut self, stored: StoredBlock<T>) {
        if let StoredBlock::Here(values) = stored {
            self.allowance += size_of_val(&values[..]) as u64;
        }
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

/// Names the temporary folder, or a full disk would be blamed on the input that was being read.
fn blame(error: Error) -> Error {
    error.in_file("the temporary folder")
}
