//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::VRT;

libfuzzer_sys::fuzz_target!(init: VRT.write_seeds(), |input: &[u8]| VRT.fuzz(input));
