//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::E57;

libfuzzer_sys::fuzz_target!(init: E57.write_seeds(), |input: &[u8]| E57.fuzz(input));
