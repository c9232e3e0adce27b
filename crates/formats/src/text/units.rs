//! The unit and the hemisphere that a column's name states.

use swathe_crs::Unit;

use super::words::{has_any, words};

const US_FOOT: &str = "US survey foot";
const NAUTICAL_MILE: &str = "nautical mile";
/// Each unit's name, then its other spellings.
const LENGTHS: [&[&str]; 12] = [
    &["metre", "m", "metres", "meter", "meters", "metros"],
    &[US_FOOT, "usft", "ftus", "sft", "usfeet"],
    &["foot", "ft", "feet", "ift"],
    &["centimetre", "cm", "centimetres", "centimeter", "centimeters"],
    &["millimetre", "mm", "millimetres", "millimeter", "millimeters"],
    &["kilometre", "km", "kilometres", "kilometer", "kilometers"],
    &["fathom", "fathoms", "fath", "fm", "fms", "ftm"],
    &["yard", "yd", "yds", "yards"],
    &["decimetre", "dm", "decimetres", "decimeter", "decimeters"],
    &["inch", "inches"],
    &["mile", "miles"],
    &[NAUTICAL_MILE, "nmi"],
];
/// The length in metres of each unit that has no EPSG code.
const UNNAMED: [(&str, f64); 4] =
    [("decimetre", 0.1), ("inch", 0.0254), ("mile", 1609.344), (NAUTICAL_MILE, 1852.0)];
/// Spellings that are units only as the last word, as in `z_in` but not `depth in harbour`.
const ENDINGS: [(&str, &str); 2] = [("in", "inch"), ("mi", "mile")];
const OTHER_UNITS: &[&str] = &["deg", "degree", "degrees", "dd", "unit", "units"];
/// For x and for y, the words for the direction of negative values, and then for the other.
const DIRECTIONS: [[&[&str]; 2]; 2] = [
    [&["w", "west", "degw", "oeste", "ouest"], &["e", "east"]],
    [&["s", "south", "degs", "sur", "sud"], &["n", "north"]],
];

/// Whether `text` could appear in a row of units, or in a line of dashes under the header.
pub fn is_unit(text: &str) -> bool {
    let words = words(text);
    words.is_empty()
        || text.starts_with('°')
        || has_any(&words, OTHER_UNITS)
        || LENGTHS.iter().any(|unit| has_any(&words, unit))
        || ENDINGS.iter().any(|&(ending, _)| words == [ending])
}

/// Whether `text` is only a unit, as `m` is and `depth_m` is not. A lone `in` is taken as prose.
pub fn is_only_unit(text: &str) -> bool {
    words(text).len() == 1 && is_unit(text) && !text.eq_ignore_ascii_case("in")
}

/// Whether `text` is only a compass direction.
pub fn is_only_direction(text: &str) -> bool {
    let words = words(text);
    words.len() == 1 && DIRECTIONS.as_flattened().iter().any(|known| has_any(&words, known))
}

/// The unit in a name such as `depth_ft` or `Height (m)`. One in brackets outranks the others.
pub fn length(name: &str) -> Option<Unit> {
    let first_in = |text: &str| {
        words(text).iter().find_map(|word| LENGTHS.iter().find(|unit| unit.contains(&word.as_str())))
    };
    let bracketed = name.split_once(['(', '[']).map_or("", |(_, inside)| inside);
    let ending = |part: &str| {
        let last = words(part).pop()?;
        ENDINGS.iter().find(|(own, _)| *own == last).map(|&(_, unit)| unit)
    };
    let found = first_in(bracketed).or_else(|| first_in(name)).map(|unit| unit[0]);
    let found = match found.or_else(|| name.split(['(', '[', ')', ']']).find_map(ending))? {
        "foot" if has_any(&words(name), &["us", "survey"]) => US_FOOT,
        "mile" if has_any(&words(name), &["nautical"]) => NAUTICAL_MILE,
        found => found,
    };
    let unnamed = UNNAMED.iter().find(|(own, _)| *own == found);
    unnamed.map(|&(name, metres)| Unit { name: name.into(), metres }).or_else(|| Unit::parse(found).ok())
}

/// How a name says that values grow to the west or the south.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reversal {
    /// As in `Lon (W)`, which people also write above negative values.
    Implied,
    /// As in `lon (+W)`.
    Stated,
}

/// Whether a name has either direction of `axis` among its words.
pub fn has_direction(name: &str, axis: usize) -> bool {
    DIRECTIONS[axis].iter().any(|known| has_any(&words(name), known))
}

/// Whether a name says that values grow west (axis 0) or south (axis 1).
pub fn reversal(name: &str, axis: usize) -> Option<Reversal> {
    let (words, [backward, forward]) = (words(name), DIRECTIONS[axis]);
    // In `Lon-W` the dash is a hyphen.
    let has_minus = name.split_once(['(', '[']).is_some_and(|(_, inside)| inside.contains('-'));
    let is_signed = has_minus || has_any(&words, &["neg", "negative"]) || has_any(&words, forward);
    let is_stated = name.contains('+') || has_any(&words, &["pos", "positive"]);
    (has_any(&words, backward) && !is_signed).then_some(if is_stated {
        Reversal::Stated
    } else {
        Reversal::Implied
    })
}
