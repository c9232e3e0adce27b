//! Points sorted into the squares of a grid, a few in each.

use swathe_core::Extent;

use super::Point;
use super::halo::count_and_bound;

/// About how many points share a bucket.
const BUCKET_POINTS: f64 = 1.5;

pub(super) struct Buckets {
    pub grid: BucketGrid,
    /// Where each bucket's points start, row by row, and then their end.
    starts: Vec<u32>,
    points: Vec<Point>,
}

/// Where the buckets are.
#[derive(Clone, Copy)]
pub(super) struct BucketGrid {
    /// The south-west corner.
    origin: [f64; 2],
    pub side: f64,
    per_unit: f64,
    size: [usize; 2],
}

impl Buckets {
    /// Buckets over `core` and a `rim` of so many more, unless the core has fewer than `least` points.
    pub fn new(points: &[Point], core: &Extent, rim: usize, least: usize) -> Option<Self> {
        let (count, bounds) = count_and_bound(points.iter().filter(|[x, y, _]| core.contains(*x, *y)));
        let [width, height] = [core.east - core.west, core.north - core.south];
        let area = ((bounds.east - bounds.west) * (bounds.north - bounds.south)).max(width * height / 4.0);
        let side = (BUCKET_POINTS * area / count as f64).sqrt().max(width.max(height) / count as f64);
        // A bucket must be far wider than the rounding of a coordinate, and its fourth power must be a normal number.
        let is_sound =
            core.edges().iter().all(|edge| side > 1e-10 * edge.abs()) && (1e-9..1e9).contains(&side);
        if count < least || !is_sound {
            return None;
        }
        let origin = [core.west, core.south].map(|edge| edge - rim as f64 * side);
        let size @ [cols, rows] = [width, height].map(|length| (length / side) as usize + 2 * rim + 1);
        let grid = BucketGrid { origin, side, per_unit: 1.0 / side, size };
        let bucket = |&[x, y, z]: &Point| {
            let [col, row] = grid.position([x, y]);
            let is_in = (col >= 0.0) & (col < cols as f64) & (row >= 0.0) & (row < rows as f64);
            if is_in & z.is_finite() { row as u32 * cols as u32 + col as u32 } else { (cols * rows) as u32 }
        };
        let buckets: Vec<u32> = points.iter().map(bucket).collect();
        let mut starts = vec![0_u32; cols * rows + 1];
        buckets.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut sorted = vec![[0.0; 3]; starts[cols * rows - 1] as usize];
        for (point, &bucket) in points.iter().zip(&buckets) {
            starts[bucket as usize] -= 1;
            if let Some(slot) = sorted.get_mut(starts[bucket as usize] as usize) {
                // Adding zero turns -0 into 0, as a triangulation does.
                *slot = point.map(|value| value + 0.0);
            }
        }
        Some(Self { grid, starts, points: sorted })
    }

    /// The points of `count` buckets, from one bucket eastward.
    #[inline]
    pub fn run(&self, [col, row]: [usize; 2], count: usize) -> &[Point] {
        let first = row * self.grid.size[0] + col;
        &self.points[self.starts[first] as usize..self.starts[first + count] as usize]
    }
}

impl BucketGrid {
    /// The column and row of a place, with their fractions.
    #[inline]
    pub fn position(&self, at: [f64; 2]) -> [f64; 2] {
        [(at[0] - self.origin[0]) * self.per_unit, (at[1] - self.origin[1]) * self.per_unit]
    }

    /// The column and row of the bucket that is nearest to a place.
    #[inline]
    pub fn nearest(&self, at: [f64; 2]) -> [usize; 2] {
        let position = self.position(at);
        [0, 1].map(|axis| (position[axis] as u32 as usize).min(self.size[axis] - 1))
    }

    /// Gives at most the square of the distance from any point to the nearest of some `places`.
    pub fn squared_distances(
        self,
        places: &mut dyn Iterator<Item = [f64; 2]>,
    ) -> impl Fn(&Point) -> f64 + use<> {
        let [cols, rows] = self.size;
        // The king's moves from each bucket to one with a place.
        let mut moves = vec![u16::MAX; cols * rows];
        places.map(|at| self.nearest(at)).for_each(|[col, row]| moves[row * cols + col] = 0);
        // A sweep from one corner is repeated on the reversed buckets.
        for _ in 0..2 {
            for start in (0..moves.len()).step_by(cols) {
                let (earlier, row) = moves[..start + cols].split_at_mut(start);
                let (below, mut west) = (&earlier[start.saturating_sub(cols)..], u16::MAX);
                for (col, own) in row.iter_mut().enumerate() {
                    let from = |col: usize| below.get(col).copied().unwrap_or(u16::MAX);
                    let least = from(col.wrapping_sub(1)).min(from(col)).min(from(col + 1)).min(west);
                    *own = least.saturating_add(1).min(*own);
                    west = *own;
                }
            }
            moves.reverse();
        }
        move |&[x, y, _]| {
            let [col, row] = self.nearest([x, y]);
            let distance = 0.99 * self.side * f64::from(moves[row * cols + col].saturating_sub(1));
            distance * distance
        }
    }
}
