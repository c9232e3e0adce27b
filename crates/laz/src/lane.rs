//! A lane decodes one chunk at a time. Two lanes share a thread.
//!
//! Each symbol waits some 25 cycles for the one before it, so one chunk leaves the processor
//! mostly idle. Two chunks that take turns, symbol by symbol, fill each other's gaps.

use fearless_simd::Simd;
use swathe_core::Result;

use crate::compression::{ChunkBytes, Compression};
use crate::fields::Fields;
use crate::simd::with_simd;

/// A decoder of one chunk at a time.
pub(crate) trait Lane: Default {
    /// Begins a chunk, and returns its first record, which is not compressed.
    fn start<'a>(
        &mut self,
        compression: &Compression,
        chunk: ChunkBytes<'a>,
        fields: Fields,
    ) -> Result<&'a [u8]>;

    /// Fills each lane's block with its next records. The blocks are equally long.
    /// Bytes of fields that were not asked for are arbitrary. In a layered chunk a field that never changes may be
    /// left alone, so the block must start as copies of the first record.
    fn decode<S: Simd, const N: usize>(simd: S, lanes: [(&mut Self, &mut [u8]); N]);

    /// Checks that no stream has run out and, at the chunk's end, that none has bytes left.
    fn check(&self, at_end: bool) -> Result<()>;
}

/// Runs each statement for every one of `$lanes` before the next statement.
macro_rules! take_turns {
    ($lane:pat in $lanes:ident: $($step:expr;)+) => {$(
        #[allow(unused_variables, reason = "not every step needs all of a lane")]
        if let Some($lane) = $lanes.get_mut(0) {
            $step;
        }
        #[allow(unused_variables, reason = "not every step needs all of a lane")]
        if let Some($lane) = $lanes.get_mut(1) {
            $step;
        }
    )+};
}
pub(crate) use take_turns;

/// Runs [`Lane::decode`] with the best instructions that the processor has.
#[inline(never)]
pub(crate) fn decode_blocks<L: Lane, const N: usize>(lanes: [(&mut L, &mut [u8]); N]) {
    with_simd!(simd => L::decode(simd, lanes));
}
