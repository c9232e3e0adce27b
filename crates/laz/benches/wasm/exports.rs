//! The benchmark as a WebAssembly module, for `run.mjs`.
#![cfg(target_arch = "wasm32")]

#[path = "../shared/mod.rs"]
mod shared;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// What the runner lends to the benchmark.
    pub type Host;
    #[wasm_bindgen(method)]
    fn read(host: &Host, survey: &str) -> Vec<u8>;
    #[wasm_bindgen(method)]
    fn milliseconds(host: &Host) -> f64;
    #[wasm_bindgen(method)]
    fn print(host: &Host, line: &str);
}

/// Prints the table for the surveys whose name contains `filter`.
#[wasm_bindgen]
pub fn run(filter: &str, host: &Host) {
    shared::run(filter, |survey| host.read(survey), || host.milliseconds(), |line| host.print(line));
}
