//! Compares the codec with the `laz` crate on one thread: `cargo bench -p swathe-laz [-- SURVEY]`.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod shared;

use std::{env, fs, time::Instant};

fn main() {
    let filter = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let read = |name: &str| {
        let path = format!("{}/../../../shared/corpus/points/{name}", env!("CARGO_MANIFEST_DIR"));
        fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
    };
    let start = Instant::now();
    shared::run(&filter, read, || start.elapsed().as_secs_f64() * 1e3, |line| println!("{line}"));
}
