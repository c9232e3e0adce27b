//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::S57;

libfuzzer_sys::fuzz_target!(init: S57.write_seeds(), |input: &[u8]| S57.fuzz(input));
