//! The points that a TIN needs, triangulated a part at a time so that its memory is bounded.

use swathe_core::Extent;

use super::Point;
use super::delaunay::Delaunay;
use super::halo::{Gaps, squared_distance};

/// About the most points in one triangulation, each of which takes up to 300 bytes. Tests have small surveys.
const PART_POINTS: usize = if cfg!(test) { 1500 } else { 1 << 16 };

pub(super) struct Needed<'a> {
    points: &'a [Point],
    /// The index of each needed point, and the square of the distance beyond which it is not needed.
    rows: Vec<(u32, f32)>,
    reach: f64,
}

impl<'a> Needed<'a> {
    /// The points that matter to some places in `core`. `distance` gives the square of a point's from the nearest.
    pub fn of(points: &'a [Point], core: &Extent, reach: f64, distance: impl Fn(&Point) -> f64) -> Self {
        let gaps = Gaps::among(points, core, reach);
        let needed = (0..).zip(points).filter_map(|(row, point)| {
            let limit = gaps.reach_of(point)?;
            (distance(point) <= limit * limit).then(|| (row, ((limit * limit) as f32).next_up()))
        });
        Self { points, rows: needed.collect(), reach }
    }

    /// How many parts to cut each side of the core into.
    pub fn parts(&self) -> usize {
        (1..).find(|parts| parts * parts * PART_POINTS >= self.rows.len()).unwrap_or(1)
    }

    /// A triangulation that is right for the places in one part of the core.
    pub fn triangulate(&self, part: &Extent) -> Delaunay {
        let rows = self.rows.iter().map(|&(row, limit)| (&self.points[row as usize], f64::from(limit)));
        let near = rows.filter(|(point, limit)| squared_distance(part, point) <= *limit);
        let points: Vec<Point> = near.map(|(point, _)| *point).collect();
        let mut delaunay = Delaunay::framing(part, self.reach, points.len());
        delaunay.insert(&points);
        delaunay
    }
}
