//! Adaptive probability models, laid out so that finding a symbol takes one table look-up.

use bytemuck::Zeroable;

/// Probabilities are fractions of 2^15, except in binary models.
pub(super) const PRECISION: u32 = 15;
const BINARY_PRECISION: u32 = 13;

/// The start of the slot after the last symbol. No position reaches it, so searches stop there.
pub(super) const END: u16 = u16::MAX;

/// The look-up table divides the range into at most this many equal buckets.
const BUCKETS: usize = 256;
/// The table is filled this many entries at a time, which is one vector store.
const RUN: usize = 16;

/// Where a symbol's share of the range starts, and how often the symbol has been seen.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct Slot {
    pub start: u16,
    pub count: u16,
}

/// A symbol as stored in the look-up table.
pub(crate) trait Symbol: Copy + Into<usize> + Zeroable {
    fn truncate(symbol: usize) -> Self;
}

impl Symbol for u8 {
    fn truncate(symbol: usize) -> Self {
        symbol as u8
    }
}

impl Symbol for u16 {
    fn truncate(symbol: usize) -> Self {
        symbol as u16
    }
}

/// A model of fewer than `SLOTS` symbols.
///
/// It is rebuilt when next used rather than when due. An unused model is just one that is due, so a
/// chunk pays only for the models it touches, and all zeros is a valid state.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Model<const SLOTS: usize, T: Symbol = u8> {
    /// Uses left until the next rebuild.
    pub(super) countdown: u32,
    /// Uses between the last rebuild and the next; zero in an unused model.
    period: u16,
    total: u16,
    /// Set for the models of `Coder::sized_symbol`, which differ in both.
    pub(super) precision: u16,
    pub(super) bucket_shift: u16,
    pub(super) slots: [Slot; SLOTS],
    /// For each bucket, the symbol in which it starts.
    pub(super) table: [T; BUCKETS + RUN],
}

/// A model of 256 symbols.
pub(crate) type ByteModel = Model<257>;

impl<const SLOTS: usize, T: Symbol> Model<SLOTS, T> {
    /// The bucket of a position in a model with a full table.
    pub(super) const FULL_TABLE_SHIFT: u32 = PRECISION - BUCKETS.ilog2();

    /// Forgets all that was learnt.
    pub fn reset(&mut self) {
        (self.countdown, self.period) = (0, 0);
    }

    /// Resets each of `models`.
    pub fn reset_all(models: &mut [Self]) {
        models.iter_mut().for_each(Self::reset);
    }

    /// Turns the counts of `symbols` symbols into shares of the range.
    #[cold]
    #[inline(never)]
    pub(super) fn rebuild(&mut self, symbols: usize, bucket_shift: u32) {
        let slots = &mut self.slots[..symbols];
        let mut total = u32::from(self.total) + u32::from(self.period);
        if self.period == 0 {
            slots.fill(Slot { start: 0, count: 1 });
            total = symbols as u32;
            self.period = (symbols as u16 + 6) / 2;
        } else {
            self.period = (self.period * 5 / 4).min((symbols as u16 + 6) * 8);
        }
        if total > 1 << PRECISION {
            total = 0;
            for slot in &mut *slots {
                slot.count = slot.count.div_ceil(2);
                total += u32::from(slot.count);
            }
        }
        let scale = (1 << 31) / total;
        let mut scaled_sum = 0;
        for slot in slots {
            slot.start = (scaled_sum >> (31 - PRECISION)) as u16;
            scaled_sum += scale * u32::from(slot.count);
        }
        self.publish(symbols, total, PRECISION, bucket_shift);
    }

    /// As `rebuild`, by the format's separate rules for a single bit.
    #[cold]
    #[inline(never)]
    pub(super) fn rebuild_binary(&mut self, bucket_shift: u32) {
        let mut zeros = u32::from(self.slots[0].count);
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
        self.slots[0] = Slot { start: 0, count: zeros as u16 };
        self.slots[1] = Slot { start: split as u16, count: 0 };
        self.publish(2, total, BINARY_PRECISION, bucket_shift);
    }

    /// Fills the look-up table and starts the next period.
    #[inline(always)]
    fn publish(&mut self, symbols: usize, total: u32, precision: u32, bucket_shift: u32) {
        self.countdown = self.period.into();
        self.total = total as u16;
        (self.precision, self.bucket_shift) = (precision as u16, bucket_shift as u16);

        // Each run may spill into the next symbol's buckets, which are written afterwards.
        self.slots[symbols].start = 1 << precision;
        let round_up = (1 << bucket_shift) - 1;
        let mut bucket = 0;
        for (symbol, next) in self.slots[1..=symbols].iter().enumerate() {
            let end = (usize::from(next.start) + round_up) >> bucket_shift;
            loop {
                self.table[bucket..bucket + RUN].copy_from_slice(&[T::truncate(symbol); RUN]);
                bucket += RUN;
                if bucket >= end {
                    break;
                }
            }
            bucket = end;
        }
        // Rounding leaves the last symbol a few positions beyond the nominal range.
        self.table[bucket] = T::truncate(symbols - 1);
        self.slots[symbols].start = END;
    }
}
