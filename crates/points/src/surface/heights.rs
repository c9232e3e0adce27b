//! Heights above a TIN of the ground.

use swathe_core::Extent;

use super::Point;
use super::enclosing::Enclosing;
use super::extrapolate::Extrapolator;
use super::halo::squared_distance;
use super::needed::Needed;
use super::terrain::Terrain;
use super::triangle::TinLimits;
use crate::tile::marked_rows;

/// If one place in so many is a point of the ground, a search from each of the others costs less than triangulating.
const MOSTLY_GROUND: usize = 2;

/// How far each point of the columns is above the TIN of `ground`, or NaN where the ground is not known.
/// Of ground points that share x and y, the lowest counts.
pub fn heights(ground: &[Point], x: &[f64], y: &[f64], z: &[f64], limits: TinLimits) -> Vec<f64> {
    above(ground, [x, y, z], limits, x.len().div_ceil(MOSTLY_GROUND))
}

/// Triangles are sought from the points if at least `dense` points of the ground are among them.
pub(super) fn above(ground: &[Point], [x, y, z]: [&[f64]; 3], limits: TinLimits, dense: usize) -> Vec<f64> {
    let (core, place) = (Extent::of(x, y), |&row: &u32| [x[row as usize], y[row as usize]]);
    let mut heights = vec![f64::NAN; x.len()];
    let (mut rows, mut to_rest) = (marked_rows(x.iter().zip(y).map(|(&x, &y)| core.contains(x, y))), None);
    if let Some(mut enclosing) = Enclosing::new(ground, &core, limits.max_edge, dense) {
        rows.retain(|row| {
            let found = enclosing.point_height(place(row)).or_else(|| enclosing.height(place(row)));
            heights[*row as usize] = found.unwrap_or(f64::NAN);
            found.is_none()
        });
        to_rest = (!rows.is_empty()).then(|| enclosing.grid().squared_distances(&mut rows.iter().map(place)));
    }
    if !rows.is_empty() {
        let needed = Needed::of(ground, &core, limits.reach(), |point| {
            squared_distance(&core, point).max(to_rest.as_ref().map_or(0.0, |distance| distance(point)))
        });
        for Part { extent, rows } in divide([x, y], rows, &core, needed.parts()) {
            Terrain::new(needed.triangulate(&extent), extent, limits.max_edge).heights(
                [x, y],
                &rows,
                &mut heights,
            );
        }
    }
    heights.iter_mut().zip(z).for_each(|(height, z)| *height = z - *height);

    let unknown = marked_rows(heights.iter().map(|height| height.is_nan()));
    let mut outside = Extrapolator::new(ground, unknown.iter().map(place), limits.margin);
    for (row, at) in unknown.iter().map(|row| (*row as usize, place(row))) {
        // Arithmetic may give a NaN of either sign, depending on the processor.
        let found = outside.as_mut().map(|outside| z[row] - outside.height(at));
        heights[row] = found.filter(|height| !height.is_nan()).unwrap_or(f64::NAN);
    }
    heights
}

/// Some places that are near each other.
#[derive(Clone)]
struct Part {
    extent: Extent,
    rows: Vec<u32>,
}

/// Shares out the places in `core` by cutting each of its sides into `cuts` lengths.
fn divide([x, y]: [&[f64]; 2], rows: Vec<u32>, core: &Extent, cuts: usize) -> Vec<Part> {
    if cuts == 1 {
        return vec![Part { extent: *core, rows }];
    }
    let mut parts = vec![Part { extent: Extent::EMPTY, rows: Vec::new() }; cuts * cuts];
    let per_unit = [core.east - core.west, core.north - core.south].map(|side| cuts as f64 / side);
    let cut = |position: f64| (position as u32 as usize).min(cuts - 1);
    for row in rows {
        let (x, y) = (x[row as usize], y[row as usize]);
        let part =
            &mut parts[cut((y - core.south) * per_unit[1]) * cuts + cut((x - core.west) * per_unit[0])];
        part.rows.push(row);
        if !part.extent.contains(x, y) {
            part.extent = part.extent.union(&[x, x, y, y].into());
        }
    }
    parts.retain(|part| !part.rows.is_empty());
    parts
}
