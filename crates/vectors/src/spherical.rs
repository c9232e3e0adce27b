//! Edges that follow great circles. They are read as straight in degrees, which only short ones are.

use swathe_core::{Result, fail};

use crate::{batch::Batch, geometry::Role};

const RADIUS_METRES: f64 = 6_371_000.0;
/// How far a straight edge may stray from its great circle.
const MOST_METRES: f64 = 10.0;

/// Fails if taking an edge as straight would misplace it.
pub fn check_edges(batch: &Batch) -> Result<()> {
    let paths = batch.rows().flat_map(|row| batch.geometries.paths(row));
    for edge in paths.filter(|&(role, _)| role != Role::Points).flat_map(|(_, path)| path.windows(2)) {
        if !is_nearly_straight(edge[0], edge[1]) {
            let [x, y] = edge[0];
            fail!(
                Unsupported,
                "its edges follow great circles, and the one from {x}, {y} is far from straight in degrees; add \
                 vertices along long edges, and cut features at the antimeridian"
            );
        }
    }
    Ok(())
}

/// Whether the straight edge keeps near the great circle through its ends.
fn is_nearly_straight(from: [f64; 2], to: [f64; 2]) -> bool {
    let across = (to[0] - from[0]).abs();
    // Over so few degrees, the two are within a metre or two at any latitude.
    if across.max((to[1] - from[1]).abs()) < 0.05 {
        return true;
    }
    let at = |share: f64| {
        let [longitude, latitude] =
            [0, 1].map(|axis| (from[axis] + share * (to[axis] - from[axis])).to_radians());
        [latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin()]
    };
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let (a, b) = (at(0.0), at(1.0));
    let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
    let most = MOST_METRES / RADIUS_METRES * dot(normal, normal).sqrt();
    // An edge across the equator strays to both sides, and may meet the great circle at its middle.
    across <= 180.0 && [0.25, 0.5, 0.75].into_iter().all(|share| dot(at(share), normal).abs() <= most)
}
