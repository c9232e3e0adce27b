//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::PARQUET;

libfuzzer_sys::fuzz_target!(init: PARQUET.write_seeds(), |input: &[u8]| PARQUET.fuzz(input));
