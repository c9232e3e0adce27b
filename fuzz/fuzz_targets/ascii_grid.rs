//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::ASCII_GRID;

libfuzzer_sys::fuzz_target!(init: ASCII_GRID.write_seeds(), |input: &[u8]| ASCII_GRID.fuzz(input));
