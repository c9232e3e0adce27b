//! What the lines above the points declare, such as `# nodata = -1` or `Units: feet`.

use swathe_crs::Unit;

use super::{number::Notation, sample::Sample, units, words::words};

const NODATA: &[&str] = &["nodata", "nodatavalue", "missingvalue", "fillvalue", "nullvalue"];
/// The keys that may give the unit of z, the most specific first.
const Z_UNITS: [&[&str]; 2] = [
    &["verticalunits", "verticalunit", "zunits", "zunit", "depthunits", "elevationunits", "heightunits"],
    &["units", "unit"],
];

/// The z that stands for no data.
pub fn nodata(sample: &Sample) -> Option<f64> {
    let value = stated(sample, NODATA)?;
    Notation::detect([value.as_bytes()].into_iter()).parse(value.as_bytes())
}

/// The unit of heights, if a line above the points gives exactly one unit.
pub fn z_unit(sample: &Sample) -> Option<Unit> {
    let value = Z_UNITS.iter().find_map(|keys| stated(sample, keys))?;
    let is_plain = |word: &String| {
        units::is_only_unit(word) || ["us", "survey", "international"].contains(&word.as_str())
    };
    let words = words(&value);
    let is_one = words.iter().filter(|word| units::is_only_unit(word)).count() == 1;
    units::length(&value).filter(|_| words == ["in"] || (is_one && words.iter().all(is_plain)))
}

/// What follows one of `keys` at the start of a line.
fn stated(sample: &Sample, keys: &[&str]) -> Option<String> {
    let first = sample.points().next()?.place.byte;
    let is_gap = |letter: char| letter.is_whitespace() || ":=,;\"".contains(letter);
    sample.rows.iter().take_while(|row| row.place.byte < first).find_map(|row| {
        let line = String::from_utf8_lossy(row.record.text);
        let line = line.trim_matches(is_gap);
        let mut gaps = line.match_indices(is_gap).map(|(at, _)| line.split_at(at)).take(4);
        let (_, value) = gaps.find(|(key, _)| keys.contains(&words(key).concat().as_str()))?;
        let value = value.trim_matches(is_gap);
        // In `No data value: -1`, the shorter key `No data` matches first and leaves `value`.
        Some(value.strip_prefix("value").unwrap_or(value).trim_matches(is_gap).to_owned())
    })
}
