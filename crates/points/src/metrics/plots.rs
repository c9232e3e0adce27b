//! Finding the points of each plot among those of one piece.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, bulk, compact};

use super::{Cover, Sample};

/// The most bins along a side of a [`PointIndex`].
const MOST_BINS: usize = 64;
/// A point that is outside a circle by less than this share of its radius is there only through rounding.
const ROUNDING: f64 = 1e-9;

type Narrow<'a> = dyn Fn([&[f64]; 2], &mut [bool]) + 'a;

/// The rows of some points, sorted into bins so that each plot looks at only those near it.
pub struct PointIndex<'a> {
    x: &'a [f64],
    y: &'a [f64],
    extent: Extent,
    side: usize,
    /// The bins in a unit of x and of y.
    scales: [f64; 2],
    /// Where each bin's rows start, and then where the last bin's end.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

/// A circular plot, in the units of the points. Its edge is inside it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Circle {
    /// Its x and y.
    pub centre: [f64; 2],
    /// Above zero.
    pub radius: f64,
}

/// What the metrics need of some of a plot's points.
#[derive(Default, Serialize, Deserialize)]
pub struct PlotPoints {
    /// In no fixed order.
    #[serde(with = "bulk")]
    pub values: Vec<f64>,
    /// All zero, unless cover is wanted.
    pub cover: Cover,
    /// How many of the points have no value.
    pub missing: u64,
}

impl<'a> PointIndex<'a> {
    /// Indexes the points within `extent`, for about so many `searches`.
    pub fn new([x, y]: [&'a [f64]; 2], extent: Extent, searches: usize) -> Self {
        let side = searches.clamp(1, MOST_BINS);
        let scales = [extent.east - extent.west, extent.north - extent.south].map(|span| side as f64 / span);
        let mut index = Self { x, y, extent, side, scales, starts: Vec::new(), rows: Vec::new() };
        let inside = (0..).zip(x.iter().zip(y)).filter(|&(_, (&x, &y))| extent.contains(x, y));
        let binned: Vec<[u32; 2]> = inside
            .map(|(row, (&x, &y))| {
                let [column, line] = index.bin(x, y);
                [row, (line * side + column) as u32]
            })
            .collect();
        let (mut starts, mut rows) = (vec![0; side * side + 1], vec![0; binned.len()]);
        binned.iter().for_each(|&[_, bin]| starts[bin as usize] += 1);
        (1..starts.len()).for_each(|bin| starts[bin] += starts[bin - 1]);
        for [row, bin] in binned {
            starts[bin as usize] -= 1;
            rows[starts[bin as usize] as usize] = row;
        }
        (index.starts, index.rows) = (starts, rows);
        index
    }

    /// The rows of the points within `extent`, in no fixed order.
    fn within(&self, extent: &Extent) -> Vec<u32> {
        let ([west, south], [east, north]) =
            (self.bin(extent.west, extent.south), self.bin(extent.east, extent.north));
        let mut rows = Vec::new();
        for line in (south..=north).filter(|_| extent.meets(&self.extent)).map(|line| line * self.side) {
            let near = &self.rows[self.starts[line + west] as usize..self.starts[line + east + 1] as usize];
            rows.extend(
                near.iter().filter(|&&row| extent.contains(self.x[row as usize], self.y[row as usize])),
            );
        }
        rows
    }

    /// The rows of the points within `extent` whose marks `narrow` leaves set, given their x and y.
    pub fn chosen(&self, extent: &Extent, narrow: &Narrow) -> Vec<u32> {
        let mut rows = self.within(extent);
        let [x, y] =
            [self.x, self.y].map(|axis| rows.iter().map(|&row| axis[row as usize]).collect::<Vec<_>>());
        let mut marks = vec![true; rows.len()];
        narrow([&x, &y], &mut marks);
        let kept = compact(&mut rows, &marks);
        rows.truncate(kept);
        rows
    }

    /// The rows of the points in `circle`.
    pub fn in_circle(&self, circle: &Circle) -> Vec<u32> {
        let (mut rows, reach) = (self.within(&circle.extent()), circle.reach());
        rows.retain(|&row| {
            let (dx, dy) = (self.x[row as usize] - circle.centre[0], self.y[row as usize] - circle.centre[1]);
            dx * dx + dy * dy <= reach * reach
        });
        rows
    }

    /// The nearest bin's column and line.
    #[inline]
    fn bin(&self, x: f64, y: f64) -> [usize; 2] {
        let offsets = [x - self.extent.west, y - self.extent.south];
        [0, 1].map(|axis| ((offsets[axis] * self.scales[axis]) as usize).min(self.side - 1))
    }
}

impl Circle {
    /// The square that holds it.
    pub fn extent(&self) -> Extent {
        Extent::around(&[self.centre]).widened(self.reach(), self.reach())
    }

    fn reach(&self) -> f64 {
        self.radius * (1.0 + ROUNDING)
    }
}

impl PlotPoints {
    /// Of some `rows` of a sample.
    pub fn new(sample: &Sample, rows: &[u32]) -> Self {
        let mut values = Vec::with_capacity(rows.len());
        values.extend(rows.iter().filter_map(|&row| sample.value(row as usize)));
        let mut cover = Cover::default();
        rows.iter().filter_map(|&row| sample.cover.get(row as usize)).for_each(|&flags| cover.count(flags));
        Self { missing: (rows.len() - values.len()) as u64, values, cover }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_agrees_with_a_test_of_every_point() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            // In the first rounds all the points are in one line or at one spot.
            let [x, y] = [round % 50, round / 4]
                .map(|side| (0..300).map(|_| f64::from(random.i32(0..=side))).collect::<Vec<_>>());
            let index = PointIndex::new([&x, &y], Extent::of(&x, &y), random.usize(..100));
            let [east, north, radius] = [-5..55, -5..55, 1..30].map(|range| f64::from(random.i32(range)));
            let mut rows = index.in_circle(&Circle { centre: [east, north], radius });
            rows.sort_unstable();
            let is_inside = |&row: &u32| {
                (x[row as usize] - east).powi(2) + (y[row as usize] - north).powi(2) <= radius * radius
            };
            assert_eq!(rows, (0..300).filter(is_inside).collect::<Vec<_>>());
        }
    }
}
