//! From a file's bytes to text: gzip, then UTF-16.

use encoding_rs::{Encoding, UTF_8};
use swathe_core::{File, Result, fail};
use zlib_rs::{Inflate, InflateFlush, Status};

/// Asks zlib for a gzip wrapper and its checksum.
const GZIP_WINDOW_BITS: u8 = 16 + 15;

/// What lies between a file's bytes and its text.
#[derive(Clone, Copy)]
pub struct Packing {
    pub is_gzip: bool,
    utf16: Option<&'static Encoding>,
}

/// The start of a file, as text.
pub struct Head {
    pub packing: Packing,
    pub text: Vec<u8>,
    /// Whether it is all of the file.
    pub is_whole: bool,
    /// How many of the file's bytes it came from.
    pub stored_bytes: u64,
}

/// Unpacks a file's bytes, which it is fed in order.
pub struct Unpacker {
    is_gzip: bool,
    input: Vec<u8>,
    used: usize,
    /// None between the members of a gzip file.
    member: Option<Inflate>,
    utf16: Option<encoding_rs::Decoder>,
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
        let mut packing = Packing { is_gzip: stored.starts_with(b"\x1f\x8b"), utf16: None };
        let (mut unpacker, mut bytes, mut stored_bytes) = (Unpacker::new(packing), Vec::new(), stored.len());
        unpacker.feed(stored);
        let mut outcome = unpacker.unpack(&mut bytes, length);
        stored_bytes -= unpacker.input.len() - unpacker.used;
        let is_whole = stored_bytes as u64 == file.size() && bytes.len() < length;
        if is_whole {
            outcome = outcome.and_then(|_| unpacker.finish().map(|()| true));
        }
        let is_whole = is_whole && outcome.is_ok();
        if !recover {
            outcome?;
        }
        packing.utf16 = Encoding::for_bom(&bytes).map(|found| found.0).filter(|&found| found != UTF_8);
        let text = match packing.utf16 {
            Some(utf16) => utf16.decode_without_bom_handling(&bytes).0.as_bytes().to_vec(),
            None => bytes,
        };
        Ok(Self { packing, text, is_whole, stored_bytes: stored_bytes as u64 })
    }
}

impl Unpacker {
    pub fn new(packing: Packing) -> Self {
        let utf16 = packing.utf16.map(Encoding::new_decoder_without_bom_handling);
        Self { is_gzip: packing.is_gzip, input: Vec::new(), used: 0, member: None, utf16 }
    }

    /// Gives it the next bytes, once it has asked for them.
    pub fn feed(&mut self, input: Vec<u8>) {
        (self.input, self.used) = (input, 0);
    }

    /// Adds to `text`, even if it then fails, inflating at most `most` bytes. Returns whether it needs feeding.
    pub fn unpack(&mut self, text: &mut Vec<u8>, most: usize) -> Result<bool> {
        let start = text.len();
        let outcome = if self.is_gzip {
            self.inflate(text, most)
        } else {
            text.extend_from_slice(&std::mem::take(&mut self.input));
            Ok(true)
        };
        if let Some(decoder) = &mut self.utf16 {
            let bytes = text.split_off(start);
            let mut decoded = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
            let _ = decoder.decode_to_string(&bytes, &mut decoded, false);
            text.extend_from_slice(decoded.as_bytes());
        }
        outcome
    }

    /// Checks that the file may end here.
    pub fn finish(&self) -> Result<()> {
        if self.member.is_some() {
            fail!(Damaged, "the gzip data is cut short");
        }
        Ok(())
    }

    fn inflate(&mut self, text: &mut Vec<u8>, most: usize) -> Result<bool> {
        let mut filled = text.len();
        text.resize(filled + most, 0);
        loop {
            if self.member.is_none() {
                // Tape-minded tools pad the last member with zeros.
                self.used += self.input[self.used..].iter().take_while(|&&byte| byte == 0).count();
                if self.used == self.input.len() {
                    text.truncate(filled);
                    return Ok(true);
                }
            }
            let member = self.member.get_or_insert_with(|| Inflate::new(true, GZIP_WINDOW_BITS));
            let before = [member.total_in(), member.total_out()];
            let status =
                member.decompress(&self.input[self.used..], &mut text[filled..], InflateFlush::NoFlush);
            self.used += (member.total_in() - before[0]) as usize;
            filled += (member.total_out() - before[1]) as usize;
            let is_full = filled == text.len();
            if status == Ok(Status::StreamEnd) {
                self.member = None;
                continue;
            }
            text.truncate(filled);
            if let Err(error) = status {
                fail!(
                    Damaged,
                    "the gzip data is damaged ({})",
                    member.error_message().unwrap_or(error.as_str())
                );
            }
            return Ok(!is_full);
        }
    }
}
