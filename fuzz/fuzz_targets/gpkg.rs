//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::GEOPACKAGE;

libfuzzer_sys::fuzz_target!(init: GEOPACKAGE.write_seeds(), |input: &[u8]| GEOPACKAGE.fuzz(input));
