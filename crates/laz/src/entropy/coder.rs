//! The arithmetic decoder.

use std::hint::{cold_path, select_unpredictable};

use super::model::{BEYOND, BUCKET_BITS, Last, Model, PRECISION, Part, Symbol};
use super::out_of_line;
use super::stream::word_at;

/// A stream's decoder, as a local copy of its state that the compiler can keep in registers.
///
/// On any input `value < range` and `range >= 2^24` between symbols, so every search for a symbol ends.
pub(crate) struct Coder<'a> {
    window: u64,
    range: u32,
    bucket: u32,
    unread_bits: isize,
    reversed: &'a [u8],
    home: &'a mut State,
}

/// How far a stream has been decoded.
///
/// Fields of like size are kept apart, or the compiler loads two at once, which has to wait for both stores.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct State {
    /// The decoder's value in the high half, and some of the bytes that follow it in the low.
    pub window: u64,
    pub range: u32,
    /// Bits that have not reached the value. Negative once the stream has been over-read.
    pub unread_bits: isize,
    /// The bucket of a model's table that holds the value, or one near it.
    pub bucket: u32,
}

impl Drop for Coder<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.save();
    }
}

impl<'a> Coder<'a> {
    #[inline(always)]
    pub(super) fn new(home: &'a mut State, reversed: &'a [u8]) -> Self {
        let State { window, range, bucket, unread_bits } = *home;
        Self { window, range, bucket, unread_bits, reversed, home }
    }

    #[inline(always)]
    fn save(&mut self) {
        let Self { window, range, bucket, unread_bits, .. } = *self;
        *self.home = State { window, range, bucket, unread_bits };
    }

    /// Runs rare work out of line. Passing `self` to a real call would pin it to memory for good.
    #[inline(always)]
    pub fn aside<T>(&mut self, work: impl FnOnce(&mut Coder<'_>) -> T) -> T {
        self.save();
        let (home, reversed) = (&mut *self.home, self.reversed);
        let result = out_of_line(move || work(&mut Coder::new(home, reversed)));
        State {
            window: self.window,
            range: self.range,
            bucket: self.bucket,
            unread_bits: self.unread_bits,
        } = *self.home;
        result
    }

    /// Makes the stream's next check fail, for a sequence of symbols that no encoder writes.
    pub fn reject(&mut self) {
        self.unread_bits = -8;
    }

    /// The next of `symbols` symbols, of which the last is seldom used.
    #[inline(always)]
    pub fn symbol<const SLOTS: usize, T: Symbol>(
        &mut self,
        symbols: usize,
        model: &mut Model<SLOTS, T>,
    ) -> usize {
        model.refresh(move |model| model.rebuild(symbols, Last::Rare));
        self.top_up();
        let unit = self.range >> PRECISION;
        let mut symbol = model.guess(self.bucket);
        let mut part = model.part(symbol, unit, |end| end * unit);
        // The last symbol's share seems empty, so this one test also keeps its special case off the usual path.
        if !self.is_in(part) {
            cold_path();
            while !self.is_in(part) {
                symbol = T::truncate(self.neighbour(symbol, part).min(symbols - 1)).into();
                let is_last = symbol + 1 == symbols;
                part = model.part(symbol, unit, |end| if is_last { self.range } else { end * unit });
            }
        }
        self.take(model, symbol, part)
    }

    /// As `symbol`, where the last is as likely as any: -1 as a byte, for instance.
    /// A model must always be read by the same one of the two.
    #[inline(always)]
    pub fn any_symbol(&mut self, symbols: usize, model: &mut Model) -> usize {
        model.refresh(move |model| model.rebuild(symbols, Last::Common));
        self.top_up();
        self.second_symbol(model, PRECISION)
    }

    /// As `any_symbol`, for a model that is up to date.
    /// It must follow a `symbol`, which topped up the window for both.
    #[inline(always)]
    pub(super) fn second_symbol(&mut self, model: &mut Model, precision: u32) -> usize {
        let (range, unit) = (self.range, self.range.wrapping_shr(precision));
        // The last symbol also gets what dividing the range into units left over.
        let high = |end: u32| select_unpredictable(end == u32::from(BEYOND), range, end.wrapping_mul(unit));
        let mut symbol = model.guess(self.bucket);
        let mut part = model.part(symbol, unit, high);
        if !self.is_in(part) {
            cold_path();
            while !self.is_in(part) {
                symbol = usize::from(self.neighbour(symbol, part) as u8);
                part = model.part(symbol, unit, high);
            }
        }
        self.take(model, symbol, part)
    }

    #[inline(always)]
    fn is_in(&self, part: Part) -> bool {
        self.value().wrapping_sub(part.low) < part.length
    }

    /// The symbol next to a wrong guess, on the side of the value.
    #[inline(always)]
    fn neighbour(&self, guess: usize, part: Part) -> usize {
        guess + 1 - 2 * usize::from(self.value() < part.low)
    }

    /// Consumes a symbol, and finds the next one's bucket. That division is the slowest step, and need not be
    /// exact, so it does not wait for new bytes to be shifted in.
    #[inline(always)]
    fn take<const SLOTS: usize, T: Symbol>(
        &mut self,
        model: &mut Model<SLOTS, T>,
        symbol: usize,
        part: Part,
    ) -> usize {
        model.shares[symbol].count += 1;
        self.bucket = bucket_of(self.value() - part.low, part.length);
        self.narrow(part.low, part.length);
        symbol
    }

    /// The next `count` unmodelled bits, at most 19.
    #[inline(always)]
    pub(super) fn few_bits(&mut self, count: u32) -> u32 {
        let unit = self.range.wrapping_shr(count);
        let bits = self.value() / unit;
        self.top_up();
        self.narrow(bits * unit, unit);
        self.bucket = bucket_of(self.value(), self.range);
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
        self.window |= u64::from(word_at(self.reversed, self.unread_bits));
    }

    /// Moves to the part of the range that starts at `low`, and shifts in as many whole bytes as fit.
    #[inline(always)]
    fn narrow(&mut self, low: u32, range: u32) {
        let shift = range.leading_zeros() & 24;
        self.window = (self.window - (u64::from(low) << 32)) << shift;
        self.range = range << shift;
        self.unread_bits -= shift as isize;
    }
}

/// The bucket of `range` that holds `value`, or one near it.
#[inline(always)]
fn bucket_of(value: u32, range: u32) -> u32 {
    value / ((range >> BUCKET_BITS) + 1)
}
