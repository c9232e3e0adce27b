//! Pointwise data that cannot be split into chunks, decoded in order as its bytes arrive.

use swathe_core::{Error, Result, fail};

use crate::compression::{ChunkBytes, Chunking, Compression};
use crate::fields::Fields;
use crate::lane::{Lane, decode_blocks};
use crate::pointwise::PointwiseDecoder;
use crate::record::block_points;

/// Decodes formats 0 to 5 from a stream of bytes, in bounded memory and without a chunk table.
///
/// The input starts at the first chunk's first byte, after any offset to the chunk table. Call
/// [`next_records`](Self::next_records) until it returns 0. Then, if [`wants_input`](Self::wants_input),
/// call [`feed`](Self::feed) or [`finish_input`](Self::finish_input) and go on; otherwise all points have been read.
pub struct Sequential {
    compression: Compression,
    lane: PointwiseDecoder,
    points_left: u64,
    left_in_chunk: u64,
    input: Vec<u8>,
    /// How much of `input` has been decoded.
    used: usize,
    input_finished: bool,
    failure: Option<Error>,
}

impl Sequential {
    /// A decoder for `points` points. With [`Chunking::Variable`] they must all be in one chunk.
    pub fn new(compression: &Compression, points: u64) -> Self {
        Self {
            compression: compression.clone(),
            lane: PointwiseDecoder::default(),
            points_left: points,
            left_in_chunk: 0,
            input: Vec::new(),
            used: 0,
            input_finished: false,
            failure: None,
        }
    }

    /// Adds the next bytes. Any that follow the last point are ignored.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.drain(..std::mem::take(&mut self.used));
        self.input.extend_from_slice(bytes);
    }

    /// Declares that no more bytes will come.
    pub fn finish_input(&mut self) {
        self.input_finished = true;
    }

    /// Whether the next point has to wait for more bytes.
    pub fn wants_input(&self) -> bool {
        self.points_left > 0 && self.failure.is_none() && !self.input_finished && self.buffered_points() == 0
    }

    /// Appends up to `max_points` LAS records and returns their number.
    ///
    /// When the input ends early, every record that it wholly determines is delivered before the error.
    pub fn next_records(&mut self, max_points: usize, out: &mut Vec<u8>) -> Result<usize> {
        let length = self.compression.format().record_length();
        let mut delivered = 0;
        while delivered < max_points && self.points_left > 0 && self.failure.is_none() && !self.wants_input()
        {
            // The last few points go one by one, to find the first that over-reads.
            let points = self.buffered_points().clamp(1, block_points(length)).min(max_points - delivered);
            let before = out.len();
            match self.advance(points, out) {
                Ok(()) => delivered += (out.len() - before) / length,
                Err(error) => {
                    out.truncate(before);
                    self.failure = Some(error);
                }
            }
        }
        match &self.failure {
            Some(error) if delivered == 0 => Err(error.clone()),
            _ => Ok(delivered),
        }
    }

    /// No symbol takes more than two bytes, and an integer's low bits no more than they would uncompressed.
    fn most_bytes_per_point(&self) -> usize {
        2 * self.compression.format().record_length() + 64
    }

    /// How many points the input holds for certain.
    fn buffered_points(&self) -> usize {
        (self.input.len() - self.used) / self.most_bytes_per_point()
    }

    /// Appends between one and `most` records.
    fn advance(&mut self, most: usize, out: &mut Vec<u8>) -> Result<()> {
        if self.compression.is_layered() {
            fail!(Unsupported, "layered LAZ (point formats 6 to 10) can only be decoded a chunk at a time");
        }
        let points = self.left_in_chunk.clamp(1, most as u64);
        let rest = &self.input[self.used..];
        let bytes = &rest[..rest.len().min(points as usize * self.most_bytes_per_point())];
        if self.left_in_chunk == 0 {
            self.left_in_chunk = match self.compression.chunking() {
                Chunking::Fixed(size) => self.points_left.min(size.into()),
                _ => self.points_left,
            };
            let chunk = ChunkBytes { bytes, points: 1 };
            out.extend_from_slice(self.lane.start(&self.compression, chunk, Fields::all())?);
            // The first record is raw, so it is whole even if the stream after it is not.
            self.failure = self.lane.check(false).err();
        } else {
            self.lane.stream.resume(bytes)?;
            let start = out.len();
            out.resize(start + points as usize * self.compression.format().record_length(), 0);
            decode_blocks([(&mut self.lane, &mut out[start..])]);
            self.lane.check(false)?;
        }
        self.used += bytes.len() - self.lane.stream.unread().unwrap_or(0);
        self.left_in_chunk -= points;
        self.points_left -= points;
        Ok(())
    }
}
