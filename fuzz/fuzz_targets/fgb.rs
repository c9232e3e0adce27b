//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::FLATGEOBUF;

libfuzzer_sys::fuzz_target!(init: FLATGEOBUF.write_seeds(), |input: &[u8]| FLATGEOBUF.fuzz(input));
