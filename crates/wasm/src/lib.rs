//! The boundary with JavaScript: a [`Driver`] for the calling thread, and [`run_unit`] for workers.
//!
//! Actions, results and errors cross it as plain objects, and columns as typed arrays. Values that users wrote, such as
//! a job's options, come in as JSON text, so that they are parsed under the same rules and limits as in a recipe.

mod abort;
mod action;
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

pub use driver::Driver;
use swathe_core::{deferred_in_unit, seams};
use wasm_bindgen::prelude::*;
pub use worker::run_unit;

#[wasm_bindgen(start)]
fn start() {
    seams::close_all();
}

/// The seams at which code has stopped for want of a part, since this was last asked.
#[wasm_bindgen(js_name = takeMissedSeams)]
pub fn take_missed_seams() -> Option<Vec<usize>> {
    Some(seams::take_missed()).filter(|missed| !missed.is_empty())
}

/// To be called once this instance has every part that lies beyond the seam.
#[wasm_bindgen(js_name = openSeam)]
pub fn open_seam(seam: usize) {
    seams::open(seam);
}

/// JSON Schemas of every option and result, and of the actions. Every part must be loaded.
#[wasm_bindgen]
pub fn schemas() -> Result<JsValue, JsError> {
    Ok(deferred_in_unit(|| {
        let mut schemas = swathe_recipes::schemas::schemas();
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        schemas["action"] = generator.into_root_schema_for::<action::Action>().into();
        Ok(convert::to_js(&schemas))
    })?)
}

/// A URL without its login or query.
#[wasm_bindgen(js_name = withoutCredentials)]
pub fn without_credentials(url: &str) -> String {
    swathe_job::secrets::shown(url)
}
