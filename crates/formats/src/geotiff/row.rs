//! Decodes one stored row of a block into little-endian numbers of the raster's type.

use swathe_core::NumberType;

use super::image::{BlockEncoding, Predictor};
use crate::predictor;

/// Decodes rows, reusing its buffers from one to the next.
#[derive(Default)]
pub struct RowDecoder {
    planes: Vec<u8>,
    words: Vec<u8>,
    widened: Vec<u8>,
}

impl RowDecoder {
    pub fn decode<'a>(&'a mut self, encoding: &BlockEncoding, stored: &'a [u8], columns: usize) -> &'a [u8] {
        let Self { planes, words, widened } = self;
        let &BlockEncoding { predictor, is_big_endian, bits, number, interleaved, .. } = encoding;
        let is_half = (number, bits) == (NumberType::F32, 16);
        if bits != 8 * number.size() && !is_half {
            widened.resize(columns * interleaved * number.size(), 0);
            widen(stored, bits, widened, number.size());
            return widened;
        }
        let mut row = stored;
        if predictor != Predictor::None || is_big_endian {
            words.resize(stored.len(), 0);
            match bits {
                8 => restore::<1>(encoding, stored, planes, words),
                16 => restore::<2>(encoding, stored, planes, words),
                32 => restore::<4>(encoding, stored, planes, words),
                _ => restore::<8>(encoding, stored, planes, words),
            }
            row = words;
        }
        if is_half {
            let single = |half: &[u8; 2]| half::f16::from_le_bytes(*half).to_f32().to_le_bytes();
            widened.clear();
            widened.extend(row.as_chunks().0.iter().flat_map(single));
            row = widened;
        }
        row
    }
}

/// Undoes the byte order and the predictor, for words of `N` bytes.
fn restore<const N: usize>(encoding: &BlockEncoding, stored: &[u8], planes: &mut Vec<u8>, words: &mut [u8]) {
    if encoding.predictor == Predictor::BytePlanes {
        return predictor::restore::<N>(stored, encoding.interleaved, planes, words.as_chunks_mut().0);
    }
    words.copy_from_slice(stored);
    let words = words.as_chunks_mut::<N>().0;
    if encoding.is_big_endian {
        words.iter_mut().for_each(|word| *word = little(value(word).swap_bytes() >> (64 - 8 * N)));
    }
    if encoding.predictor == Predictor::Words {
        accumulate(words, encoding.interleaved);
    }
}

/// Adds to each word the one `stride` before it, as wrapping integers even if they are floats.
fn accumulate<const N: usize>(words: &mut [[u8; N]], stride: usize) {
    // A sum that stays in a register is several times faster than one that is read back.
    let add = |sum: u64, word: &mut [u8; N]| {
        let sum = sum.wrapping_add(value(word));
        *word = little(sum);
        sum
    };
    if stride == 1 {
        let (groups, rest) = words.as_chunks_mut::<8>();
        let sum = groups.iter_mut().fold(0, |sum, group| group.iter_mut().fold(sum, add));
        rest.iter_mut().fold(sum, add);
    } else {
        for sample in 0..stride {
            words.chunks_exact_mut(stride).fold(0, |sum, cell| add(sum, &mut cell[sample]));
        }
    }
}

#[inline(always)]
fn value<const N: usize>(word: &[u8; N]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(word);
    u64::from_le_bytes(bytes)
}

#[inline(always)]
fn little<const N: usize>(value: u64) -> [u8; N] {
    let mut word = [0; N];
    word.copy_from_slice(&value.to_le_bytes()[..N]);
    word
}

/// Widens samples whose size is not a whole type's. They run on from byte to byte, most significant bit first.
fn widen(packed: &[u8], bits: usize, words: &mut [u8], size: usize) {
    if bits == 1 {
        for (cells, byte) in words.chunks_mut(8).zip(packed) {
            cells.iter_mut().zip((0..8).rev()).for_each(|(cell, bit)| *cell = byte >> bit & 1);
        }
        return;
    }
    let (mut bytes, mut pending, mut count) = (packed.iter(), 0_u64, 0);
    for word in words.chunks_exact_mut(size) {
        while count < bits {
            pending = pending << 8 | u64::from(bytes.next().copied().unwrap_or_default());
            count += 8;
        }
        count -= bits;
        word.copy_from_slice(&(pending >> count & ((1 << bits) - 1)).to_le_bytes()[..size]);
    }
}
