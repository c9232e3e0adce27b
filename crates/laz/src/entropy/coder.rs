//! The arithmetic decoder.

use std::hint::{cold_path, select_unpredictable};

use super::model::{BEYOND, Model, PRECISION, Symbol, WIDE_BUCKET_BITS, WideModel};
use super::{Stream, out_of_line};

/// A stream's decoder, as a local copy of its state that the compiler can keep in registers.
///
/// On any input `value < range` and `range >= 2^24` between symbols, which keeps every index in bounds.
pub(crate) struct Coder<'a> {
    window: u64,
    range: u32,
    stream: &'a mut Stream,
}

impl Drop for Coder<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.save();
    }
}

impl<'a> Coder<'a> {
    #[inline(always)]
    pub(super) fn new(stream: &'a mut Stream) -> Self {
        Self { window: stream.window, range: stream.range, stream }
    }

    #[inline(always)]
    fn save(&mut self) {
        (self.stream.window, self.stream.range) = (self.window, self.range);
    }

    /// Runs rare work out of line. Passing `self` to a real call would pin it to memory for good.
    #[inline(always)]
    pub fn aside<T>(&mut self, work: impl FnOnce(&mut Coder<'_>) -> T) -> T {
        self.save();
        let stream = &mut *self.stream;
        let result = out_of_line(move || work(&mut stream.coder()));
        (self.window, self.range) = (self.stream.window, self.stream.range);
        result
    }

    /// Makes the stream's next check fail, for a sequence of symbols that no encoder writes.
    pub fn reject(&mut self) {
        self.stream.unread_bits = -8;
    }

    /// The next symbol of a model whose last symbol is seldom used.
    #[inline(always)]
    pub fn symbol<const SLOTS: usize, T: Symbol>(&mut self, model: &mut Model<SLOTS, T>) -> usize {
        self.symbol_of(SLOTS - 1, model)
    }

    /// As `symbol`, for a model that may leave slots unused.
    #[inline(always)]
    pub fn symbol_of<const SLOTS: usize, T: Symbol>(
        &mut self,
        symbols: usize,
        model: &mut Model<SLOTS, T>,
    ) -> usize {
        let (mut symbol, position, unit) = self.look_up(symbols, model, 0);
        let end = u32::from(model.starts[symbol + 1]);
        let mut high = end * unit;
        // The last symbol ends at 0, so this one test also keeps its special case off the usual path.
        if position >= end {
            cold_path();
            while symbol + 1 < symbols && position >= model.starts[symbol + 1].into() {
                symbol += 1;
            }
            high = if symbol + 1 < symbols { u32::from(model.starts[symbol + 1]) * unit } else { self.range };
        }
        self.take(model, symbol, unit, high)
    }

    /// As `symbol`, where the last is as likely as any: -1 as a byte, for instance.
    /// A model must always be read by the same one of the two.
    #[inline(always)]
    pub fn any_symbol<const SLOTS: usize>(&mut self, model: &mut Model<SLOTS>) -> usize {
        let (guess, position, unit) = self.look_up(SLOTS - 1, model, BEYOND);
        self.search(model, guess, position, unit)
    }

    /// The next symbol of a model that is up to date and states its own precision and table size.
    /// It must follow a `symbol`, which topped up the window for both.
    #[inline(always)]
    pub(super) fn second_symbol(&mut self, model: &mut WideModel) -> usize {
        let unit = self.range.wrapping_shr(model.precision.into());
        let position = self.value() / unit;
        let bucket = position.wrapping_shr(model.bucket_shift.into());
        let guess = usize::from(model.table[bucket as usize % (1 << WIDE_BUCKET_BITS)]);
        self.search(model, guess, position, unit)
    }

    /// The symbol that holds the value or an earlier one, the value's position, and the range's unit.
    #[inline(always)]
    fn look_up<const SLOTS: usize, T: Symbol>(
        &mut self,
        symbols: usize,
        model: &mut Model<SLOTS, T>,
        last_end: u16,
    ) -> (usize, u32, u32) {
        let bucket_shift = Model::<SLOTS, T>::FULL_TABLE_SHIFT;
        if model.is_due() {
            cold_path();
            let model = &mut *model;
            out_of_line(move || model.rebuild(symbols, Model::<SLOTS, T>::FULL_TABLE_SHIFT, last_end));
        }
        self.top_up();
        let unit = self.range >> PRECISION;
        let position = self.value() / unit;
        (model.table[usize::from((position >> bucket_shift) as u8)].into(), position, unit)
    }

    /// Takes the symbol that holds `position`, which is `symbol` or, rarely, a later one.
    #[inline(always)]
    fn search<const SLOTS: usize, const TABLE: usize>(
        &mut self,
        model: &mut Model<SLOTS, u8, TABLE>,
        mut symbol: usize,
        position: u32,
        unit: u32,
    ) -> usize {
        while position >= model.starts[symbol + 1].into() {
            cold_path();
            symbol += 1;
        }
        // The last symbol also gets what dividing the range into units left over.
        let end = model.starts[symbol + 1];
        let high = select_unpredictable(end == BEYOND, self.range, u32::from(end).wrapping_mul(unit));
        self.take(model, symbol, unit, high)
    }

    /// Consumes a symbol whose share of the range ends at `high`.
    #[inline(always)]
    fn take<const SLOTS: usize, T: Symbol, const TABLE: usize>(
        &mut self,
        model: &mut Model<SLOTS, T, TABLE>,
        symbol: usize,
        unit: u32,
        high: u32,
    ) -> usize {
        let low = u32::from(model.starts[symbol]) * unit;
        model.counts[symbol] += 1;
        self.narrow(low, high - low);
        symbol
    }

    /// The next `count` unmodelled bits, at most 19.
    #[inline(always)]
    pub(super) fn few_bits(&mut self, count: u32) -> u32 {
        let unit = self.range >> count;
        let bits = self.value() / unit;
        self.top_up();
        self.narrow(bits * unit, unit);
        bits
    }

    /// The next `count` unmodelled bits, from 20 to 32.
    #[inline(always)]
    pub fn many_bits(&mut self, count: u32) -> u32 {
        self.aside(move |coder| {
            let low = coder.few_bits(16);
            coder.few_bits(count - 16) << 16 | low
        })
    }

    /// The next 64 unmodelled bits.
    pub fn long_word(&mut self) -> u64 {
        let low = self.many_bits(32);
        u64::from(self.many_bits(32)) << 32 | u64::from(low)
    }

    #[inline(always)]
    fn value(&self) -> u32 {
        (self.window >> 32) as u32
    }

    /// Fills the window's low half, which lasts for two symbols. Bits that are already there do not change.
    #[inline(always)]
    fn top_up(&mut self) {
        self.window |= u64::from(self.stream.next_word());
    }

    /// Moves to the part of the range that starts at `low`, and shifts in as many whole bytes as fit.
    #[inline(always)]
    fn narrow(&mut self, low: u32, range: u32) {
        let shift = range.leading_zeros() & 24;
        self.window = (self.window - (u64::from(low) << 32)) << shift;
        self.range = range << shift;
        self.stream.unread_bits -= shift as isize;
    }
}
