//! What the names in a header mean.

use swathe_crs::Direction;

use super::{
    fields::{Delimiter, Record},
    units::{is_only_direction, is_only_unit, is_unit},
    words::{has_any, words},
};

pub const LONGITUDE: &[&str] =
    &["longitude", "lon", "long", "lng", "decimallongitude", "longitud", "längengrad"];
pub const LATITUDE: &[&str] = &["latitude", "lat", "decimallatitude", "latitud", "breitengrad"];
const DEPTH: &[&str] = &["depth", "sounding", "tiefe", "profondeur", "profundidad"];
const ELEVATION: &[&str] = &["elevation", "elev", "ele", "cota"];

/// Names of x and y. Where a file has several pairs, the earliest here is taken.
const PAIRS: [[&[&str]; 2]; 4] = [
    [&["x", "xcoord"], &["y", "ycoord"]],
    [
        &["easting", "eastings", "east", "rechtswert", "ostwert", "este"],
        &["northing", "northings", "north", "hochwert", "nordwert", "norte"],
    ],
    [LONGITUDE, LATITUDE],
    // Beside another pair, `N` is as likely to be a count or the geoid's height.
    [&["e"], &["n"]],
];
/// Names of z, in the same order of preference.
const HEIGHTS: [&[&str]; 4] = [
    &["z", "zcoord"],
    ELEVATION,
    &["height", "h", "altitude", "alt", "höhe", "hoehe", "topography", "topo", "bathymetry"],
    DEPTH,
];
/// A name with one of these words, such as `sigma_z`, is about a coordinate but is not one.
const QUALIFIERS: &[&str] = &[
    "accuracy",
    "acc",
    "delta",
    "diff",
    "error",
    "err",
    "normal",
    "offset",
    "precision",
    "rms",
    "sd",
    "sigma",
    "std",
    "stddev",
    "uncertainty",
    "velocity",
];
/// Columns that LAS has too, which get LAS's spelling.
const STANDARD: &[&str] = &[
    "intensity",
    "classification",
    "return_number",
    "number_of_returns",
    "gps_time",
    "red",
    "green",
    "blue",
    "user_data",
    "point_source_id",
    "withheld",
    "w",
    "u",
];
/// Numbers that are never coordinates.
const LABELS: &[&str] = &[
    "",
    "id",
    "fid",
    "objectid",
    "index",
    "point",
    "time",
    "class",
    "code",
    "p",
    "pt",
    "pnt",
    "no",
    "nr",
    "num",
    "number",
    "name",
    "station",
    "date",
    "line",
    "desc",
    "description",
];

/// Splits a header into names. With blanks as the delimiter, `Height (m)` is still one name.
pub(super) fn of(record: &Record, delimiter: Delimiter) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for field in &record.fields[..record.filled()] {
        let name = String::from_utf8_lossy(field).replace(char::is_control, " ");
        match names.last_mut() {
            Some(last) if delimiter == Delimiter::BLANKS && name.starts_with(['(', '[']) => *last += &name,
            _ => names.push(name.trim().to_owned()),
        }
    }
    names
}

/// The names with each unit or hemisphere joined to the one before it, as `Lon W Depth m` needs.
pub fn joined(names: &[String]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for name in names {
        let is_angle = |last: &str| is_one_of(last, LONGITUDE) || is_one_of(last, LATITUDE);
        match joined.last_mut() {
            Some(last) if is_only_unit(name) || (is_only_direction(name) && is_angle(last)) => {
                *last += &format!(" {name}");
            }
            _ => joined.push(name.clone()),
        }
    }
    joined
}

/// Whether `name` is one of `aliases`, ignoring its unit. `is_loose` also accepts `POINT_X` or `lat_wgs84`.
fn matches(name: &str, aliases: &[&str], is_loose: bool) -> bool {
    let mut words = words(name.split(['(', '[']).next().unwrap_or_default());
    if is_loose {
        // The letters e, n and h are part of too many other names to count, except beside "utm".
        words.retain(|word| !matches!(word.as_str(), "e" | "n" | "h") || name.to_lowercase().contains("utm"));
        return has_any(&words, aliases) && !has_any(&words, QUALIFIERS);
    }
    let is_alias = |words: &[String]| aliases.contains(&words.concat().as_str());
    is_alias(&words) || (words.pop_if(|last| is_unit(last)).is_some() && is_alias(&words))
}

