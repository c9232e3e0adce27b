//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::REGIONS;

libfuzzer_sys::fuzz_target!(init: REGIONS.write_seeds(), |input: &[u8]| REGIONS.fuzz(input));
