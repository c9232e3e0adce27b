//! Bounding rectangles, in any CRS.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::min_max;

/// A rectangle that includes its edges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// Least x.
    pub west: f64,
    /// Greatest x.
    pub east: f64,
    /// Least y.
    pub south: f64,
    /// Greatest y.
    pub north: f64,
}

impl Extent {
    /// The extent of no points, which changes nothing in a [`union`](Self::union).
    pub const EMPTY: Self =
        Self { west: f64::INFINITY, east: f64::NEG_INFINITY, south: f64::INFINITY, north: f64::NEG_INFINITY };

    /// Every longitude and latitude.
    pub const WORLD: Self = Self { west: -180.0, east: 180.0, south: -90.0, north: 90.0 };

    /// The bounding box of some positions.
    pub fn around<'a>(positions: impl IntoIterator<Item = &'a [f64; 2]>) -> Self {
        positions.into_iter().fold(Self::EMPTY, |all, &[x, y]| all.union(&[x, x, y, y].into()))
    }

    /// The bounding box of columns of x and y.
    pub fn of(x: &[f64], y: &[f64]) -> Self {
        let ([west, east], [south, north]) = (min_max(x), min_max(y));
        Self { west, east, south, north }
    }

    /// West, east, south, north.
    pub fn edges(&self) -> [f64; 4] {
        [self.west, self.east, self.south, self.north]
    }

    /// Whether the extent contains no point at all.
    pub fn is_empty(&self) -> bool {
        !(self.west <= self.east && self.south <= self.north)
    }

    /// The middle, as x and y.
    pub fn centre(&self) -> [f64; 2] {
        [self.west.midpoint(self.east), self.south.midpoint(self.north)]
    }

    /// Whether the point is inside or on an edge.
    #[inline]
    pub fn contains(&self, x: f64, y: f64) -> bool {
        (x >= self.west) & (x <= self.east) & (y >= self.south) & (y <= self.north)
    }

    /// Whether the two extents overlap or touch.
    pub fn meets(&self, other: &Self) -> bool {
        self.west <= other.east
            && other.west <= self.east
            && self.south <= other.north
            && other.south <= self.north
    }

    /// Whether the point is within `margin` of the line through any edge.
    #[inline]
    pub fn is_near_edge(&self, x: f64, y: f64, margin: [f64; 2]) -> bool {
        let near = |value: f64, edge: f64, axis: usize| (value - edge).abs() <= margin[axis];
        near(x, self.west, 0) | near(x, self.east, 0) | near(y, self.south, 1) | near(y, self.north, 1)
    }

    /// The smallest extent that contains both.
    #[must_use]
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            west: self.west.min(other.west),
            east: self.east.max(other.east),
            south: self.south.min(other.south),
            north: self.north.max(other.north),
        }
    }

    /// The overlap of the two extents, which may be empty.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self {
            west: self.west.max(other.west),
            east: self.east.min(other.east),
            south: self.south.max(other.south),
            north: self.north.min(other.north),
        }
    }

    /// This extent with each side moved outward, by `x` or `y`.
    #[must_use]
    #[inline]
    pub fn widened(&self, x: f64, y: f64) -> Self {
        Self { west: self.west - x, east: self.east + x, south: self.south - y, north: self.north + y }
    }

    /// The same rectangle, moved along x.
    #[must_use]
    pub fn shifted(&self, x: f64) -> Self {
        Self { west: self.west + x, east: self.east + x, ..*self }
    }

    /// Whether the coordinates could be degrees, allowing for a global extent that overshoots through rounding.
    pub fn nearly_fits_degrees(&self) -> bool {
        let mut limits = self.edges().into_iter().zip([361.0, 361.0, 90.001, 90.001]);
        self.is_empty() || limits.all(|(edge, most)| edge.abs() < most)
    }

    /// Whether the coordinates could be longitudes (-180 to 180, or 0 to 360) and latitudes.
    pub fn fits_degrees(&self) -> bool {
        let longitudes = self.west >= -360.0 && self.east <= 360.0 && self.east - self.west <= 360.0;
        longitudes && self.south >= -90.0 && self.north <= 90.0
    }
}

impl From<[f64; 4]> for Extent {
    #[inline]
    fn from([west, east, south, north]: [f64; 4]) -> Self {
        Self { west, east, south, north }
    }
}

/// From xmin, xmax, ymin, ymax, zmin, zmax.
impl From<[f64; 6]> for Extent {
    fn from([west, east, south, north, ..]: [f64; 6]) -> Self {
        Self { west, east, south, north }
    }
}

/// Written as a region is typed, to seven decimals.
impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [west, east, south, north] = self.edges().map(|edge| (edge * 1e7).round() / 1e7);
        write!(f, "{west}/{east}/{south}/{north}")
    }
}
