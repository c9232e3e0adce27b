//! How much of a plot the survey covers, judged by the convex hull of the plot's points.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, sort};
use swathe_points::metrics::PointIndex;

use super::shapes::Shape;

/// A plot is probed at so many places along each side of its bounding box.
const PROBES: usize = 96;
/// By chance alone, the hull of a covered plot stays within about so many spacings of its edge.
const SLACK_SPACINGS: f64 = 2.0;
/// An empty part of a plot is outside the survey if it would have held so many points.
const LEAST_MISSING: f64 = 12.0;

/// The convex hull of some points.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hull {
    /// Anticlockwise.
    corners: Vec<[f64; 2]>,
    points: u64,
}

/// Twice the area of a triangle, which is positive if `c` is to the left of the line from `a` to `b`.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

impl Hull {
    /// By Andrew's monotone chain.
    pub fn of(mut places: Vec<[f64; 2]>) -> Self {
        sort::by(&mut places, |a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        let mut corners = Vec::new();
        for _ in 0..2 {
            let start = corners.len();
            for &place in &places {
                while corners[start..].last_chunk().is_some_and(|&[a, b]| turn(a, b, place) <= 0.0) {
                    corners.pop();
                }
                corners.push(place);
            }
            corners.truncate(corners.len() - usize::from(places.len() > 1));
            places.reverse();
        }
        Self { corners, points: places.len() as u64 }
    }

    pub fn add(&mut self, other: Self) {
        let points = self.points + other.points;
        *self = Self { points, ..Self::of([&self.corners[..], &other.corners].concat()) };
    }

    pub fn extent(&self) -> Extent {
        Extent::around(&self.corners)
    }

    /// The share of `shape` that the survey covers. It is 1 unless the points plainly stop short of an edge.
    pub fn share_of(&self, shape: &Shape) -> f64 {
        let edges = || self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        let area: f64 = edges().map(|(&a, &b)| turn(self.corners[0], a, b) / 2.0).sum();
        if area <= 0.0 {
            return 1.0;
        }
        let extent @ Extent { west, east, south, north } = shape.extent();
        // The rows are sheared, so that an edge along x or y does not pass a whole row of probes at once.
        let probe = |at: usize| {
            let (column, row, side) = ((at % PROBES) as f64, (at / PROBES) as f64, PROBES as f64);
            let [across, up] =
                [column + (row + 0.5) / side, row + (column + 0.5) / side].map(|along| along / side);
            (west + across * (east - west), south + up * (north - south))
        };
        let (x, y): (Vec<_>, Vec<_>) = (0..PROBES * PROBES).map(probe).unzip();
        let probes = shape.rows(&PointIndex::new([&x, &y], extent, 1));
        let lengths: Vec<_> =
            edges().map(|(a, b)| ((b[0] - a[0]).powi(2) + (b[1] - a[1]).powi(2)).sqrt()).collect();
        let beyond = |distance: f64| {
            let is_beyond = |&&row: &&u32| {
                let place = [x[row as usize], y[row as usize]];
                edges().zip(&lengths).any(|((&a, &b), length)| turn(a, b, place) < -distance * length)
            };
            probes.iter().filter(is_beyond).count() as f64
        };
        let (all, points) = (probes.len() as f64, self.points as f64);
        let far = beyond(SLACK_SPACINGS * (area / points).sqrt());
        let inside = if far > 0.0 { all - beyond(0.0) } else { all };
        if inside > 0.0 && points * far / inside >= LEAST_MISSING { inside / all } else { 1.0 }
    }
}
