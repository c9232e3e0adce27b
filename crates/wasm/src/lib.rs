//! The boundary with JavaScript: a [`Driver`] for the calling thread, and [`run_unit`] for workers.
//! Jobs, results and errors cross it as JSON text, and columns as typed arrays.

mod batch;
mod driver;
mod geodesy;
mod hook;
mod host;
mod http;
mod memory;
mod reader;
mod worker;

pub use batch::BatchWindow;
pub use driver::Driver;
use swathe_core::{deferred_in_unit, set_rest_absent, take_rest_missed};
use wasm_bindgen::prelude::*;
pub use worker::run_unit;

#[wasm_bindgen(start)]
fn start() {
    set_rest_absent(true);
}

/// Whether a poll has needed the rest of the module, and lacked it, since this was last asked.
#[wasm_bindgen(js_name = hasMissedRest)]
pub fn has_missed_rest() -> bool {
    take_rest_missed()
}

/// To be called once the rest has been instantiated on this instance.
#[wasm_bindgen(js_name = useRest)]
pub fn use_rest() {
    set_rest_absent(false);
}

/// JSON Schemas of every option and result. It needs the rest.
#[wasm_bindgen]
pub fn schemas() -> Result<String, JsError> {
    Ok(deferred_in_unit(|| Ok(swathe_recipes::schemas::schemas().to_string()))?)
}

/// From a JSON array of records.
#[wasm_bindgen(js_name = recordsToCsv)]
pub fn records_to_csv(records: &str) -> Result<String, JsError> {
    Ok(swathe_formats::table::csv(&serde_json::from_str::<Vec<_>>(records)?))
}

/// A URL without its login or query.
#[wasm_bindgen]
pub fn shown(url: &str) -> String {
    swathe_job::secrets::shown(url)
}

#[inline(never)]
fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}

/// An error and its advice, as `call` in `pkg/src/engine.ts` catches them.
fn thrown(error: swathe_core::Error) -> String {
    to_json(&(&error, error.advice()))
}

fn internal(cause: impl std::fmt::Display) -> swathe_core::Error {
    swathe_core::ErrorCode::Internal.error(cause.to_string())
}
