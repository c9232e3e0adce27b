//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::COPC;

libfuzzer_sys::fuzz_target!(init: COPC.write_seeds(), |input: &[u8]| COPC.fuzz(input));
