//! Default vertical datums for providers whose files often declare none, chosen by place or by collection.

use serde_json::Value;
use swathe_core::Extent;
use swathe_entries::item::Item;

use crate::yaml::footprint;

pub const FIELD: &str = "default_vert_srs";

/// A stand-in value of [`FIELD`] for USGS heights, which are on NAVD88 except in the places below.
pub const USGS: &str = "usgs";

/// The places where USGS heights are not on NAVD88: west, east, south and north, and the datum there if it is known.
const BEYOND_NAVD88: [([f64; 4], Option<&str>); 8] = [
    // The islands of the Pacific and of the Caribbean each have their own mean sea level.
    ([130.0, 210.0, -20.0, 30.0], Some("MSL")),
    ([-68.5, -64.0, 17.0, 19.0], Some("MSL")),
    // The seamless tiles of Canada and Mexico are made from their own data.
    ([-128.9, -50.0, 50.1, 84.0], None),
    ([-128.9, -96.1, 49.1, 50.1], None),
    ([-86.9, -50.0, 48.1, 50.1], None),
    ([-65.9, -50.0, 42.0, 48.1], None),
    ([-119.0, -86.0, 14.0, 24.9], None),
    ([-119.0, -105.1, 24.9, 29.9], None),
];

/// The vertical datum of a STAC collection at Earth Search, the Planetary Computer or Natural Resources Canada.
pub fn of_collection(id: &str) -> Option<&'static str> {
    match id {
        "cop-dem-glo-30" | "cop-dem-glo-90" => Some("EGM2008"),
        "hrdem-mosaic-1m" | "hrdem-mosaic-2m" => Some("EPSG:6647"),
        "nasadem" | "alos-dem" => Some("EGM96"),
        "3dep-seamless"
        | "3dep-lidar-copc"
        | "3dep-lidar-dtm"
        | "3dep-lidar-dtm-native"
        | "3dep-lidar-dsm" => Some(USGS),
        _ => None,
    }
}

/// Replaces [`USGS`] with the datum at the entry's footprint, or else in the run's `region`.
pub fn settle(item: &mut Item, region: Option<&Extent>) {
    if item.fields.get(FIELD).and_then(Value::as_str) != Some(USGS) {
        return;
    }
    let own =
        item.fields.get("geometry").filter(|own| own["type"] == "Polygon" || own["type"] == "MultiPolygon");
    let place = own.cloned().or_else(|| region.map(footprint::of_box));
    let is_there =
        |edges: [f64; 4]| place.as_ref().is_some_and(|place| footprint::meets(place, &[edges.into()]));
    match BEYOND_NAVD88.iter().find(|(edges, _)| is_there(*edges)).map_or(Some("NAVD88"), |(_, datum)| *datum)
    {
        Some(datum) => item.set(FIELD, datum),
        None => drop(item.fields.shift_remove(FIELD)),
    }
}
