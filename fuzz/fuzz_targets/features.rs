//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::FEATURES;

libfuzzer_sys::fuzz_target!(init: FEATURES.write_seeds(), |input: &[u8]| FEATURES.fuzz(input));
