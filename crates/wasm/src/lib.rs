//! The boundary with JavaScript: a [`Driver`] for the calling thread, and [`run_unit`] for workers.
//!
//! Actions, results and errors cross it as plain objects, and columns as typed arrays. Values that users wrote, such as
//! a job's options, come in as JSON text, so that they are parsed under the same rules and limits as in a recipe.

mod abort;
mod action;
mod batch;
mod blobs;
mod columns;
mod convert;
mod driver;
mod file;
mod geodesy;
mod hook;
mod host;
mod http;
mod memory;
mod observer;
mod reader;
mod session;
mod worker;

pub use batch::{BatchStep, BatchWindow};
pub use driver::Driver;
use swathe_core::{deferred_in_unit, set_rest_absent, take_rest_missed};
use wasm_bindgen::prelude::*;
pub use worker::run_unit;

#[wasm_bindgen(start)]
fn start() {
    set_rest_absent(true);
}

/// Whether a poll has stopped for want of the rest module since this was last asked.
#[wasm_bindgen(js_name = hasMissedRest)]
pub fn has_missed_rest() -> bool {
    take_rest_missed()
}

/// To be called once the rest module has been instantiated on this instance.
#[wasm_bindgen(js_name = useRest)]
pub fn use_rest() {
    set_rest_absent(false);
}

/// JSON Schemas of every option and result, and of the actions. The rest module must be loaded.
#[wasm_bindgen]
pub fn schemas() -> Result<JsValue, JsError> {
    Ok(deferred_in_unit(|| {
        let mut schemas = swathe_recipes::schemas::schemas();
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        schemas["action"] = generator.into_root_schema_for::<action::Action>().into();
        Ok(convert::to_js(&schemas))
    })?)
}

/// CSV text from a JSON array of records.
#[wasm_bindgen(js_name = recordsToCsv)]
pub fn records_to_csv(records: &str) -> Result<String, JsError> {
    Ok(swathe_formats::table::csv(&serde_json::from_str::<Vec<_>>(records)?))
}

/// A URL without its login or query.
#[wasm_bindgen(js_name = withoutCredentials)]
pub fn without_credentials(url: &str) -> String {
    swathe_job::secrets::shown(url)
}
