//! The points nearest to a place in plan, with ties resolved by coordinates.

use super::Point;

const LEAF: usize = 12;

/// A point and the square of its distance.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub squared_distance: f64,
    pub point: Point,
}

impl Neighbour {
    #[inline]
    fn key(&self) -> (f64, f64, f64) {
        (self.squared_distance, self.point[0], self.point[1])
    }
}

/// A k-d tree kept in the points' own order: the middle of each run divides the rest of that run.
pub(super) struct Tree {
    points: Vec<Point>,
    /// For each dividing point, the axis that it divides.
    axes: Vec<u8>,
}

impl Tree {
    /// Of points that share x and y, the lowest counts.
    pub fn new(points: Vec<Point>) -> Self {
        let mut points = distinct(points, |spot| spot[0][2]);
        let mut axes = vec![0; points.len()];
        divide(&mut points, &mut axes);
        Self { points, axes }
    }

    /// Puts in `found` the `count` points nearest to `at` that are within `radius`, nearest first.
    pub fn nearest(&self, at: [f64; 2], count: usize, radius: f64, found: &mut Vec<Neighbour>) {
        found.clear();
        Search { at, count, limit: radius * radius, found }.descend(&self.points, &self.axes, [0.0; 2]);
    }
}

/// The finite points in order of x and y. Those that share both become one, whose height `merge` takes from them,
/// lowest first.
pub(super) fn distinct(mut points: Vec<Point>, merge: fn(&[Point]) -> f64) -> Vec<Point> {
    points.retain(|point| point.iter().all(|value| value.is_finite()));
    // Adding zero turns -0 into 0, which `total_cmp` would tell apart.
    points.iter_mut().flatten().for_each(|value| *value += 0.0);
    points.sort_unstable_by(|a, b| {
        a[0].total_cmp(&b[0]).then_with(|| a[1].total_cmp(&b[1])).then_with(|| a[2].total_cmp(&b[2]))
    });
    points.chunk_by(|a, b| a[..2] == b[..2]).map(|spot| [spot[0][0], spot[0][1], merge(spot)]).collect()
}

fn divide(points: &mut [Point], axes: &mut [u8]) {
    if points.len() <= LEAF {
        return;
    }
    let spread = |axis: usize| {
        let sample = points.iter().step_by(points.len() / LEAF).map(|point| point[axis]);
        sample.clone().fold(f64::MIN, f64::max) - sample.fold(f64::MAX, f64::min)
    };
    let (axis, middle) = (usize::from(spread(1) > spread(0)), points.len() / 2);
    axes[middle] = axis as u8;
    let (before, _, after) = points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
    divide(before, &mut axes[..middle]);
    divide(after, &mut axes[middle + 1..]);
}

struct Search<'a> {
    at: [f64; 2],
    count: usize,
    /// The square of the distance beyond which no point can be among the nearest.
    limit: f64,
    found: &'a mut Vec<Neighbour>,
}

impl Search<'_> {
    /// `gap` is how far, along each axis, all of `points` are known to be.
    fn descend(&mut self, points: &[Point], axes: &[u8], mut gap: [f64; 2]) {
        if points.len() <= LEAF {
            return points.iter().for_each(|point| self.offer(point));
        }
        let middle = points.len() / 2;
        let axis = usize::from(axes[middle]);
        let offset = points[middle][axis] - self.at[axis];
        let (before, after) = (0..middle, middle + 1..points.len());
        let (near, far) = if offset > 0.0 { (before, after) } else { (after, before) };
        self.descend(&points[near.clone()], &axes[near], gap);
        gap[axis] = offset;
        if gap[0] * gap[0] + gap[1] * gap[1] <= self.limit {
            self.offer(&points[middle]);
            self.descend(&points[far.clone()], &axes[far], gap);
        }
    }

    #[inline]
    fn offer(&mut self, &point: &Point) {
        let (dx, dy) = (point[0] - self.at[0], point[1] - self.at[1]);
        let new = Neighbour { squared_distance: dx * dx + dy * dy, point };
        if new.squared_distance <= self.limit {
            let place = self.found.iter().rposition(|known| known.key() < new.key());
            self.found.insert(place.map_or(0, |before| before + 1), new);
            self.found.truncate(self.count);
            if let Some(last) = self.found.last().filter(|_| self.found.len() == self.count) {
                self.limit = last.squared_distance;
            }
        }
    }
}
