//! Inflating a stream of any length, a block at a time.

use ruzstd::decoding::FrameDecoder;
use swathe_core::{Result, fail};
use zlib_rs::{Inflate, InflateFlush, Status};

/// What a gzip file starts with.
pub const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
const WINDOW_BITS: u8 = 15;

/// How a stream is compressed.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Compression {
    /// Not compressed.
    None,
    /// Raw DEFLATE with no wrapper, as in a zip.
    Deflate,
    /// Gzip with any number of members, whose checksums are verified.
    Gzip,
}

/// Inflates a stream whose bytes it is fed in order.
pub struct Inflater {
    compression: Compression,
    input: Vec<u8>,
    used: usize,
    /// None between the members of a gzip file.
    member: Option<Inflate>,
}

impl Inflater {
    /// An inflater at the start of a stream.
    pub fn new(compression: Compression) -> Self {
        Self { compression, input: Vec::new(), used: 0, member: None }
    }

    /// Supplies the next bytes. Call this only after [`inflate`](Self::inflate) has asked for more.
    pub fn feed(&mut self, input: Vec<u8>) {
        (self.input, self.used) = (input, 0);
    }

    /// How many of the bytes last fed have not been consumed.
    pub fn unused(&self) -> usize {
        self.input.len() - self.used
    }

    /// Appends at most `most` inflated bytes to `output`, keeping them even on failure. Returns whether more input is
    /// needed.
    pub fn inflate(&mut self, output: &mut Vec<u8>, most: usize) -> Result<bool> {
        if self.compression == Compression::None {
            output.extend_from_slice(&std::mem::take(&mut self.input));
            return Ok(true);
        }
        let (is_gzip, name, mut filled) = (self.compression == Compression::Gzip, self.name(), output.len());
        output.resize(filled + most, 0);
        loop {
            if self.member.is_none() {
                if is_gzip {
                    // Some tools pad the last member with zeros, as for tape.
                    self.used += self.input[self.used..].iter().take_while(|&&byte| byte == 0).count();
                }
                if self.used == self.input.len() {
                    output.truncate(filled);
                    return Ok(true);
                }
            }
            // Adding 16 to the window bits asks zlib for a gzip wrapper and its checksum.
            let bits = WINDOW_BITS + if is_gzip { 16 } else { 0 };
            let member = self.member.get_or_insert_with(|| Inflate::new(is_gzip, bits));
            let before = [member.total_in(), member.total_out()];
            let status =
                member.decompress(&self.input[self.used..], &mut output[filled..], InflateFlush::NoFlush);
            self.used += (member.total_in() - before[0]) as usize;
            filled += (member.total_out() - before[1]) as usize;
            let is_full = filled == output.len();
            if status == Ok(Status::StreamEnd) {
                self.member = None;
                continue;
            }
            output.truncate(filled);
            if let Err(error) = status {
                let cause = member.error_message().unwrap_or(error.as_str());
                fail!(Damaged, "the {name} data is damaged ({cause})");
            }
            return Ok(!is_full);
        }
    }

    /// Checks that the stream may end here.
    pub fn finish(&self) -> Result<()> {
        if self.member.is_some() {
            fail!(Damaged, "the {} data is cut short", self.name());
        }
        Ok(())
    }

    fn name(&self) -> &'static str {
        if self.compression == Compression::Gzip { "gzip" } else { "compressed" }
    }
}

/// Inflates a whole zlib stream, about twice as fast as [`Inflate`] does, and returns its length. `None` if the stream
/// is damaged or does not fit in `output`.
pub(crate) fn inflate_whole(input: &[u8], output: &mut [u8]) -> Option<usize> {
    let progress =
        sirocco::inflate::Decoder::new(sirocco::Format::Zlib).decompress(input, output, true).ok()?;
    progress.done.then_some(progress.output.len())
}

/// Checks a Zstandard frame that has been read to its end against its checksum, if it has one.
pub(crate) fn check_zstd(frame: &FrameDecoder) -> Result<()> {
    if frame.get_checksum_from_data().is_some_and(|stated| Some(stated) != frame.get_calculated_checksum()) {
        fail!(Damaged, "its Zstandard checksum is wrong");
    }
    Ok(())
}
