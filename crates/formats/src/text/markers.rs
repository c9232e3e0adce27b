//! Numbers that stand for no data, such as -9999. Text has no place to declare them.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Remedy, Result, fail, min_max};

use crate::{Correction, Decoded};

/// No coordinate is this large. GDAL, NetCDF and Surfer each have a marker beyond it.
const HUGE: f64 = 1e20;
/// Hardly ever heights, unless others come close. The first is the highest.
const USUAL: [f64; 15] = [
    -9999.0,
    -9999.9,
    -9999.99,
    -9999.999,
    -32767.0,
    -32768.0,
    -99999.0,
    -99999.9,
    -99999.99,
    -999_999.0,
    -9_999_999.0,
    -2_147_483_647.0,
    -2_147_483_648.0,
    -1e10,
    1e10,
];
/// Heights, unless no other comes close.
const DOUBTFUL: [f64; 12] = [
    -999.0, -999.25, -999.9, -999.99, -999.999, 9999.0, 9999.9, 9999.99, 32767.0, 65535.0, 99999.0, 999_999.0,
];
/// Another value comes close to a marker if it is at least this share of it.
const CLOSE: f64 = 0.5;
/// Among heights on both sides of it, a marker shows by being on this many lines, and on one in this many.
const OFTEN_LINES: usize = 8;
const OFTEN_ONE_IN: usize = 20;

/// Which points are empty.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Markers {
    /// The z that the user names.
    pub stated: Option<f64>,
    pub finds_others: bool,
}

impl Markers {
    /// Removes the points that have a marker for their height or their place, and counts them.
    pub fn leave_out(self, Decoded { chunk, bounds, .. }: &mut Decoded, is_in_degrees: bool) -> Result<u64> {
        let stated = Correction { nodata: self.stated, ..Correction::NONE }.apply(chunk)?;
        // The bounds spare nearly every piece the search.
        let may_have_any = stated > 0 || bounds.iter().any(|&edge| is_suspect(edge)) || bounds[4] < USUAL[0];
        Ok(stated
            + if self.finds_others && may_have_any { leave_out_found(chunk, is_in_degrees)? } else { 0 })
    }
}

pub fn is_usual(value: f64) -> bool {
    value.abs() >= HUGE || USUAL.contains(&value)
}

fn is_suspect(value: f64) -> bool {
    is_usual(value) || DOUBTFUL.contains(&value)
}

fn leave_out_found(chunk: &mut Chunk, is_in_degrees: bool) -> Result<u64> {
    let [x, y, z] = chunk.floats(["x", "y", "z"])?;
    let (of_height, of_place) = (in_heights(z)?, in_place(y));
    let has_any = |values: &[f64]| is_in_degrees && min_max(values).into_iter().any(is_usual);
    if of_height.is_empty() && of_place.is_empty() && !has_any(x) {
        return Ok(0);
    }
    let is_marked = |row: usize| {
        of_height.contains(&z[row])
            || z[row].abs() >= HUGE
            || (of_place.contains(&y[row]) && x[row] == y[row])
            || (is_in_degrees && (is_usual(x[row]) || is_usual(y[row])))
    };
    let keep: Vec<bool> = (0..z.len()).map(|row| !is_marked(row)).collect();
    Ok(chunk.retain(&keep))
}

/// The markers among a piece's heights. It is an error if one could as well be a height.
fn in_heights(z: &[f64]) -> Result<Vec<f64>> {
    let mut markers = Vec::new();
    for Suspect { value, is_apart } in suspects(z) {
        if is_usual(value) != is_apart {
            let marks = Remedy::reader("nodata", "leave out the points that have it").value(value);
            let keep = Remedy::reader("keep_markers", "read it as a height");
            fail!(InvalidArgument, [marks, keep], "z is {value} on some lines, which may stand for no data");
        }
        markers.extend(is_apart.then_some(value));
    }
    Ok(markers)
}

fn in_place(y: &[f64]) -> Vec<f64> {
    let is_marker = |suspect: &Suspect| suspect.is_apart && is_usual(suspect.value);
    suspects(y).into_iter().filter(is_marker).map(|suspect| suspect.value).collect()
}

struct Suspect {
    value: f64,
    /// Whether no ordinary value comes close to it.
    is_apart: bool,
}

/// The values that are often markers, once each, but for those that are at home among the others.
fn suspects(values: &[f64]) -> Vec<Suspect> {
    let ends = min_max(values);
    let is_often = |marker: &f64| {
        let count = || values.iter().filter(|value| *value == marker).count();
        (ends[0]..ends[1]).contains(marker) && count() >= OFTEN_LINES.max(values.len() / OFTEN_ONE_IN)
    };
    let often: Vec<f64> = USUAL.into_iter().filter(is_often).collect();
    if values.is_empty() || (often.is_empty() && !ends.into_iter().any(is_suspect)) {
        return Vec::new();
    }
    let (mut found, ordinary): (Vec<f64>, Vec<f64>) = values.iter().partition(|&&value| is_suspect(value));
    let [low, high] = min_max(&ordinary);
    found.retain(|value| value.abs() < HUGE && !(low..=high).contains(value));
    found.extend(ends.into_iter().filter(|end| end.abs() >= HUGE).chain(often));
    found.sort_by(f64::total_cmp);
    found.dedup();
    let suspect = |value: f64| {
        let reach = if value < 0.0 { -low } else { high };
        Suspect { value, is_apart: value.abs() >= HUGE || reach < CLOSE * value.abs() }
    };
    found.into_iter().map(suspect).collect()
}
