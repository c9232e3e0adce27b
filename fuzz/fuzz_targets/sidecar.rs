//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::SIDECAR;

libfuzzer_sys::fuzz_target!(init: SIDECAR.write_seeds(), |input: &[u8]| SIDECAR.fuzz(input));
