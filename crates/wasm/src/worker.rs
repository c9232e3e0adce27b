//! Running one unit in a worker's own instance.

use js_sys::{Array, Uint8Array};
use swathe_core::{Result, seams};
use wasm_bindgen::prelude::*;

use crate::{columns::chunk_to_js, memory::keep_headroom};

/// Returns `[report, chunk]`: bytes for the driver, and any `RawChunk` for the user.
/// Returns `undefined` if the unit has to be run again once the parts that it missed are loaded.
#[wasm_bindgen(js_name = runUnit)]
pub fn run_unit(kind: &str, unit: &[u8], input: Vec<u8>) -> Result<Option<Array>, JsError> {
    keep_headroom();
    let (outcome, was_cut_short) = seams::watch(|| swathe_recipes::worker::run_unit(kind, unit, input));
    if was_cut_short {
        return Ok(None);
    }
    let (report, chunk) = outcome?;
    Ok(Some(Array::of2(&Uint8Array::from(&report[..]), &chunk.map_or(JsValue::UNDEFINED, chunk_to_js))))
}
