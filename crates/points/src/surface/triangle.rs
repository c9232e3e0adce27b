//! One triangle of a TIN: whether it is small enough to use, and the heights on it.

use std::hint::select_unpredictable;

use robust::{Coord, orient2d};
use serde::{Deserialize, Serialize};

use super::Point;

/// The widest circumcircle of a usable triangle, in longest edges. Every acute triangle is within 1.16.
const DIAMETER: f64 = 1.25;
/// The widest circumcircle again, with room for rounding.
const REACH: f64 = 1.26;
/// Three times the greatest error in a cross product of rounded differences, as a share of its two terms.
pub(super) const DOUBT: f64 = 1e-15;

/// How far a TIN may stretch from its points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TinLimits {
    /// A triangle with a longer edge is left out. So is a sliver whose circumcircle is over 1.25 times as
    /// wide, because points at any distance could decide whether that is a Delaunay triangle.
    pub max_edge: f64,
    /// A place in no triangle takes its height from the points within this distance, if there are any.
    pub margin: f64,
}

impl TinLimits {
    /// No point further than this from a place affects the height there.
    pub fn reach(&self) -> f64 {
        (self.max_edge * REACH).max(self.margin)
    }
}

/// Positive if `at` is left of the line from `from` to `to`, and zero if on it. The sign is exact.
#[inline]
pub(super) fn side(from: &Point, to: &Point, at: [f64; 2]) -> f64 {
    // `orient2d` has the same shortcut, but reaches it by branches that cannot be predicted.
    let [left, right] = [(from[0] - at[0]) * (to[1] - at[1]), (from[1] - at[1]) * (to[0] - at[0])];
    if (left - right).abs() > DOUBT * (left.abs() + right.abs()) {
        return left - right;
    }
    orient2d(Coord { x: from[0], y: from[1] }, Coord { x: to[0], y: to[1] }, Coord { x: at[0], y: at[1] })
}

/// The position of the westernmost corner, or of the southernmost of those.
#[inline]
pub(super) fn first_corner(corners: &[Point]) -> usize {
    let precedes = |a: &Point, b: &Point| (a[0] < b[0]) | (a[0] == b[0]) & (a[1] < b[1]);
    let first = |least: usize, index: usize| {
        select_unpredictable(precedes(&corners[index], &corners[least]), index, least)
    };
    (1..corners.len()).fold(0, first)
}

/// The height at `at` of the plane through `anchor` that rises by `gradient`.
#[inline]
pub(super) fn on_plane(anchor: &Point, gradient: [f64; 2], at: [f64; 2]) -> f64 {
    anchor[2] + (gradient[0] * (at[0] - anchor[0]) + gradient[1] * (at[1] - anchor[1]))
}

/// A triangle that is within the limits.
pub(super) struct Triangle {
    /// Anticlockwise from [`first_corner`], so that rounding does not depend on how the triangle was found.
    pub corners: [Point; 3],
    /// The rise for each unit of x and of y.
    pub gradient: [f64; 2],
}

impl Triangle {
    /// The triangle of these anticlockwise corners, unless it is too large for `max_edge`.
    #[inline]
    pub fn within(corners: [Point; 3], max_edge: f64) -> Option<Self> {
        let first = first_corner(&corners);
        let corners = [corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]];
        let [a, b, c] = &corners;
        let edge = |from: &Point, to: &Point| [to[0] - from[0], to[1] - from[1], to[2] - from[2]];
        let (u, v, w) = (edge(a, b), edge(a, c), edge(b, c));
        let [uu, vv, ww] = [u, v, w].map(|[x, y, _]| x * x + y * y);
        let cross = u[0] * v[1] - u[1] * v[0];
        // The circumcircle's diameter is the product of the edges over twice the area.
        let widest = DIAMETER * max_edge * cross;
        let fits =
            cross > 0.0 && uu.max(vv).max(ww) <= max_edge * max_edge && uu * vv * ww <= widest * widest;
        fits.then(|| {
            let gradient = [(u[2] * v[1] - v[2] * u[1]) / cross, (v[2] * u[0] - u[2] * v[0]) / cross];
            Self { corners, gradient }
        })
    }

    /// The height at a place inside the triangle or on its edge.
    #[inline]
    pub fn height(&self, at: [f64; 2]) -> Option<f64> {
        let [a, b, c] = &self.corners;
        let sides = [side(a, b, at), side(b, c, at), side(c, a, at)];
        if (sides[0] < 0.0) | (sides[1] < 0.0) | (sides[2] < 0.0) {
            return None;
        }
        let corner = self.corners.iter().find(|corner| (corner[0] == at[0]) & (corner[1] == at[1]));
        Some(corner.map_or_else(|| on_plane(a, self.gradient, at), |corner| corner[2]))
    }

    /// About the least and greatest x at which the triangle meets the line of this `y`.
    pub fn span(&self, y: f64) -> [f64; 2] {
        let mut span = [f64::INFINITY, f64::NEG_INFINITY];
        for index in 0..3 {
            let (from, to) = (self.corners[index], self.corners[(index + 1) % 3]);
            if from[1] != to[1] && from[1].min(to[1]) <= y && y <= from[1].max(to[1]) {
                let x = from[0] + (to[0] - from[0]) * ((y - from[1]) / (to[1] - from[1]));
                span = [span[0].min(x), span[1].max(x)];
            }
        }
        span
    }
}
