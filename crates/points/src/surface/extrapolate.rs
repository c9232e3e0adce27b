//! Heights for places just outside a TIN, such as at the edge of a survey.

use rustc_hash::FxHashSet;
use swathe_core::floor;

use super::Point;
use super::canvas::Canvas;
use super::nearest::{Neighbour, Tree};
use super::triangle::on_plane;

/// How many points the local slope is taken from.
pub(super) const NEIGHBOURS: usize = 8;
/// The slope is halved where the neighbours spread over this share of their distance from the place.
const DAMPING: f64 = 0.1;

/// Continues the slope of the nearest points, as far as those points bear it out.
pub(super) struct Extrapolator {
    tree: Tree,
    margin: f64,
    found: Vec<Neighbour>,
}

impl Extrapolator {
    /// Prepares to answer for `places`, from the points within `margin` of each. `None` if there are no places.
    pub fn new(points: &[Point], places: impl Iterator<Item = [f64; 2]>, margin: f64) -> Option<Self> {
        if margin <= 0.0 {
            return None;
        }
        // Places are few, so only the points in squares beside theirs go into the tree.
        let per_unit = 0.99 / margin;
        let square = |x: f64, y: f64| [floor(x * per_unit), floor(y * per_unit)];
        let squares: FxHashSet<[i64; 2]> = places.map(|[x, y]| square(x, y)).collect();
        let around = |[col, row]: [i64; 2]| (0..9).map(move |at| [col + at % 3 - 1, row + at / 3 - 1]);
        let near: FxHashSet<[i64; 2]> = squares.into_iter().flat_map(around).collect();
        if near.is_empty() {
            return None;
        }
        let points = points.iter().filter(|[x, y, _]| near.contains(&square(*x, *y))).copied().collect();
        Some(Self { tree: Tree::new(points), margin, found: Vec::new() })
    }

    /// The height at one of the places, or NaN if no point is within the margin.
    pub fn height(&mut self, at: [f64; 2]) -> f64 {
        self.tree.nearest(at, NEIGHBOURS, self.margin, &mut self.found);
        match self.found.first() {
            None => f64::NAN,
            Some(nearest) if nearest.squared_distance == 0.0 => nearest.point[2],
            Some(_) => fitted(&self.found, at),
        }
    }
}

/// Extrapolates to the cells that have no height, and whose centres are within `margin` of a point.
pub(super) fn fill_margin(canvas: &mut Canvas, points: &[Point], margin: f64) {
    if let Some(mut outside) = Extrapolator::new(points, canvas.blanks(), margin) {
        canvas.fill(|at| outside.height(at));
    }
}

/// The height at `at` of a plane fitted to the neighbours by damped least squares.
fn fitted(neighbours: &[Neighbour], at: [f64; 2]) -> f64 {
    let offsets = || neighbours.iter().map(|Neighbour { point: [x, y, z], .. }| [x - at[0], y - at[1], *z]);
    let mean = |term: &dyn Fn(Point) -> f64| offsets().map(term).sum::<f64>() / neighbours.len() as f64;
    let centre = [0, 1, 2].map(|axis| mean(&|point| point[axis]));
    let covariance = |a: usize, b: usize| mean(&|point| (point[a] - centre[a]) * (point[b] - centre[b]));
    let ridge = DAMPING * DAMPING * (centre[0] * centre[0] + centre[1] * centre[1]);
    let (xx, yy, xy) = (covariance(0, 0) + ridge, covariance(1, 1) + ridge, covariance(0, 1));
    let (xz, yz) = (covariance(0, 2), covariance(1, 2));
    let determinant = xx * yy - xy * xy;
    if determinant <= 0.0 {
        return centre[2];
    }
    let gradient = [(xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant];
    // A step among the neighbours, such as a wall, must not be carried on as a slope.
    let (low, high) = offsets().fold((f64::MAX, f64::MIN), |(low, high), [.., z]| (low.min(z), high.max(z)));
    on_plane(&centre, gradient, [0.0; 2]).max(low - (high - low)).min(high + (high - low))
}
