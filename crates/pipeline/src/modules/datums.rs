//! The vertical datums of providers whose files often declare none, where that depends on the place or the collection.

use serde_json::Value;
use swathe_core::Extent;

use super::yaml::footprint;
use crate::stages::Item;

pub const FIELD: &str = "default_vert_srs";

/// A value of [`FIELD`] that stands for one datum or another, by where an entry is.
struct Regional {
    name: &'static str,
    usual: &'static str,
    /// West, east, south and north, and the datum there if it is known.
    exceptions: &'static [([f64; 4], Option<&'static str>)],
}

const REGIONAL: [Regional; 2] = [
    Regional {
        name: "usgs",
        usual: "NAVD88",
        exceptions: &[
            // The islands of the Pacific and of the Caribbean each have their own mean sea level.
            ([130.0, 210.0, -20.0, 30.0], Some("MSL")),
            ([-68.5, -64.0, 17.0, 19.0], Some("MSL")),
            // The seamless tiles of Canada are made from its own data.
            ([-128.9, -50.0, 50.1, 84.0], None),
        ],
    },
    // The Great Lakes have no tide.
    Regional { name: "nos", usual: "MLLW", exceptions: &[([-93.0, -75.0, 41.2, 49.5], Some("Low Water"))] },
];

/// Of the STAC collections of heights at Earth Search and the Planetary Computer.
pub fn of_collection(id: &str) -> Option<&'static str> {
    match id {
        "cop-dem-glo-30" | "cop-dem-glo-90" => Some("EGM2008"),
        "nasadem" | "alos-dem" => Some("EGM96"),
        "3dep-seamless"
        | "3dep-lidar-copc"
        | "3dep-lidar-dtm"
        | "3dep-lidar-dtm-native"
        | "3dep-lidar-dsm" => Some("usgs"),
        _ => None,
    }
}

/// Replaces the name of a regional datum with the datum at the entry's footprint, or else in the run's `region`.
pub fn settle(item: &mut Item, region: Option<&Extent>) {
    let name = item.fields.get(FIELD).and_then(Value::as_str);
    let Some(regional) = REGIONAL.iter().find(|regional| Some(regional.name) == name) else { return };
    let own =
        item.fields.get("geometry").filter(|own| own["type"] == "Polygon" || own["type"] == "MultiPolygon");
    let place = own.cloned().or_else(|| region.map(footprint::of_box));
    let is_there =
        |edges: [f64; 4]| place.as_ref().is_some_and(|place| footprint::meets(place, &[edges.into()]));
    match regional
        .exceptions
        .iter()
        .find(|(edges, _)| is_there(*edges))
        .map_or(Some(regional.usual), |(_, datum)| *datum)
    {
        Some(datum) => item.set(FIELD, datum),
        None => drop(item.fields.shift_remove(FIELD)),
    }
}
