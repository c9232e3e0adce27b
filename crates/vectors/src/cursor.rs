//! Reading numbers from the front of a slice, with an error where it ends.

use swathe_core::{Error, ErrorCode, Result};

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

#[cold]
pub fn cut_short() -> Error {
    ErrorCode::Damaged.error("a record is cut short")
}

impl<'a> Cursor<'a> {
    /// The bytes from `start` on.
    pub fn at(bytes: &'a [u8], start: usize) -> Result<Self> {
        bytes.get(start..).map(Self).ok_or_else(cut_short)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    /// The bytes of `count` items of `size` bytes.
    #[inline]
    pub fn items(&mut self, count: usize, size: usize) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(size))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&head, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(head)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// A little-endian `u32`.
    #[inline]
    pub fn length(&mut self) -> Result<usize> {
        self.array().map(|bytes| u32::from_le_bytes(bytes) as usize)
    }

    /// Bytes that follow their [`length`](Self::length).
    #[inline]
    pub fn prefixed(&mut self) -> Result<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }
}
