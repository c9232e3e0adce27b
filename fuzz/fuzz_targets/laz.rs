//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::LAZ;

libfuzzer_sys::fuzz_target!(init: LAZ.write_seeds(), |input: &[u8]| LAZ.fuzz(input));
