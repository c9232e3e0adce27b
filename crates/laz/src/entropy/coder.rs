//! The arithmetic decoder.

use std::hint::{cold_path, select_unpredictable};

use swathe_core::{Result, fail};

use super::model::{END, Model, PRECISION, Symbol};

/// The decoder of one stream.
///
/// On any input `value < range` and `range >= 2^24` between symbols, which keeps every index in bounds.
/// Past the stream's end it reads zeros, and callers check [`Coder::unread`] now and then.
#[derive(Default)]
pub(crate) struct Coder {
    value: u32,
    range: u32,
    /// Negative once the stream has been over-read.
    unread_bits: isize,
    /// Four zeros, then the stream from its last byte to its first. A little-endian load then gives
    /// the next bytes in the right order, and WebAssembly has no instruction to swap them.
    reversed: Vec<u8>,
}

impl Coder {
    /// Begins a stream.
    pub fn start(&mut self, stream: &[u8]) -> Result<()> {
        self.resume(stream)?;
        (self.value, self.range) = (self.next_word(), u32::MAX);
        self.unread_bits -= 32;
        if self.value == self.range {
            fail!(Damaged, "a compressed stream starts with an impossible value");
        }
        Ok(())
    }

    /// Replaces the unread bytes.
    pub fn resume(&mut self, rest: &[u8]) -> Result<()> {
        let Some(bits) = rest.len().cast_signed().checked_mul(8) else {
            fail!(TooLarge, "a compressed stream of {} bytes is too long for this platform", rest.len());
        };
        self.unread_bits = bits;
        self.reversed.clear();
        self.reversed.extend([0; 4]);
        self.reversed.extend(rest.iter().rev());
        Ok(())
    }

    /// The bytes not yet read, or an error if more were needed than the stream has.
    pub fn unread(&self) -> Result<usize> {
        if self.unread_bits < 0 {
            fail!(Damaged, "compressed points are cut short or corrupt");
        }
        Ok(self.unread_bits.cast_unsigned() / 8)
    }

    /// Checks that the stream has not run out and, at its end, that it was used up exactly,
    /// as the encoder's padding guarantees.
    pub fn check(&self, at_end: bool) -> Result<()> {
        let unread = self.unread()?;
        if at_end && unread > 0 {
            fail!(Damaged, "compressed points are corrupt or miscounted: {unread} bytes are left over");
        }
        Ok(())
    }

    /// Makes the next check fail, for a sequence of symbols that no encoder writes.
    pub fn reject(&mut self) {
        self.unread_bits = -8;
    }

    /// The next symbol of a model that uses all its slots.
    #[inline(always)]
    pub fn symbol<const SLOTS: usize, T: Symbol>(&mut self, model: &mut Model<SLOTS, T>) -> usize {
        self.symbol_of(SLOTS - 1, model)
    }

    /// The next symbol of a model of `symbols` symbols.
    #[inline(always)]
    pub fn symbol_of<const SLOTS: usize, T: Symbol>(
        &mut self,
        symbols: usize,
        model: &mut Model<SLOTS, T>,
    ) -> usize {
        let bucket_shift = Model::<SLOTS, T>::FULL_TABLE_SHIFT;
        if model.countdown == 0 {
            model.rebuild(symbols, bucket_shift);
        }
        let unit = self.range >> PRECISION;
        let position = self.value / unit;
        let guess = model.table[usize::from((position >> bucket_shift) as u8)].into();
        self.take(model, guess, position, unit)
    }

    /// The next symbol of a model that is up to date and states its own precision and table size.
    #[inline(always)]
    pub(super) fn sized_symbol(&mut self, model: &mut Model<258>) -> usize {
        let unit = self.range.wrapping_shr(model.precision.into());
        let position = self.value / unit;
        let bucket = position.wrapping_shr(model.bucket_shift.into());
        let guess = usize::from(model.table[usize::from(bucket as u8)]);
        // These models are nearly flat, so a bucket often holds two symbols and a branch would mispredict.
        let guess = guess + usize::from(position >= model.slots[guess + 1].start.into());
        self.take(model, guess, position, unit)
    }

    /// Consumes the symbol that holds `position`, which is `symbol` or, rarely, a later one.
    #[inline(always)]
    fn take<const SLOTS: usize, T: Symbol>(
        &mut self,
        model: &mut Model<SLOTS, T>,
        mut symbol: usize,
        position: u32,
        unit: u32,
    ) -> usize {
        let mut end = u32::from(model.slots[symbol + 1].start);
        while position >= end {
            cold_path();
            symbol += 1;
            end = model.slots[symbol + 1].start.into();
        }
        let slot = &mut model.slots[symbol];
        let low = u32::from(slot.start) * unit;
        let high = select_unpredictable(end == u32::from(END), self.range, end.wrapping_mul(unit));
        slot.count += 1;
        model.countdown -= 1;
        self.narrow(self.value - low, high - low);
        symbol
    }

    /// The next `count` unmodelled bits, at most 19.
    #[inline(always)]
    pub(super) fn few_bits(&mut self, count: u32) -> u32 {
        let unit = self.range >> count;
        let bits = self.value / unit;
        self.narrow(self.value % unit, unit);
        bits
    }

    /// The next `count` unmodelled bits, from 20 to 32.
    #[inline(never)]
    pub fn many_bits(&mut self, count: u32) -> u32 {
        let low = self.few_bits(16);
        self.few_bits(count - 16) << 16 | low
    }

    /// The next 64 unmodelled bits.
    pub fn long_word(&mut self) -> u64 {
        let low = self.many_bits(32);
        u64::from(self.many_bits(32)) << 32 | u64::from(low)
    }

    /// Moves to a smaller range, and shifts in as many whole bytes as fit.
    #[inline(always)]
    fn narrow(&mut self, value: u32, range: u32) {
        let shift = range.leading_zeros() & 24;
        self.value = ((u64::from(value) << 32 | u64::from(self.next_word())) << shift >> 32) as u32;
        self.range = range << shift;
        self.unread_bits -= shift as isize;
    }

    #[inline(always)]
    fn next_word(&self) -> u32 {
        let at = self.unread_bits.cast_unsigned() / 8;
        match self.reversed.get(at..at + 4) {
            Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
            _ => {
                cold_path();
                0
            }
        }
    }
}
