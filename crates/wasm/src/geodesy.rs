//! Questions about a CRS, which need no host.

use wasm_bindgen::prelude::*;

use crate::{thrown, to_json};

#[wasm_bindgen(js_name = crsInfo)]
pub fn crs_info(crs: &str) -> Result<String, String> {
    swathe_sources::geodesy::crs_info(crs).map(|info| to_json(&info)).map_err(thrown)
}

#[wasm_bindgen(js_name = searchCrs)]
pub fn search_crs(text: &str, limit: usize) -> String {
    to_json(&swathe_sources::geodesy::search_crs(text, limit))
}

/// `line` is x, y, x, y and so on.
#[wasm_bindgen(js_name = groundLengths)]
pub fn ground_lengths(crs: &str, line: &[f64]) -> Result<String, String> {
    swathe_sources::geodesy::ground_lengths(crs, line.as_chunks().0)
        .map(|lengths| to_json(&lengths))
        .map_err(thrown)
}
