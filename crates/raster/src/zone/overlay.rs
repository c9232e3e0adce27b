//! What one set of polygons has in common with another, and what it has besides.

use i_overlay::{
    core::{fill_rule::FillRule, overlay_rule::OverlayRule},
    float::single::SingleFloatOverlay,
};

use super::rings::{Ring, signed_area};

/// Each is an anticlockwise outline and its clockwise holes, as [`valid_polygons`](super::valid_polygons) gives.
pub type Polygons = Vec<Vec<Ring>>;

/// The parts of `subject` that are outside and inside `cover`, whose polygons may overlap.
pub fn split_by(subject: &Polygons, cover: &Polygons) -> [Polygons; 2] {
    if cover.is_empty() {
        return [subject.clone(), Vec::new()];
    }
    [OverlayRule::Difference, OverlayRule::Intersect].map(|rule| {
        let mut polygons = subject.overlay_as::<i64>(cover, rule, FillRule::NonZero);
        polygons.iter_mut().flatten().for_each(|ring| ring.extend(ring.first().copied()));
        polygons
    })
}

/// The area in the plane of the coordinates.
pub fn planar_area(polygons: &Polygons) -> f64 {
    polygons.iter().flatten().map(|ring| signed_area(ring)).sum()
}
