//! Figures and names as a report shows them.

use swathe_core::{Extent, Grouped};

/// What a table shows for a figure that is not known.
pub const UNKNOWN: &str = "–";

pub fn area(square_metres: f64) -> String {
    match square_metres {
        1e6.. => format!("{:.2} km²", square_metres / 1e6),
        _ => format!("{} m²", Grouped(square_metres.round() as u64)),
    }
}

/// With about three digits, however sparse the points.
pub fn density(per_square_metre: Option<f64>) -> String {
    match per_square_metre {
        Some(value @ 10.0..) => format!("{value:.1}"),
        Some(value @ 0.1..) => format!("{value:.2}"),
        Some(value) => format!("{value:.5}"),
        None => UNKNOWN.to_owned(),
    }
}

/// To about a metre.
pub fn coordinate(value: f64, is_geographic: bool) -> String {
    format!("{value:.*}", if is_geographic { 5 } else { 0 })
}

pub fn centre(extent: &Extent, is_geographic: bool) -> String {
    extent.centre().map(|value| coordinate(value, is_geographic)).join(", ")
}

/// The meaning that LAS gives a class.
pub fn class_name(class: u8) -> &'static str {
    match class {
        0 => "Never classified",
        1 => "Unclassified",
        2 => "Ground",
        3 => "Low vegetation",
        4 => "Medium vegetation",
        5 => "High vegetation",
        6 => "Building",
        7 => "Low noise",
        9 => "Water",
        10 => "Rail",
        11 => "Road surface",
        13 | 14 => "Wire",
        15 => "Transmission tower",
        17 => "Bridge deck",
        18 => "High noise",
        64.. => "User defined",
        _ => "Other",
    }
}

/// The folder that all names start with, which a table need not repeat.
pub fn shared_folder<'a>(mut names: impl Iterator<Item = &'a str>) -> &'a str {
    let folder_of = |name: &'a str| &name[..name.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
    let mut folder = folder_of(names.next().unwrap_or_default());
    for name in names {
        while !name.starts_with(folder) {
            folder = folder_of(&folder[..folder.len() - 1]);
        }
    }
    folder
}

/// Text that stays text in HTML, within an element or a quoted attribute.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
