//! Making a chunk from the one that its points were read from, without encoding what did not change.

use crate::compression::{Chunking, Compression};
use crate::compressor::LAYERED;
use crate::fields::Fields;
use crate::record::{block_points, bytes_at, differing_bits};

/// Where a layered record has its class.
const CLASS_AT: usize = 16;

impl Compression {
    /// A chunk of the records `new` that can stand beside a [`Compressor`](crate::Compressor)'s, or `None` if all of
    /// it must be encoded.
    ///
    /// `old` must be what [`decode_records`](Self::decode_records) made of `chunk`, which also shows that it is whole.
    pub fn revise(&self, chunk: &[u8], old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
        if old.len() != new.len() || self.chunking() == Chunking::Unchunked || !self.has_written_versions() {
            return None;
        }
        let changed = if std::ptr::eq(old, new) { Fields::empty() } else { self.changed_layers(old, new)? };
        if self.is_layered() {
            return LAYERED.with_borrow_mut(|encoder| encoder.revise(self, chunk, new, changed));
        }
        let length = self.format().record_length();
        Some([new.get(..length)?, chunk.get(length..)?].concat())
    }

    /// Which of the layers of z and of classes must be encoded again, or `None` if any other stream must be.
    fn changed_layers(&self, old: &[u8], new: &[u8]) -> Option<Fields> {
        let length = self.format().record_length();
        let block = block_points(length) * length;
        let mut bits = differing_bits(length, old.chunks(block).zip(new.chunks(block)));
        // Only the first record holds whole coordinates, so another offset changes nothing else.
        // Pointwise z is the exception, because its predictions start from zero.
        for at in [0, 4].into_iter().chain(self.is_layered().then_some(8)) {
            if bits[at..at + 4] != [0; 4] && is_shifted(old, new, length, at) {
                bits[at..at + 4].fill(0);
            }
        }
        let mut changed = Fields::empty();
        if self.is_layered() {
            // No other layer takes a context from these two.
            for (field, bytes) in [(Fields::Z, 8..12), (Fields::CLASSIFICATION, CLASS_AT..CLASS_AT + 1)] {
                changed.set(field, bits[bytes.clone()].iter().any(|&byte| byte != 0));
                bits[bytes].fill(0);
            }
        }
        bits.iter().all(|&byte| byte == 0).then_some(changed)
    }
}

/// Whether the coordinate at offset `at` has moved by the same amount in every record.
fn is_shifted(old: &[u8], new: &[u8], length: usize, at: usize) -> bool {
    let coordinate = |record: &[u8]| i32::from_le_bytes(bytes_at(record, at));
    let shift = |(old, new)| coordinate(new).wrapping_sub(coordinate(old));
    let first = shift((old, new));
    old.chunks_exact(length).zip(new.chunks_exact(length)).all(|pair| shift(pair) == first)
}
