//! Adaptive probability models, laid out so that finding a symbol takes one table look-up.

use std::hint::cold_path;

use bytemuck::Zeroable;

/// Probabilities are fractions of 2^15, except in binary models.
pub(super) const PRECISION: u32 = 15;
const BINARY_PRECISION: u32 = 13;

/// An end for the last symbol that no position reaches, so that searches stop there.
pub(super) const BEYOND: u16 = u16::MAX;

/// The look-up table divides the range into 2^8 equal buckets, or up to 2^10 in a `WideModel`.
const BUCKET_BITS: u32 = 8;
pub(super) const WIDE_BUCKET_BITS: u32 = 10;
/// The table is filled this many entries at a time, which is one vector store.
const RUN: usize = 16;

/// A symbol as stored in the look-up table.
pub(crate) trait Symbol: Copy + Into<usize> + Zeroable {
    fn truncate(symbol: usize) -> Self;
    fn successor(self) -> Self;
}

impl Symbol for u8 {
    fn truncate(symbol: usize) -> Self {
        symbol as u8
    }

    fn successor(self) -> Self {
        self.wrapping_add(1)
    }
}

impl Symbol for u16 {
    fn truncate(symbol: usize) -> Self {
        symbol as u16
    }

    fn successor(self) -> Self {
        self.wrapping_add(1)
    }
}

/// A model of fewer than `SLOTS` symbols.
///
/// It is rebuilt when next used rather than when due. An unused model is just one that is due, so a
/// chunk pays only for the models it touches, and all zeros is a valid state.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Model<const SLOTS: usize, T = u8, const TABLE: usize = { (1 << BUCKET_BITS) + RUN }> {
    /// Uses left until the next rebuild.
    countdown: i32,
    /// Uses between the last rebuild and the next; zero in an unused model.
    period: u16,
    total: u16,
    /// Set for the models of `Coder::second_symbol`, which differ in both.
    pub(super) precision: u16,
    pub(super) bucket_shift: u16,
    /// Where each symbol's share of the range starts.
    pub(super) starts: [u16; SLOTS],
    /// How often each symbol has been seen.
    pub(super) counts: [u16; SLOTS],
    /// For each bucket, the symbol in which it starts.
    pub(super) table: [T; TABLE],
}

/// A model of 256 symbols.
pub(crate) type ByteModel = Model<257>;

/// A model of up to 256 nearly equal symbols, which need more buckets to be told apart.
pub(super) type WideModel = Model<257, u8, { (1 << WIDE_BUCKET_BITS) + RUN }>;

impl<const SLOTS: usize, T: Symbol, const TABLE: usize> Model<SLOTS, T, TABLE> {
    /// The bucket of a position in a model with a full table.
    pub(super) const FULL_TABLE_SHIFT: u32 = PRECISION - BUCKET_BITS;

    /// Forgets all that was learnt.
    pub fn reset(&mut self) {
        (self.countdown, self.period) = (0, 0);
    }

    /// Resets each of `models`.
    pub fn reset_all(models: &mut [Self]) {
        models.iter_mut().for_each(Self::reset);
    }

    /// Counts a use, and says whether a rebuild must come first.
    #[inline(always)]
    pub(super) fn is_due(&mut self) -> bool {
        self.countdown -= 1;
        self.countdown < 0
    }

    /// Turns the counts of `symbols` symbols into shares of the range.
    #[inline(always)]
    pub(super) fn rebuild(&mut self, symbols: usize, bucket_shift: u32, last_end: u16) {
        let counts = &mut self.counts[..symbols];
        let mut total = u32::from(self.total) + u32::from(self.period);
        if self.period == 0 {
            counts.fill(1);
            total = symbols as u32;
            self.period = (symbols as u16 + 6) / 2;
        } else {
            self.period = (self.period * 5 / 4).min((symbols as u16 + 6) * 8);
        }
        if total > 1 << PRECISION {
            total = 0;
            for count in &mut *counts {
                *count = count.div_ceil(2);
                total += u32::from(*count);
            }
        }
        let scale = (1 << 31) / total;
        let mut scaled_sum = 0;
        for (start, &count) in self.starts.iter_mut().zip(&*counts) {
            *start = (scaled_sum >> (31 - PRECISION)) as u16;
            scaled_sum += scale * u32::from(count);
        }
        self.publish(symbols, total, PRECISION, bucket_shift);
        self.starts[symbols] = last_end;
    }

    /// As `rebuild`, by the format's separate rules for a single bit.
    pub(super) fn rebuild_binary(&mut self, bucket_shift: u32) {
        let mut zeros = u32::from(self.counts[0]);
        let mut total = u32::from(self.total) + u32::from(self.period);
        if self.period == 0 {
            (zeros, total, self.period) = (1, 2, 4);
        } else {
            self.period = (self.period * 5 / 4).min(64);
        }
        if total > 1 << BINARY_PRECISION {
            zeros = zeros.div_ceil(2);
            total = total.div_ceil(2).max(zeros + 1);
        }
        let split = (zeros * ((1 << 31) / total)) >> (31 - BINARY_PRECISION);
        (self.starts[0], self.starts[1]) = (0, split as u16);
        (self.counts[0], self.counts[1]) = (zeros as u16, 0);
        self.publish(2, total, BINARY_PRECISION, bucket_shift);
        self.starts[2] = BEYOND;
    }

    /// Fills the look-up table and starts the next period.
    #[inline(always)]
    fn publish(&mut self, symbols: usize, total: u32, precision: u32, bucket_shift: u32) {
        self.countdown = i32::from(self.period) - 1;
        self.total = total as u16;
        (self.precision, self.bucket_shift) = (precision as u16, bucket_shift as u16);

        // Each run may spill into the next symbol's buckets, which are written afterwards.
        self.starts[symbols] = 1 << precision;
        let mut run = [T::truncate(0); RUN];
        let mut bucket = 0;
        for &end in &self.starts[1..=symbols] {
            let next = (usize::from(end) + (1 << bucket_shift) - 1) >> bucket_shift;
            self.table[bucket..bucket + RUN].copy_from_slice(&run);
            while bucket + RUN < next {
                cold_path();
                bucket += RUN;
                self.table[bucket..bucket + RUN].copy_from_slice(&run);
            }
            run = run.map(T::successor);
            bucket = next;
        }
        // Rounding leaves the last symbol a few positions beyond the nominal range.
        self.table[bucket] = T::truncate(symbols - 1);
    }
}
