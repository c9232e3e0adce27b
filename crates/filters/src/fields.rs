//! The fields of a source's entry.

use serde_json::{Value, json};
use swathe_core::{Arguments, Result, fail};
use swathe_engine::handed::Handed;
use swathe_job::options::{text_of, typed};
use swathe_raster::zone::{Polygons, valid_polygons};
use swathe_sources::source::Source;

/// A field, or else that key of the field `metadata`.
pub fn field_in<'a>(fields: &'a Arguments, key: &str) -> Option<&'a Value> {
    let own = fields.get(key).filter(|value| !value.is_null());
    own.or_else(|| fields.get("metadata")?.get(key)).filter(|value| !value.is_null())
}

pub fn field<'a>(source: &'a Source, key: &str) -> Option<&'a Value> {
    field_in(&Handed::of(source)?.fields, key)
}

/// Whether a value is true, yes or 1, also as text.
pub fn is_true(value: &Value) -> bool {
    let value = typed(&text_of(value));
    value == true || value == 1
}

/// A finite number, also as text.
pub fn number(value: &Value) -> Option<f64> {
    text_of(value).trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether there is a `key`, and that field of the source's entry is true.
pub fn is_marked(source: &Source, key: Option<&str>) -> bool {
    key.and_then(|key| field(source, key)).is_some_and(is_true)
}

/// The polygons of a GeoJSON geometry.
pub fn polygons(geometry: &Value) -> Result<Polygons> {
    let coordinates = match geometry["type"].as_str() {
        Some("Polygon") => json!([geometry["coordinates"]]),
        Some("MultiPolygon") => geometry["coordinates"].clone(),
        _ => Value::Null,
    };
    let Ok(given) = serde_json::from_value::<Vec<Vec<Vec<Vec<f64>>>>>(coordinates) else {
        fail!(InvalidArgument, "its footprint is not a GeoJSON Polygon or MultiPolygon");
    };
    let ring = |ring: Vec<Vec<f64>>| {
        let mut ring: Vec<[f64; 2]> =
            ring.iter().filter_map(|position| position.first_chunk().copied()).collect();
        ring.extend(ring.first().copied().filter(|first| ring.last() != Some(first)));
        Some(ring).filter(|ring| ring.len() >= 4)
    };
    valid_polygons(given.into_iter().map(|rings| rings.into_iter().filter_map(ring).collect()).collect())
}
