//! Inverse distance weighting.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::Extent;

use super::Point;
use super::canvas::Canvas;
use super::halo::squared_distance;
use super::nearest::distinct;
use crate::tile::Cells;

/// A block with no more cells than this along a side is not cut again.
const LEAST_SIDE: usize = 2;

/// A weighted mean of the points nearest to each cell's centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Idw {
    /// Only points within this distance count, so it is also the reach.
    pub radius: f64,
    /// The most points that count. Those that share x and y are one, at their mean height.
    pub neighbours: usize,
    /// A point's weight is one over its distance to this power.
    pub power: f64,
}

impl Idw {
    /// The height in each cell.
    pub fn grid(&self, points: &[Point], cells: &Cells) -> Vec<f32> {
        let Some(canvas) = Canvas::new(cells) else { return Vec::new() };
        let (core, limit) = (canvas.extent(), self.radius * self.radius);
        let near = points.iter().filter(|point| squared_distance(&core, point) <= limit);
        let mean = |spot: &[Point]| spot.iter().map(|point| point[2]).sum::<f64>() / spot.len() as f64;
        let points = distinct(near.copied().collect(), mean);
        let (centres, all) = (canvas.centres(), 0..points.len());
        let values = canvas.values.clone();
        let mut blocks =
            Blocks { idw: *self, centres, points, values, squares: Vec::new(), near: Vec::new() };
        blocks.fill(centres.map(|centres| 0..centres.len()), all, limit);
        blocks.values
    }
}

/// Cuts the cells into ever smaller blocks, each with only the points that may be among its cells' nearest.
struct Blocks<'a> {
    idw: Idw,
    centres: [&'a [f64]; 2],
    /// The points of each block that is under way. Each block's are in order of x and y, which settles ties and
    /// the order of sums.
    points: Vec<Point>,
    values: Vec<f32>,
    /// The bits of squared distances, which sort as those do.
    squares: Vec<u64>,
    /// The squared distance and the height of each point near one cell.
    near: Vec<[f64; 2]>,
}

impl Blocks<'_> {
    /// Gives heights to some columns and rows. The squares of their neighbours' distances are at most `limit`.
    fn fill(&mut self, [cols, rows]: [Range<usize>; 2], own: Range<usize>, limit: f64) {
        if own.is_empty() {
            return;
        }
        let [x, y] = self.centres;
        if own.len() <= self.idw.neighbours || cols.len().max(rows.len()) <= LEAST_SIDE {
            for (row, col) in rows.flat_map(|row| cols.clone().map(move |col| (row, col))) {
                self.values[row * x.len() + col] = self.height([x[col], y[row]], own.clone(), limit);
            }
            return;
        }
        let halves = |all: &Range<usize>| {
            let middle = all.start.midpoint(all.end);
            [all.start..middle, middle..all.end].into_iter().filter(|half| !half.is_empty())
        };
        for (cols, rows) in halves(&rows).flat_map(|rows| halves(&cols).map(move |cols| (cols, rows.clone())))
        {
            let block = Extent {
                west: x[cols.start],
                east: x[cols.end - 1],
                south: y[rows.end - 1],
                north: y[rows.start],
            };
            let limit = self.narrow(&block, own.clone(), limit);
            self.fill([cols, rows], own.end..self.points.len(), limit);
            self.points.truncate(own.end);
        }
    }

    /// Appends those of some points that `block` may need, and returns its own limit.
    fn narrow(&mut self, block: &Extent, among: Range<usize>, limit: f64) -> f64 {
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        let to_far_corner = |&[x, y, _]: &Point| {
            let (dx, dy) =
                (greater(x - block.west, block.east - x), greater(y - block.south, block.north - y));
            (dx * dx + dy * dy).to_bits()
        };
        self.squares.clear();
        self.squares.extend(self.points[among.clone()].iter().map(to_far_corner));
        retain(&mut self.squares, |&square| square <= limit.to_bits());
        let limit = self.last_square().unwrap_or(limit);
        let mut end = self.points.len();
        self.points.resize(end + among.len(), [0.0; 3]);
        for index in among {
            let point = self.points[index];
            self.points[end] = point;
            end += usize::from(squared_distance(block, &point) <= limit);
        }
        self.points.truncate(end);
        limit
    }

    /// Of `squares`, that of the last point that counts, if there are so many.
    fn last_square(&mut self) -> Option<f64> {
        let last = self.idw.neighbours.checked_sub(1).filter(|&last| last < self.squares.len())?;
        Some(f64::from_bits(*self.squares.select_nth_unstable(last).1))
    }

    #[inline]
    fn height(&mut self, at: [f64; 2], among: Range<usize>, limit: f64) -> f32 {
        let seen = |&[x, y, z]: &Point| [(x - at[0]) * (x - at[0]) + (y - at[1]) * (y - at[1]), z];
        self.near.clear();
        self.near.extend(self.points[among].iter().map(seen));
        retain(&mut self.near, |near| near[0] <= limit);
        if self.near.len() > self.idw.neighbours {
            self.squares.clear();
            self.squares.extend(self.near.iter().map(|near| near[0].to_bits()));
            let last = self.last_square().unwrap_or(limit);
            let mut ties = self.idw.neighbours - self.near.iter().filter(|near| near[0] < last).count();
            retain(&mut self.near, |near| {
                let is_tie = (near[0] == last) & (ties > 0);
                ties -= usize::from(is_tie);
                (near[0] < last) | is_tie
            });
        }
        let nearest =
            self.near.iter().fold(limit, |least, near| if near[0] < least { near[0] } else { least });
        if nearest == 0.0 {
            return self.near.iter().find(|near| near[0] == 0.0).map_or(f32::NAN, |near| near[1] as f32);
        }
        let (mut sum, mut weights) = (0.0, 0.0);
        for [square, z] in &self.near {
            // Weights relative to the nearest point's cannot overflow.
            let ratio = nearest / square;
            let weight = if self.idw.power == 2.0 { ratio } else { libm::pow(ratio, self.idw.power / 2.0) };
            sum += weight * z;
            weights += weight;
        }
        if self.near.is_empty() { f32::NAN } else { (sum / weights) as f32 }
    }
}

/// `Vec::retain`, with no branch on each item.
#[inline(always)]
fn retain<T: Copy>(items: &mut Vec<T>, mut is_wanted: impl FnMut(&T) -> bool) {
    let mut count = 0;
    for index in 0..items.len() {
        let item = items[index];
        items[count] = item;
        count += usize::from(is_wanted(&item));
    }
    items.truncate(count);
}
