//! From a file's bytes to text: gzip, then UTF-16.

use swathe_core::{File, Result};

use crate::{
    inflate::{Compression, GZIP_SIGNATURE, Inflater},
    unicode::Utf16,
};

/// The compression and encoding of a text file.
#[derive(Clone, Copy)]
pub struct Packing {
    pub is_gzip: bool,
    utf16: Option<Utf16>,
}

/// The start of a file, as text.
pub struct Head {
    pub packing: Packing,
    pub text: Vec<u8>,
    /// Whether the text is the whole file.
    pub is_whole: bool,
    /// How many of the file's bytes the text came from.
    pub stored_bytes: u64,
}

/// Unpacks a file's bytes, which it is fed in order.
pub struct Unpacker {
    inflater: Inflater,
    utf16: Option<Utf16>,
    /// The first bytes of a UTF-16 character whose other bytes are still to come.
    unfinished: Vec<u8>,
}

impl Packing {
    /// Whether the text is the file's own bytes.
    pub fn is_plain(self) -> bool {
        !self.is_gzip && self.utf16.is_none()
    }
}

impl Head {
    /// Reads about `length` bytes of text.
    pub async fn read(file: &dyn File, length: usize, recover: bool) -> Result<Self> {
        let stored = file.read(0..file.size().min(length as u64)).await?;
        let mut packing = Packing { is_gzip: stored.starts_with(GZIP_SIGNATURE), utf16: None };
        let (mut unpacker, mut bytes, mut stored_bytes) = (Unpacker::new(packing), Vec::new(), stored.len());
        unpacker.feed(stored);
        let mut outcome = unpacker.unpack(&mut bytes, length);
        stored_bytes -= unpacker.inflater.unused();
        let is_whole = stored_bytes as u64 == file.size() && bytes.len() < length;
        if is_whole {
            outcome = outcome.and_then(|_| unpacker.finish().map(|()| true));
        }
        let is_whole = is_whole && outcome.is_ok();
        if !recover {
            outcome?;
        }
        packing.utf16 = Utf16::from_mark(&bytes);
        let text = match packing.utf16 {
            Some(utf16) => utf16.decode_all(&bytes).into_bytes(),
            None => bytes,
        };
        Ok(Self { packing, text, is_whole, stored_bytes: stored_bytes as u64 })
    }
}

impl Unpacker {
    pub fn new(packing: Packing) -> Self {
        let compression = if packing.is_gzip { Compression::Gzip } else { Compression::None };
        Self { inflater: Inflater::new(compression), utf16: packing.utf16, unfinished: Vec::new() }
    }

    /// Supplies the next bytes. Call this only after [`unpack`](Self::unpack) has asked for more.
    pub fn feed(&mut self, input: Vec<u8>) {
        self.inflater.feed(input);
    }

    /// Appends to `text`, inflating at most `most` bytes, and keeps them even on failure. Returns whether more input is
    /// needed.
    pub fn unpack(&mut self, text: &mut Vec<u8>, most: usize) -> Result<bool> {
        let start = text.len();
        let outcome = self.inflater.inflate(text, most);
        if let Some(utf16) = self.utf16 {
            self.unfinished.extend(text.drain(start..));
            let (decoded, unfinished) = utf16.decode(&self.unfinished);
            self.unfinished = unfinished.to_vec();
            text.extend_from_slice(decoded.as_bytes());
        }
        outcome
    }

    /// Checks that the file may end here.
    pub fn finish(&self) -> Result<()> {
        self.inflater.finish()
    }
}
