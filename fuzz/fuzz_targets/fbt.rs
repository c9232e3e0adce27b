//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::FBT;

libfuzzer_sys::fuzz_target!(init: FBT.write_seeds(), |input: &[u8]| FBT.fuzz(input));
