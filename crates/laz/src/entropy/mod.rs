//! LASzip's entropy coding: an arithmetic decoder, its adaptive models and the integer code on top.

mod coder;
mod integer;
mod model;
mod stream;

pub(crate) use coder::Coder;
pub(crate) use integer::{Integer16, Integer32, IntegerModel};
pub(crate) use model::Model;
pub(crate) use stream::Stream;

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
