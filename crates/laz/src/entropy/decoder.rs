//! The arithmetic decoder.

use std::hint::{cold_path, select_unpredictable};

use super::model::{BEYOND, BUCKET_BITS, Last, Model, PRECISION, Part, Symbol};
use super::{out_of_line, renormalising_shift};

/// A stream's decoder, as a local copy of its state that the compiler can keep in registers.
///
/// On any input `value < range` and `range >= 2^24` between symbols, so every search for a symbol ends.
pub(crate) struct Decoder<'a> {
    window: u64,
    range: u32,
    bucket: u32,
    unread_bits: isize,
    reversed: &'a [u8],
    saved: &'a mut State,
}

/// How far a stream has been decoded.
///
/// Fields of equal size are kept apart. Otherwise the compiler loads two at once, and that load waits for both stores.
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

impl Drop for Decoder<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.save();
    }
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub(super) fn new(saved: &'a mut State, reversed: &'a [u8]) -> Self {
        let State { window, range, bucket, unread_bits } = *saved;
        Self { window, range, bucket, unread_bits, reversed, saved }
    }

    #[inline(always)]
    fn save(&mut self) {
        let Self { window, range, bucket, unread_bits, .. } = *self;
        *self.saved = State { window, range, bucket, unread_bits };
    }

    /// Runs rare work in a real call, on a copy of the state. Passing `self` would keep it out of registers.
    #[inline(always)]
    pub fn out_of_line<T>(&mut self, work: impl FnOnce(&mut Decoder<'_>) -> T) -> T {
        self.save();
        let (saved, reversed) = (&mut *self.saved, self.reversed);
        let result = out_of_line(move || work(&mut Decoder::new(saved, reversed)));
        State {
            window: self.window,
            range: self.range,
            bucket: self.bucket,
            unread_bits: self.unread_bits,
        } = *self.saved;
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
        model.refresh(move |model| model.rebuild::<true>(symbols, Last::Rare));
        self.top_up();
        let unit = self.range >> PRECISION;
        let mut symbol = model.guess(self.bucket);
        let mut part = model.part(symbol, unit, |end| end * unit);
        // The last symbol's share is stored as empty, so this test also keeps its special case off the usual path.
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

    /// The next of `symbols` symbols, of which the last is as likely as any: -1 as a byte, for instance.
    /// A model must always be used with `symbol` or always with `any_symbol`.
    #[inline(always)]
    pub fn any_symbol(&mut self, symbols: usize, model: &mut Model) -> usize {
        model.refresh(move |model| model.rebuild::<true>(symbols, Last::Common));
        self.top_up();
        self.refreshed_symbol(model, PRECISION)
    }

    /// The next symbol under a model that the caller has refreshed with [`Last::Common`].
    /// The window is not topped up, so the call must follow a `symbol`, whose top-up lasts for both.
    #[inline(always)]
    pub(super) fn refreshed_symbol(&mut self, model: &mut Model, precision: u32) -> usize {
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

    /// The next `count` unmodelled bits, at most [`MAX_FEW_BITS`](super::MAX_FEW_BITS).
    #[inline(always)]
    pub(super) fn few_bits(&mut self, count: u32) -> u32 {
        let unit = self.range.wrapping_shr(count);
        let bits = self.value() / unit;
        self.top_up();
        self.narrow(bits * unit, unit);
        self.bucket = bucket_of(self.value(), self.range);
        bits
    }

    /// The next `count` unmodelled bits, more than `few_bits` takes and at most 32.
    #[inline(always)]
    pub fn many_bits(&mut self, count: u32) -> u32 {
        self.out_of_line(move |coder| {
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
        let shift = renormalising_shift(range);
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

/// The next four bytes of a reversed stream, the first of them highest.
#[inline(always)]
pub(super) fn word_at(reversed: &[u8], unread_bits: isize) -> u32 {
    let at = unread_bits.cast_unsigned() / 8;
    match reversed.get(at..at + 4) {
        Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
        _ => {
            cold_path();
            0
        }
    }
}
