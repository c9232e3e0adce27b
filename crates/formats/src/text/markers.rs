//! Finding the markers of no data in text, which seldom declares them.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Remedy, Result, fail, min_max};

use super::unnamed::MAP_COORDINATES;
use crate::{
    Correction, Decoded,
    markers::{REACH, is_apart, is_usual, kind},
};

/// Between these, a marker is looked for only as the least or the greatest height.
const COMMON_HEIGHTS: [f64; 2] = [-999.0, 9999.0];
/// A value is "near" a marker within this fraction of the marker's size.
const NEAR: f64 = 0.01;
/// A value looks like a marker if it is on more lines than this, and `OFTEN_TIMES` as many as any height near it.
const OFTEN_LINES: usize = 7;
const OFTEN_TIMES: usize = 4;

/// The nodata rules for a text file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Markers {
    /// The z that the user or the file names.
    pub stated: Option<f64>,
    pub finds_others: bool,
}

impl Markers {
    /// Removes the points that have a marker in x, y or z, and returns how many there were.
    pub fn leave_out(self, Decoded { chunk, bounds, .. }: &mut Decoded, is_in_degrees: bool) -> Result<u64> {
        let stated = Correction { nodata: self.stated, ..Correction::NONE }.apply(chunk)?;
        if !self.finds_others {
            return Ok(stated);
        }
        // Nearly every piece can skip the search, because its bounds show that it has no marker.
        let has_any = |edges: &[f64]| stated > 0 || edges.iter().any(|&edge| kind(edge).is_some());
        let is_wide = bounds[4] < COMMON_HEIGHTS[0] || bounds[5] > COMMON_HEIGHTS[1];
        let placed = if has_any(&bounds[..4]) { leave_out_places(chunk, is_in_degrees)? } else { 0 };
        Ok(stated + placed + if is_wide || has_any(&bounds[4..]) { leave_out_heights(chunk)? } else { 0 })
    }
}

fn ordinary(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|&value| kind(value).is_none()).collect()
}

fn leave_out_places(chunk: &mut Chunk, is_in_degrees: bool) -> Result<u64> {
    let [x, y] = chunk.floats(["x", "y"])?;
    let [x_ends, y_ends] = [&*x, &*y].map(|values| min_max(&ordinary(values)));
    let is_off_map = |value: f64, [low, high]: [f64; 2]| {
        (MAP_COORDINATES..=high).contains(&low) && value < 0.0 && kind(value).is_some()
    };
    let is_marked = |x: f64, y: f64| {
        (x == y && is_usual(y) && is_apart(y, y_ends))
            || (is_in_degrees && (is_usual(x) || is_usual(y)))
            || is_off_map(x, x_ends)
            || is_off_map(y, y_ends)
    };
    let keep: Vec<bool> = x.iter().zip(y.iter()).map(|(&x, &y)| !is_marked(x, y)).collect();
    Ok(chunk.retain(&keep))
}

/// Removes the points whose z is a marker. Fails if a value could as well be a marker as a height.
fn leave_out_heights(chunk: &mut Chunk) -> Result<u64> {
    let [z] = chunk.floats(["z"])?;
    let mut suspects: Vec<f64> = z.iter().copied().filter(|&value| kind(value).is_some()).collect();
    if suspects.is_empty() {
        return Ok(0);
    }
    suspects.sort_by(f64::total_cmp);
    suspects.dedup();
    let ends = min_max(&ordinary(z));
    let is_marker = |value: f64| is_usual(value) && is_apart(value, ends);
    if let Some(value) = suspects.iter().find(|&&value| !is_marker(value) && !is_height(value, z)) {
        let marks = Remedy::reader("nodata", "leave out the points that have it").value(value);
        let keep = Remedy::reader("keep_markers", "read it as a height");
        fail!(InvalidArgument, [marks, keep], "z is {value} on some lines, which may stand for no data");
    }
    let keep: Vec<bool> = z.iter().map(|&value| !is_marker(value)).collect();
    Ok(chunk.retain(&keep))
}

/// Whether `suspect` behaves like the heights around it.
fn is_height(suspect: f64, z: &[f64]) -> bool {
    let is_within =
        |value: f64, share: f64| (value - suspect).abs() <= share * suspect.abs() && kind(value).is_none();
    let mut near: Vec<f64> = z.iter().copied().filter(|&value| is_within(value, NEAR)).collect();
    near.sort_by(f64::total_cmp);
    let commonest = near.chunk_by(|one, other| one == other).map(<[f64]>::len).max().unwrap_or(0);
    if z.iter().filter(|&&value| value == suspect).count() > OFTEN_LINES.max(OFTEN_TIMES * commonest) {
        return false;
    }
    if !is_usual(suspect) {
        return z.iter().any(|&value| is_within(value, REACH));
    }
    // If consecutive lines are neighbours on the ground, a real height will not be a spike.
    let mut runs = z.to_vec();
    runs.dedup();
    let is_spike = |at: &usize| {
        let beside = [at.wrapping_sub(1), at + 1].map(|at| runs.get(at));
        !beside.into_iter().flatten().any(|&value| (value - suspect).abs() <= 10.0 * NEAR * suspect.abs())
    };
    let is_ordered = !(0..runs.len()).filter(is_spike).any(|at| is_within(runs[at], NEAR));
    // Values very close to the suspect are no evidence, since -9998 and -9997 may be codes too.
    let has_company = z.iter().any(|&value| is_within(value, REACH) && !is_within(value, NEAR / 10.0));
    has_company
        && !near.is_empty()
        && !(is_ordered && (0..runs.len()).filter(|&at| runs[at] == suspect).any(|at| is_spike(&at)))
}
