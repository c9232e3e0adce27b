//! The height of a TIN at one place, found among the nearby points without triangulating them.
//!
//! Where points outnumber places, few triangles hold a place. A triangle around the place is improved by swapping in
//! a point from inside its circumcircle, until the circle is empty. That proves it to be the one that a triangulation
//! has there. Ties, clusters and wide gaps get no answer, and are left to a triangulation.

use swathe_core::Extent;

use super::Point;
use super::buckets::{BucketGrid, Buckets};
use super::delaunay::in_circle;
use super::triangle::{Triangle, side};

/// The buckets on each side of a place that are searched, at each try.
const SPANS: [usize; 3] = [2, 4, 8];
/// A place with more points in its buckets than this for each step of the span is in a cluster.
const CLUSTER: usize = 128;
/// A power of two.
const MOST_CANDIDATES: usize = CLUSTER * SPANS[SPANS.len() - 1];
/// A search that has swapped this often is going round among points that are nearly tied.
const MOST_SWAPS: usize = 16;
/// A search starts this far from its place, in buckets, so that it is on no edge or corner.
const NUDGE: [f64; 2] = [1e-13, 0.618e-13];

pub(super) struct Enclosing {
    buckets: Buckets,
    max_edge: f64,
    /// The points near the latest place.
    near: Vec<Point>,
    /// Those of `near`, in its order.
    candidates: Vec<Candidate>,
}

/// A point, seen from the place.
#[derive(Clone, Copy)]
struct Candidate {
    x: f64,
    y: f64,
    squared: f64,
}

enum Miss {
    /// Points beyond the buckets that were searched may matter.
    TooNarrow,
    Undecided,
}

/// The circle through three anticlockwise candidates, as terms that need no division.
struct Circle {
    /// Twice the triangle's area, by which the other terms are multiplied.
    scale: f64,
    /// Twice the centre.
    centre: [f64; 2],
    /// The square of the radius, less that of the centre's distance.
    depth: f64,
}

impl Enclosing {
    /// Prepares for places in `core`, unless that has fewer than `least` points.
    pub fn new(points: &[Point], core: &Extent, max_edge: f64, least: usize) -> Option<Self> {
        let buckets = Buckets::new(points, core, SPANS[SPANS.len() - 1] + 1, least)?;
        Some(Self { buckets, max_edge, near: Vec::new(), candidates: Vec::new() })
    }

    pub fn grid(&self) -> BucketGrid {
        self.buckets.grid
    }

    /// The height of the lowest point that is at a place of the core, if one is found.
    #[inline]
    pub fn point_height(&self, at: [f64; 2]) -> Option<f64> {
        let near = self.buckets.run(self.grid().nearest(at), 1);
        let near = if near.len() > CLUSTER { &[] } else { near };
        near.iter()
            .filter(|point| (point[0] == at[0]) & (point[1] == at[1]))
            .map(|point| point[2])
            .reduce(f64::min)
    }

    /// The height at a place of the core, if a usable triangle is found there.
    #[inline(never)]
    pub fn height(&mut self, at: [f64; 2]) -> Option<f64> {
        let triangle = self.triangle(at, 1.0)?;
        let (height, [a, b, c]) = (triangle.height(at)?, &triangle.corners);
        if [side(a, b, at), side(b, c, at), side(c, a, at)].iter().filter(|&&side| side == 0.0).count() != 1 {
            return Some(height);
        }
        // On an edge, the higher of its two triangles counts.
        let other = self.triangle(at, -1.0).filter(|other| other.corners != triangle.corners)?;
        Some(height.max(other.height(at)?))
    }

    /// A usable triangle that every Delaunay triangulation has, at `at` or just to one `way` of it.
    fn triangle(&mut self, at: [f64; 2], way: f64) -> Option<Triangle> {
        for span in SPANS {
            match self.gather(at, way, span).and_then(|window| self.search(&window)) {
                Ok(corners) => return Triangle::within(corners, self.max_edge),
                Err(Miss::TooNarrow) => {}
                Err(Miss::Undecided) => break,
            }
        }
        None
    }

    /// Takes the points of the nearest buckets as candidates. Returns an extent, seen from `at`, that has no others.
    #[inline]
    fn gather(&mut self, at: [f64; 2], way: f64, span: usize) -> Result<Extent, Miss> {
        let (position, side) = (self.grid().position(at), self.grid().side);
        let [col, row] = position.map(|position| (position + 0.5) as u32 as usize - span);
        self.near.clear();
        for run in (row..row + 2 * span).map(|row| self.buckets.run([col, row], 2 * span)) {
            if self.near.len() + run.len() > CLUSTER * span {
                return Err(Miss::Undecided);
            }
            self.near.extend_from_slice(run);
        }
        let nudge = NUDGE.map(|share| share * way * side);
        self.candidates.clear();
        self.candidates.extend(self.near.iter().map(|point| {
            let (x, y) = (point[0] - at[0] - nudge[0], point[1] - at[1] - nudge[1]);
            Candidate { x, y, squared: x * x + y * y }
        }));
        // A hundredth of a bucket is left for rounding.
        let [west, south] =
            [col as f64 - position[0], row as f64 - position[1]].map(|edge| (edge + 0.01) * side);
        let width = (2.0 * span as f64 - 0.02) * side;
        Ok(Extent { west, east: west + width, south, north: south + width })
    }

