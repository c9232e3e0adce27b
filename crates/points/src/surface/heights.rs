//! Heights above a TIN of the ground.

use swathe_core::Extent;

use super::Point;
use super::extrapolate::Extrapolator;
use super::halo::squared_distance;
use super::needed::Needed;
use super::terrain::Terrain;
use super::triangle::TinLimits;

/// How far each point of the columns is above the TIN of `ground`, or NaN where the ground is not known.
/// Of ground points that share x and y, the lowest counts.
pub fn heights(ground: &[Point], x: &[f64], y: &[f64], z: &[f64], limits: TinLimits) -> Vec<f64> {
    let places = || x.iter().zip(y).map(|(&x, &y)| [x, y]);
    let core = Extent::of(x, y);
    let needed = Needed::of(ground, &core, limits.reach(), |point| squared_distance(&core, point));
    let mut heights = vec![f64::NAN; x.len()];
    for Part { extent, rows } in divide(places(), &core, needed.parts()) {
        let mut terrain = Terrain::new(needed.triangulate(&extent), extent, limits.max_edge);
        for row in rows.into_iter().map(|row| row as usize) {
            heights[row] = z[row] - terrain.height([x[row], y[row]]);
        }
    }

    let unknown = places().zip(&heights).filter(|(_, height)| height.is_nan()).map(|(at, _)| at);
    let mut outside = Extrapolator::new(ground, unknown, limits.margin);
    for ((height, at), z) in heights.iter_mut().zip(places()).zip(z).filter(|row| row.0.0.is_nan()) {
        // Arithmetic may give a NaN of either sign, depending on the processor.
        let found = outside.as_mut().map(|outside| z - outside.height(at));
        *height = found.filter(|height| !height.is_nan()).unwrap_or(f64::NAN);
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
fn divide(places: impl Iterator<Item = [f64; 2]>, core: &Extent, cuts: usize) -> Vec<Part> {
    let mut parts = vec![Part { extent: Extent::EMPTY, rows: Vec::new() }; cuts * cuts];
    let per_unit = [core.east - core.west, core.north - core.south].map(|side| cuts as f64 / side);
    let cut = |position: f64| (position as u32 as usize).min(cuts - 1);
    for (row, [x, y]) in (0..).zip(places).filter(|(_, [x, y])| core.contains(*x, *y)) {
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