pub fn is_one_of(name: &str, aliases: &[&str]) -> bool {
    matches(name, aliases, false) || matches(name, aliases, true)
}

/// Which way the column of this name says that z grows. `full_name` includes its row of units.
pub fn direction(name: &str, full_name: &str) -> Direction {
    let words = words(full_name);
    let has = |known: &[&str]| has_any(&words, known);
    let (is_down, is_up) = (has(&["down", "downward", "downwards"]), has(&["up", "upward", "upwards"]));
    let is_negative =
        has(&["neg", "negative"]) || ["(-", "[-", "-ve"].iter().any(|mark| full_name.contains(mark));
    let is_depth = is_one_of(name, DEPTH) && !is_one_of(name, ELEVATION);
    match (is_down, is_up) {
        (true, false) | (false, true) if is_down != is_negative => Direction::Down,
        (true, false) | (false, true) => Direction::Up,
        (false, false) if is_depth && has(&["pos", "positive"]) && !is_negative => Direction::Down,
        _ if is_depth => Direction::Unclear,
        _ if is_one_of(name, ELEVATION) => Direction::Up,
        _ => Direction::Unstated,
    }
}

/// The first column that is called one of `aliases`, with or without a unit.
pub fn exactly(names: &[String], aliases: &[&str]) -> Option<usize> {
    names.iter().position(|name| matches(name, aliases, false))
}

/// The columns with the best claim to be x, y and z. More than one for an axis is a tie.
pub fn axes(names: &[String]) -> [Vec<usize>; 3] {
    axes_beside(names, None)
}

/// Like [`axes`], but x and y come from the pair that includes the column `chosen`, if one does.
pub fn axes_beside(names: &[String], chosen: Option<usize>) -> [Vec<usize>; 3] {
    let find = |aliases, is_loose| -> Vec<usize> {
        (0..names.len()).filter(|&at| matches(&names[at], aliases, is_loose)).collect()
    };
    let pairs = [false, true].map(|is_loose| PAIRS.map(|pair| pair.map(|aliases| find(aliases, is_loose))));
    let pairs = pairs.as_flattened();
    let heights = [false, true].map(|is_loose| HEIGHTS.map(|aliases| find(aliases, is_loose)));
    let alone = |axis: usize| pairs.iter().map(|pair| &pair[axis]).find(|found| !found.is_empty()).cloned();
    let whole = pairs.iter().filter(|pair| pair.iter().all(|found| !found.is_empty()));
    let both = whole.min_by_key(|pair| !pair.iter().flatten().any(|&at| Some(at) == chosen)).cloned();
    let [x, y] = both.unwrap_or_else(|| [0, 1].map(|axis| alone(axis).unwrap_or_default()));
    [x, y, heights.into_iter().flatten().find(|found| !found.is_empty()).unwrap_or_default()]
}

pub fn has_x_and_y(names: &[String]) -> bool {
    let [x, y, _] = axes(names);
    !x.is_empty() && !y.is_empty() && x != y
}

/// The column that the user calls `wanted`: spelled the same, else the same in another case.
pub fn position(names: &[String], wanted: &str) -> Option<usize> {
    let exact = names.iter().position(|name| name == wanted);
    exact.or_else(|| names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase()))
}

/// The standard name for a column, such as `gps_time` for `GpsTime` or `GPS time`.
pub fn standard(name: &str) -> Option<&'static str> {
    let joined = words(name).concat();
    STANDARD.iter().find(|known| known.replace('_', "") == joined).copied()
}

/// Whether a column of this name could hold a coordinate.
pub fn is_open(name: &str) -> bool {
    let words = words(name);
    let is_label =
        words.iter().all(|word| LABELS.contains(&word.as_str())) || LABELS.contains(&words.concat().as_str());
    standard(name).is_none() && !is_label && !has_any(&words, QUALIFIERS)
}
