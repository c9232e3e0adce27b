//! One arithmetically coded stream, and how far it has been read.

use swathe_core::{Result, fail};

use super::decoder::{Decoder, State, word_at};

/// A stream's bytes and the state of its decoder.
///
/// Past its end the stream reads as zeros, so callers [`check`](Self::check) it now and then.
#[derive(Default)]
pub(crate) struct Stream {
    state: State,
    /// Four zeros, then the stream from its last byte to its first. A little-endian load then gives
    /// the next bytes in the right order, and WebAssembly has no instruction to swap them.
    reversed: Vec<u8>,
}

impl Stream {
    /// Begins a stream.
    pub fn start(&mut self, bytes: &[u8]) -> Result<()> {
        self.resume(bytes)?;
        let value = word_at(&self.reversed, self.state.unread_bits);
        let unread_bits = self.state.unread_bits - 32;
        self.state = State { window: u64::from(value) << 32, range: u32::MAX, bucket: 0, unread_bits };
        if value == u32::MAX {
            fail!(Damaged, "a compressed stream starts with an impossible value");
        }
        Ok(())
    }

    /// Replaces the input with `rest`: the bytes not yet read, and any that have arrived since.
    pub fn resume(&mut self, rest: &[u8]) -> Result<()> {
        let Some(bits) = rest.len().cast_signed().checked_mul(8) else {
            fail!(TooLarge, "a compressed stream of {} bytes is too long for this platform", rest.len());
        };
        self.state.unread_bits = bits;
        self.reversed.clear();
        self.reversed.extend([0; 4]);
        self.reversed.extend(rest.iter().rev());
        Ok(())
    }

    /// The decoder, which saves its state here when dropped.
    #[inline(always)]
    pub fn decoder(&mut self) -> Decoder<'_> {
        Decoder::new(&mut self.state, &self.reversed)
    }

    /// The bytes not yet read, or an error if more were needed than the stream has.
    pub fn unread(&self) -> Result<usize> {
        if self.state.unread_bits < 0 {
            fail!(Damaged, "compressed points are cut short or corrupt");
        }
        Ok(self.state.unread_bits.cast_unsigned() / 8)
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
}
