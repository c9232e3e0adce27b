//! Adaptive probability models, shared by the encoder and the decoder.
//!
//! For the decoder, a model also keeps a table that finds a symbol in one look-up.

use std::hint::cold_path;

use bytemuck::Zeroable;

use super::out_of_line;

/// Probabilities are fractions of 2^15, except in binary models.
pub(super) const PRECISION: u32 = 15;
pub(super) const BINARY_PRECISION: u32 = 13;

/// Marks the end of a last symbol, which is the end of the range.
pub(super) const BEYOND: u16 = u16::MAX;

/// The look-up table divides the range into 2^9 equal buckets. Fewer guess wrongly too often, and more fill the cache.
pub(super) const BUCKET_BITS: u32 = 9;
const BUCKETS: usize = 1 << BUCKET_BITS;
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

/// How a model stores its last symbol, which also gets the remainder when the range is divided into units.
#[derive(Clone, Copy)]
pub(super) enum Last {
    /// The symbol's share is stored as empty, and coders handle it in a slow branch.
    Rare,
    /// The symbol's share ends at `BEYOND`, and coders handle it without a branch.
    Common,
}

/// A part of a coder's range.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub low: u32,
    pub length: u32,
}

/// A symbol's share of the range, which ends where the next starts.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct Share {
    pub start: u16,
    /// How often the symbol has been seen.
    pub count: u16,
}

/// A model of fewer than `SLOTS` symbols. With a slot for every byte, an index needs no check.
///
/// A model that is due for a rebuild waits until its next use. An unused model counts as due, so a
/// chunk pays only for the models it touches, and all zeros is a valid state.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Model<const SLOTS: usize = 257, T = u8> {
    /// Uses left until the next rebuild.
    countdown: i32,
    /// Uses between the last rebuild and the next; zero in an unused model.
    period: u16,
    total: u16,
    pub(super) shares: [Share; SLOTS],
    /// For each bucket, the symbol at its middle.
    table: [T; BUCKETS + RUN],
}

impl<const SLOTS: usize, T: Symbol> Model<SLOTS, T> {
    /// Forgets all that was learnt.
    pub fn reset(&mut self) {
        (self.countdown, self.period) = (0, 0);
    }

    /// Resets each of `models`. Inlined, the loop is unrolled into kilobytes of code.
    #[inline(never)]
    pub fn reset_all(models: &mut [Self]) {
        models.iter_mut().for_each(Self::reset);
    }

    /// Counts a use, after a `rebuild` if one is due.
    #[inline(always)]
    pub(super) fn refresh(&mut self, rebuild: impl FnOnce(&mut Self)) {
        if self.is_due() {
            cold_path();
            out_of_line(move || rebuild(self));
        }
    }

    /// Counts a use, and says whether a rebuild must come first.
    #[inline(always)]
    pub(super) fn is_due(&mut self) -> bool {
        self.countdown -= 1;
        self.countdown < 0
    }

    /// The symbol that most likely holds a value in `bucket`.
    #[inline(always)]
    pub(super) fn guess(&self, bucket: u32) -> usize {
        self.table[bucket as usize % BUCKETS].into()
    }

    /// A symbol's part of a range that is measured in `unit`s. `high` scales the end of its share to the range.
    #[inline(always)]
    pub(super) fn part(&self, symbol: usize, unit: u32, high: impl Fn(u32) -> u32) -> Part {
        let low = u32::from(self.shares[symbol].start) * unit;
        Part { low, length: high(self.shares[symbol + 1].start.into()) - low }
    }

    /// Turns the counts of `symbols` symbols into shares of the range.
    #[inline(never)]
    pub(super) fn rebuild<const DECODING: bool>(&mut self, symbols: usize, last: Last) {
        let shares = &mut self.shares[..symbols];
        let mut total = u32::from(self.total) + u32::from(self.period);
        if self.period == 0 {
            shares.fill(Share { start: 0, count: 1 });
            total = symbols as u32;
            self.period = (symbols as u16 + 6) / 2;
        } else {
            self.period = (self.period * 5 / 4).min((symbols as u16 + 6) * 8);
        }
        if total > 1 << PRECISION {
            total = 0;
            for share in &mut *shares {
                share.count = share.count.div_ceil(2);
                total += u32::from(share.count);
            }
        }
        let scale = (1 << 31) / total;
        let mut scaled_sum = 0;
        for share in shares {
            share.start = (scaled_sum >> (31 - PRECISION)) as u16;
            scaled_sum += scale * u32::from(share.count);
        }
        self.start_period::<DECODING>(symbols, total, PRECISION);
        self.shares[symbols].start = match last {
            Last::Rare => self.shares[symbols - 1].start,
            Last::Common => BEYOND,
        };
    }

    /// Turns the counts of a single bit into shares of the range. The format has separate rules for this.
    pub(super) fn rebuild_binary<const DECODING: bool>(&mut self) {
        let mut zeros = u32::from(self.shares[0].count);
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
        self.shares[0] = Share { start: 0, count: zeros as u16 };
        self.shares[1] = Share { start: split as u16, count: 0 };
        self.start_period::<DECODING>(2, total, BINARY_PRECISION);
        self.shares[2].start = BEYOND;
    }

    /// Starts the countdown to the next rebuild and, for a decoder, fills the look-up table.
    #[inline(always)]
    fn start_period<const DECODING: bool>(&mut self, symbols: usize, total: u32, precision: u32) {
        (self.countdown, self.total) = (i32::from(self.period) - 1, total as u16);
        if !DECODING {
            return;
        }
        self.shares[symbols].start = 1 << precision;
        let shift = precision - BUCKET_BITS;
        // Each run may spill into the next symbol's buckets, which are written afterwards.
        let mut run = [T::truncate(0); RUN];
        let mut bucket = 0;
        for next in &self.shares[1..=symbols] {
            let end = (usize::from(next.start) + (1 << shift) / 2) >> shift;
            self.table[bucket..bucket + RUN].copy_from_slice(&run);
            if bucket + RUN < end {
                cold_path();
                self.table[bucket..end].fill(run[0]);
            }
            (bucket, run) = (end, run.map(T::successor));
        }
    }
}
