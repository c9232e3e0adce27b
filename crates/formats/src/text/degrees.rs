//! Longitudes and latitudes that are spread over several columns, or are not in degrees.

use super::{
    names::{self, LATITUDE, LONGITUDE},
    sample::ColumnContent,
    table::SampledTable,
    words::{has_any, words},
};

/// The last word in the names of columns of degrees, of minutes and of seconds.
const PARTS: [&[&str]; 3] = [
    &["d", "deg", "degree", "degrees"],
    &["m", "min", "mins", "minute", "minutes"],
    &["s", "sec", "secs", "second", "seconds"],
];
/// The names of other units of angle, and their sizes in degrees.
const UNITS: [(&[&str], f64); 2] =
    [(&["rad", "radian", "radians"], 1.0_f64.to_degrees()), (&["gon", "grads"], 0.9)];

fn is_part(table: &SampledTable, position: usize, part: usize) -> bool {
    let words = words(table.name(position));
    table.holds(position, ColumnContent::Numbers)
        && words.last().is_some_and(|last| PARTS[part].contains(&last.as_str()))
}

/// The column where an angle starts. This steps back from `LatM`, which holds minutes but looks like metres.
pub fn start(table: &SampledTable, position: usize) -> usize {
    let is_angle =
        |at: &usize| [LONGITUDE, LATITUDE].iter().any(|known| names::is_one_of(table.name(*at), known));
    let before = position.checked_sub(1).filter(is_angle);
    before.filter(|&at| is_part(table, at, 0) && parts(table, at) > 0).unwrap_or(position)
}

/// How many of the columns after one of whole degrees hold minutes and seconds.
pub fn parts(table: &SampledTable, position: usize) -> usize {
    let is_whole = || table.values(position).iter().all(|value| value.fract() == 0.0);
    let is_minimum = (0..table.width()).any(|at| has_any(&words(table.name(at)), &["max"]));
    // A column such as `depth_m` is about something else, and holds no minutes.
    let is_other = |at: usize| {
        let name = table.name(at);
        words(name).len() > 1 && words(name).first() != words(table.name(position)).first()
    };
    let is_own = |&part: &usize| is_part(table, position + part, part) && !is_other(position + part);
    let parts = (1..=2).take_while(is_own).count();
    // The names come first, so that an ordinary file's sample is not parsed again.
    let is_split = parts > 0 && table.holds(position, ColumnContent::Numbers) && !is_minimum && is_whole();
    if is_split { parts } else { 0 }
}

/// The degrees in one unit of a column of this name.
pub fn per_unit(name: &str) -> f64 {
    UNITS.iter().find(|(known, _)| has_any(&words(name), known)).map_or(1.0, |(_, size)| *size)
}

/// Finds the columns of hemisphere letters for x and y: after each, after the pair, before each, or else by name.
/// `spans` holds the first and last column of x and of y.
pub fn hemispheres(table: &SampledTable, spans: [[usize; 2]; 2]) -> [Option<usize>; 2] {
    let beside = [
        spans.map(|[_, last]| last + 1),
        spans.map(|[_, last]| last + 2),
        spans.map(|[first, _]| first.wrapping_sub(1)),
    ];
    let pair =
        beside.into_iter().find(|letters| (0..2).all(|axis| table.has_letters_of(letters[axis], axis)));
    let named = |axis: usize| {
        let is_called_so = |name: &str| {
            let words = words(name);
            matches!(words.concat().as_str(), "ew" | "we" | "ns" | "sn")
                || has_any(&words, &["hem", "hemi", "hemisphere"])
                || names::is_one_of(name, [LONGITUDE, LATITUDE][axis])
        };
        (0..table.width()).find(|&at| is_called_so(table.name(at)) && table.has_letters_of(at, axis))
    };
    pair.map_or_else(|| [0, 1].map(named), |pair| pair.map(Some))
}
