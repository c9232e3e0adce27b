//! Run by `scripts/fuzz`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "the macro opens a file")]

use swathe_fuzz::HOOK;

libfuzzer_sys::fuzz_target!(init: HOOK.write_seeds(), |input: &[u8]| HOOK.fuzz(input));
