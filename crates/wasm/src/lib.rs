//! The boundary with JavaScript: a [`Driver`] for the calling thread, and [`run_unit`] for workers.
//! Jobs, results and errors cross it as JSON text, and columns as typed arrays.

mod batch;
mod driver;
mod hook;
mod host;
mod http;
mod reader;
mod worker;

pub use batch::BatchWindow;
pub use driver::Driver;
use wasm_bindgen::prelude::*;
pub use worker::run_unit;

/// Growing memory is slow, and the allocator would do it 64 KiB at a time. Untouched pages cost nothing.
#[wasm_bindgen(start)]
fn grow_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(24 << 20)));
}

/// JSON Schemas of every option and result.
#[wasm_bindgen]
pub fn schemas() -> String {
    swathe_pipeline::schemas().to_string()
}

/// From a JSON array of records.
#[wasm_bindgen(js_name = recordsToCsv)]
pub fn records_to_csv(records: &str) -> Result<String, JsError> {
    Ok(swathe_pipeline::records_to_csv(&serde_json::from_str::<Vec<_>>(records)?))
}

#[inline(never)]
fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}

fn internal(cause: impl std::fmt::Display) -> swathe_core::Error {
    swathe_core::ErrorCode::Internal.error(cause.to_string())
}
