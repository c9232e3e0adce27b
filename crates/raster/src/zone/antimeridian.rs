//! Which way an edge runs whose longitudes are over 180 degrees apart. Zones, clips and regions all ask here.
//!
//! From 170 to -170 is 340 degrees by the letter of GeoJSON, and 20 to most of those who write it. Such an edge
//! crosses the antimeridian where the rest of its ring shows that, and is refused where it does not.

use swathe_core::{Extent, Result, fail};

use super::rings::{Ring, close_at_pole, shifted, signed_area, unwrap};

/// A ring that is drawn in steps of no more degrees than this has no edge across the whole map.
const STEP: f64 = 10.0;
/// A ring that fits in a square of this side is believed, if it also runs the way that GeoJSON's outlines do.
const LOCAL: f64 = 45.0;
/// A ring that is this many times as high as it is wide is the gap between the ends of a box of nearly the world.
const SLIVER: f64 = 10.0;
/// A ring may circle a pole in three steps, if it stays beyond this latitude.
const POLAR: f64 = 60.0;

/// Makes the longitudes of an outline and its holes continuous, so that they may run on past 180. Returns whether
/// the outline crosses the antimeridian.
pub fn unwrap_polygon(polygon: &mut [Ring]) -> Result<bool> {
    let Some((outline, holes)) = polygon.split_first_mut() else { return Ok(false) };
    let crosses = unwrap_if_shown(outline)?;
    let around = if holes.is_empty() { Extent::EMPTY } else { Extent::around(&*outline) };
    for hole in holes {
        if crosses {
            unwrap_ring(hole);
        } else {
            unwrap_if_shown(hole)?;
        }
        // A hole may be written on the other side of the antimeridian from its outline.
        let own = Extent::around(&*hole);
        let is_within = |turn: &f64| own.west + turn >= around.west && own.east + turn <= around.east;
        if let Some(turn) = [0.0, 360.0, -360.0].into_iter().find(is_within).filter(|&turn| turn != 0.0) {
            *hole = shifted(hole, turn);
        }
    }
    Ok(crosses)
}

/// Takes each doubtful edge the short way, and closes a ring that then circles a pole. Returns whether it does.
pub fn unwrap_ring(ring: &mut Ring) -> bool {
    let circles =
        !unwrap(ring, 360.0, is_doubtful) && !unwrap(ring, 360.0, |from, to| (to - from).abs() > 180.0);
    if circles {
        close_at_pole(ring);
    }
    circles
}

/// An edge that spans the world is as written. So is a long one that ends on or beyond the antimeridian, since its
/// writer knew of that, unless the other way is far shorter.
fn is_doubtful(from: f64, to: f64) -> bool {
    let least = if from.abs().max(to.abs()) < 180.0 { 180.0 } else { 270.0 };
    (to - from).abs() > least && (to - from).abs() < 360.0 - 1e-6
}

/// Returns whether the ring crosses the antimeridian.
fn unwrap_if_shown(ring: &mut Ring) -> Result<bool> {
    let mut longitudes = ring.windows(2).map(|edge| [edge[0][0], edge[1][0]]);
    let Some([from, to]) = longitudes.find(|&[from, to]| is_doubtful(from, to)) else { return Ok(false) };
    let written = ring.len();
    let circles = unwrap_ring(ring);
    let (drawn, extent) = (&ring[..written], Extent::around(&ring[..written]));
    let longest =
        |axis: usize| drawn.windows(2).map(|edge| (edge[1][axis] - edge[0][axis]).abs()).fold(0.0, f64::max);
    let [width, height] = [extent.east - extent.west, extent.north - extent.south];
    let is_local = width.max(height) <= LOCAL && signed_area(ring) > 0.0;
    let is_polar = circles && longest(0) <= 120.0 && (extent.south >= POLAR || extent.north <= -POLAR);
    if height > SLIVER * width || !(longest(0).max(longest(1)) <= STEP || is_local || is_polar) {
        let [west, east] = [from.min(to), from.max(to)];
        fail!(
            InvalidRegion,
            "its edge between longitudes {west} and {east} may or may not cross the antimeridian; add a vertex at \
             {} if it does not, or if it does, add 360 to the longitudes beyond it, so that {west} is {}",
            west.midpoint(east) as i32,
            west + 360.0
        );
    }
    // Whichever side it started on, it now lies as regions are written.
    let turn = if extent.west < -180.0 { 360.0 } else { 0.0 } - if extent.east > 360.0 { 360.0 } else { 0.0 };
    if !circles {
        *ring = shifted(ring, turn);
    }
    Ok(true)
}
