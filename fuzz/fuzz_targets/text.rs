//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::TEXT;

libfuzzer_sys::fuzz_target!(init: TEXT.write_seeds(), |input: &[u8]| TEXT.fuzz(input));
