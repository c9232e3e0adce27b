//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::ERDAS;

libfuzzer_sys::fuzz_target!(init: ERDAS.write_seeds(), |input: &[u8]| ERDAS.fuzz(input));
