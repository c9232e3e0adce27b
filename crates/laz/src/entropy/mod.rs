//! LASzip's entropy coding: an arithmetic coder, its adaptive models and the integer code on top.

mod decoder;
mod encoder;
mod integer;
mod model;
mod stream;

pub(crate) use decoder::Decoder;
pub(crate) use encoder::{Encoder, Output};
pub(crate) use integer::{Integer16, Integer32, IntegerModel};
pub(crate) use model::Model;
pub(crate) use stream::Stream;

/// The most unmodelled bits that are coded in one step. More take two steps.
const MAX_FEW_BITS: u32 = 19;

/// How far to shift a narrowed range left, in whole bytes, to bring it back to 2^24 or more.
#[inline(always)]
fn renormalising_shift(range: u32) -> u32 {
    range.leading_zeros() & 24
}

/// Calls `work` out of line, sparing as many of the caller's registers as a calling convention can.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
extern "win64-unwind" fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(never)]
fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}