    /// Gives anticlockwise corners whose circle has no other point in it or on it.
    #[inline]
    fn search(&self, window: &Extent) -> Result<[Point; 3], Miss> {
        let area = (window.east - window.west) * (window.north - window.south);
        // Over a hundred times the rounding error of a circle's `outside`.
        let doubt = 1e-11 * area * area;
        let mut triangle = self.first_triangle().ok_or(Miss::TooNarrow)?;
        for _ in 0..MOST_SWAPS {
            let corners = triangle.map(|place| &self.candidates[place]);
            let circle = Circle::through(corners);
            let (mut deepest, mut not_outside) = (u64::MAX, 0);
            for (place, candidate) in self.candidates.iter().enumerate() {
                let outside = circle.outside(candidate);
                not_outside += usize::from(outside <= doubt);
                // Inverted, the bits of the most negative number are the least.
                deepest = deepest.min(with_place(!outside.to_bits(), place));
            }
            let new = deepest as usize % MOST_CANDIDATES;
            if circle.outside(&self.candidates[new]) < -doubt {
                // The two corners that stay are on either side of the line from the new point through the place.
                let [a, b, c] = corners.map(|corner| cross(corner, &self.candidates[new]) >= 0.0);
                triangle[usize::from(a & !c) + 2 * usize::from(b & !a)] = new;
                continue;
            }
            if circle.scale < 1e-7 * area {
                break;
            }
            if !circle.is_in(window) {
                return Err(Miss::TooNarrow);
            }
            let mut corners = triangle.map(|place| self.near[place]);
            if not_outside > 3 {
                let all = self.near.iter().zip(&self.candidates);
                for (point, _) in all.filter(|(_, candidate)| circle.outside(candidate) <= doubt) {
                    match corners.iter().position(|corner| corner[..2] == point[..2]) {
                        Some(same) => corners[same][2] = corners[same][2].min(point[2]),
                        None if in_circle(&corners, [point[0], point[1]]) < 0.0 => {}
                        None => return Err(Miss::Undecided),
                    }
                }
            }
            return Ok(corners);
        }
        Err(Miss::Undecided)
    }

    /// Three of the nearest candidates in the four quadrants, which surround the place.
    #[inline]
    fn first_triangle(&self) -> Option<[usize; 3]> {
        let mut nearest = [u64::MAX; 4];
        for (place, Candidate { x, y, squared }) in self.candidates.iter().enumerate() {
            let quadrant = usize::from(*x < 0.0) + 2 * usize::from(*y < 0.0);
            nearest[quadrant] = nearest[quadrant].min(with_place(squared.to_bits(), place));
        }
        if nearest.contains(&u64::MAX) {
            return None;
        }
        let [north_east, north_west, south_east, south_west] =
            nearest.map(|key| key as usize % MOST_CANDIDATES);
        let is_north_west = cross(&self.candidates[south_west], &self.candidates[north_east]) >= 0.0;
        Some(
            [[north_east, south_west, south_east], [north_east, north_west, south_west]]
                [usize::from(is_north_west)],
        )
    }
}

/// A key whose last bits are a candidate's place, so that the least key names its candidate without a branch.
#[inline]
fn with_place(bits: u64, place: usize) -> u64 {
    bits & !(MOST_CANDIDATES as u64 - 1) | place as u64
}

#[inline]
fn cross(a: &Candidate, b: &Candidate) -> f64 {
    a.x * b.y - a.y * b.x
}

impl Circle {
    #[inline]
    fn through([a, b, c]: [&Candidate; 3]) -> Self {
        let weights = [cross(b, c), cross(c, a), cross(a, b)];
        let mix = |[of_a, of_b, of_c]: [f64; 3]| a.squared * of_a + b.squared * of_b + c.squared * of_c;
        Self {
            scale: weights[0] + weights[1] + weights[2],
            centre: [mix([b.y - c.y, c.y - a.y, a.y - b.y]), mix([c.x - b.x, a.x - c.x, b.x - a.x])],
            depth: mix(weights),
        }
    }

    /// Positive for a point outside the circle.
    #[inline]
    fn outside(&self, point: &Candidate) -> f64 {
        (self.scale * point.squared - self.depth) - (self.centre[0] * point.x + self.centre[1] * point.y)
    }

    #[inline]
    fn is_in(&self, window: &Extent) -> bool {
        let [x, y] = self.centre.map(|term| 0.5 * term / self.scale);
        let radius = (self.depth / self.scale + x * x + y * y).sqrt();
        window.widened(-radius, -radius).contains(x, y)
    }
}
