//! The arithmetic encoder.
//!
//! A stream is one long number: the sum, over its symbols, of where each symbol's part of the range starts.
//! The encoder adds each term to a sum for the byte position it has reached, and resolves the
//! carries later, many bytes at a time. So coding a symbol needs no branch for carries or for output.

use std::hint::{cold_path, select_unpredictable};

use super::model::{BEYOND, Last, Model, PRECISION, Part, Symbol};
use super::{MAX_FEW_BITS, out_of_line, renormalising_shift};

/// The byte positions whose carries are resolved together.
const PENDING: usize = 128;
/// The bits that a position can have. Masking with it spares a check of each index.
const POSITION_MASK: usize = 8 * (PENDING - 1);
/// A sum covers the byte at its own position and this many after it.
const OVERHANG: usize = 3;

/// A stream that is being written.
pub(crate) struct Output {
    range: u32,
    /// Eight times the index in `sums` that the next symbol adds to, which is also that sum's offset in bytes.
    position_bits: usize,
    /// Each sum is below 2^32, because the terms at one position all lie within one range.
    sums: [u64; PENDING],
    /// The total of all earlier sums, big-endian. Its last `OVERHANG` bytes overlap `sums[0]`.
    bytes: Vec<u8>,
}

impl Default for Output {
    fn default() -> Self {
        Self { range: u32::MAX, position_bits: 0, sums: [0; PENDING], bytes: vec![0; OVERHANG] }
    }
}

impl Output {
    /// The encoder, which saves its state here when dropped.
    #[inline(always)]
    pub fn encoder(&mut self) -> Encoder<'_> {
        Encoder { range: self.range, position_bits: self.position_bits & POSITION_MASK, output: self }
    }

    /// Ends the stream, padded to exactly the bytes that a decoder will read.
    pub fn finish(mut self) -> Vec<u8> {
        // Any number in the final range would decode. LASzip picks one that ends in two or three zero bytes.
        let (margin, zeros) = if self.range > 1 << 25 { (1 << 24, 3) } else { (1 << 23, 2) };
        self.sums[self.position_bits / 8] += margin;
        let length = self.bytes.len() + self.position_bits / 8 + 1;
        self.resolve_carries();
        self.bytes.truncate(length);
        self.bytes[length - zeros..].fill(0);
        self.bytes
    }

    /// Moves `sums` into `bytes`.
    #[inline(never)]
    fn resolve_carries(&mut self) {
        let mut words = [[0; 4]; PENDING / 4];
        let mut carry = 0;
        for (word, sums) in words.iter_mut().zip(self.sums.as_chunks::<4>().0).rev() {
            carry += sums.iter().fold(0, |total, &sum| (total << 8) + sum);
            *word = (carry as u32).to_be_bytes();
            carry >>= 32;
        }
        for byte in self.bytes.iter_mut().rev() {
            if carry == 0 {
                break;
            }
            carry += u64::from(*byte);
            *byte = carry as u8;
            carry >>= 8;
        }
        self.bytes.extend_from_slice(words.as_flattened());
        self.sums = [0; PENDING];
    }
}

/// A stream's encoder, as a local copy of its state that the compiler can keep in registers.
pub(crate) struct Encoder<'a> {
    range: u32,
    position_bits: usize,
    output: &'a mut Output,
}

impl Drop for Encoder<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.save();
    }
}

impl Encoder<'_> {
    #[inline(always)]
    fn save(&mut self) {
        (self.output.range, self.output.position_bits) = (self.range, self.position_bits);
    }

    /// Runs rare work in a real call, on a copy of the state. Passing `self` would keep it out of registers.
    #[inline(always)]
    pub fn out_of_line<T>(&mut self, work: impl FnOnce(&mut Encoder<'_>) -> T) -> T {
        self.save();
        let output = &mut *self.output;
        let result = out_of_line(move || work(&mut output.encoder()));
        (self.range, self.position_bits) = (self.output.range, self.output.position_bits & POSITION_MASK);
        result
    }

    /// Writes one of `symbols` symbols, of which the last is seldom used.
    #[inline(always)]
    pub fn symbol<const SLOTS: usize, T: Symbol>(
        &mut self,
        symbols: usize,
        model: &mut Model<SLOTS, T>,
        symbol: usize,
    ) {
        model.refresh(move |model| model.rebuild::<false>(symbols, Last::Rare));
        let unit = self.range >> PRECISION;
        let mut part = model.part(symbol, unit, |end| end * unit);
        if symbol + 1 == symbols {
            cold_path();
            part.length = self.range - part.low;
        }
        model.shares[symbol].count += 1;
        self.narrow(part);
    }

    /// Writes one of `symbols` symbols, of which the last is as likely as any.
    /// A model must always be used with `symbol` or always with `any_symbol`.
    #[inline(always)]
    pub fn any_symbol(&mut self, symbols: usize, model: &mut Model, symbol: u8) {
        model.refresh(move |model| model.rebuild::<false>(symbols, Last::Common));
        self.refreshed_symbol(model, PRECISION, symbol);
    }

    /// Writes a symbol under a model that the caller has refreshed with [`Last::Common`].
    #[inline(always)]
    pub(super) fn refreshed_symbol(&mut self, model: &mut Model, precision: u32, symbol: u8) {
        let (range, unit) = (self.range, self.range.wrapping_shr(precision));
        let high = |end: u32| select_unpredictable(end == u32::from(BEYOND), range, end.wrapping_mul(unit));
        let part = model.part(symbol.into(), unit, high);
        model.shares[usize::from(symbol)].count += 1;
        self.narrow(part);
    }

    /// Writes the lowest `count` of `bits` without a model, at most [`MAX_FEW_BITS`].
    #[inline(always)]
    pub(super) fn few_bits(&mut self, count: u32, bits: u32) {
        debug_assert!(count <= MAX_FEW_BITS);
        let unit = self.range >> count;
        self.narrow(Part { low: (bits & !(u32::MAX << count)) * unit, length: unit });
    }

    /// Writes the lowest `count` of `bits` without a model, more than [`MAX_FEW_BITS`] and at most 32.
    #[inline(always)]
    pub fn many_bits(&mut self, count: u32, bits: u32) {
        self.out_of_line(move |coder| {
            coder.few_bits(16, bits);
            coder.few_bits(count - 16, bits >> 16);
        });
    }

    /// Writes 64 bits without a model.
    pub fn long_word(&mut self, word: u64) {
        self.many_bits(32, word as u32);
        self.many_bits(32, (word >> 32) as u32);
    }

    /// Moves to a part of the range, and on by as many bytes as that frees.
    #[inline(always)]
    fn narrow(&mut self, part: Part) {
        self.output.sums[self.position_bits / 8] += u64::from(part.low);
        let shift = renormalising_shift(part.length);
        self.range = part.length << shift;
        self.position_bits += shift as usize;
        if self.position_bits >= 8 * PENDING {
            cold_path();
            let output = &mut *self.output;
            out_of_line(move || output.resolve_carries());
            self.position_bits &= POSITION_MASK;
        }
    }
}
