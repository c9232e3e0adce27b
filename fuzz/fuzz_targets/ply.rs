//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::PLY;

libfuzzer_sys::fuzz_target!(init: PLY.write_seeds(), |input: &[u8]| PLY.fuzz(input));
