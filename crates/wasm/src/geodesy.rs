//! Questions about a CRS, which need no host.

use swathe_core::deferred_in_unit;
use swathe_sources::geodesy;
use wasm_bindgen::prelude::*;

use crate::convert::{thrown, to_js};

#[wasm_bindgen(js_name = crsInfo)]
pub fn crs_info(crs: &str) -> Result<JsValue, JsValue> {
    geodesy::crs_info(crs).map(|info| to_js(&info)).map_err(thrown)
}

#[wasm_bindgen(js_name = searchCrs)]
pub fn search_crs(text: &str, limit: usize) -> Result<JsValue, JsValue> {
    deferred_in_unit(|| Ok(to_js(&geodesy::search_crs(text, limit)))).map_err(thrown)
}

/// `line` is x, y, x, y and so on.
#[wasm_bindgen(js_name = groundLengths)]
pub fn ground_lengths(crs: &str, line: &[f64]) -> Result<JsValue, JsValue> {
    deferred_in_unit(|| Ok(to_js(&geodesy::ground_lengths(crs, line.as_chunks().0)?))).map_err(thrown)
}
