//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::LAS;

libfuzzer_sys::fuzz_target!(init: LAS.write_seeds(), |input: &[u8]| LAS.fuzz(input));
