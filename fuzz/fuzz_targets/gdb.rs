//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::GEODATABASE;

libfuzzer_sys::fuzz_target!(init: GEODATABASE.write_seeds(), |input: &[u8]| GEODATABASE.fuzz(input));
