//! Writing lines as GeoJSON, in pieces of text that workers print and the driver puts in order.

use serde_json::json;
use swathe_crs::Crs;

use crate::{delimited::fixed, rows::nearest};

/// What ends a feature's positions.
pub const FEATURE_END: &[u8] = b"]}}";
/// What ends the file.
pub const COLLECTION_END: &[u8] = b"\n]}\n";

/// The start of a feature collection. Any CRS but WGS 84 is named as GDAL names it.
pub fn collection_start(crs: Option<&Crs>) -> String {
    let name = crs
        .filter(|crs| crs.epsg() != Some(4326))
        .and_then(|crs| crs.epsg().map(|code| format!("urn:ogc:def:crs:EPSG::{code}")).or(crs.wkt()));
    let crs =
        name.map(|name| format!("\"crs\":{},", json!({ "type": "name", "properties": { "name": name } })));
    format!("{{\"type\":\"FeatureCollection\",{}\"features\":[", crs.unwrap_or_default())
}

/// The start of a line that has one property, on a line of its own. Its positions follow.
pub fn feature_start(property: &str, value: f64) -> String {
    let properties = json!({ property: value });
    format!(
        "\n{{\"type\":\"Feature\",\"properties\":{properties},\"geometry\":{{\"type\":\"LineString\",\"coordinates\":["
    )
}

/// Prints positions to so many decimals, and leaves out any that would repeat the one before. Also returns the length
/// of the first, so that the parts of a line can be joined without repeating it.
pub fn positions(vertices: &[[f64; 2]], decimals: u8) -> (Vec<u8>, usize) {
    let power = 10_u64.pow(decimals.into()) as f64;
    let (mut text, mut first_length, mut previous) = (Vec::with_capacity(26 * vertices.len()), None, None);
    for vertex in vertices {
        let steps = vertex.map(|at| nearest(at * power) as i64);
        if previous.replace(steps) == Some(steps) {
            continue;
        }
        text.extend_from_slice(if text.is_empty() { b"[" } else { b",[" });
        fixed(steps[0], decimals.into(), &mut text);
        text.push(b',');
        fixed(steps[1], decimals.into(), &mut text);
        text.push(b']');
        first_length.get_or_insert(text.len());
    }
    (text, first_length.unwrap_or(0))
}
