//! Which points a TIN needs, so that a wide halo costs little.
//!
//! A point is a corner of the triangle at some place only if an empty circle passes through the point and
//! holds the place. If the point is far from every place, that circle is large, and there is an empty cell
//! near the point. So of distant points only those that border a gap are needed. Leaving out the others
//! makes no false triangle: a circle that holds any point, shrunk toward the place, meets a needed one last.

use swathe_core::Extent;

use super::Point;
use super::extrapolate::NEIGHBOURS;
use super::triangle::TinLimits;

/// A circle of this radius, in cells, holds the whole cell that its centre is in.
const RADIUS: f64 = 1.42;
/// The most cells between a point on such a circle and its centre.
const STEPS: usize = 2;

/// For each of a tile's points, how far away a place can be whose height the point affects.
///
/// Nothing is known beyond the tile, so the points along its border go the whole reach.
pub(super) fn reaches(points: &[Point], limits: TinLimits) -> Vec<f64> {
    let (count, bounds) = count_and_bound(points.iter());
    let cell = cell_size(count, &bounds, &bounds);
    let as_corner = Gaps::new(points, bounds, cell, limits.reach(), Rim::Empty, 1);
    // A circle around a place that holds a cell of enough points has no room for another neighbour on its edge.
    let as_neighbour = Gaps::new(points, bounds, cell, limits.margin, Rim::Empty, NEIGHBOURS as u8);
    let reach_of = |point| Some(as_corner.reach_of(point)?.max(as_neighbour.reach_of(point)?));
    points.iter().map(|point| reach_of(point).unwrap_or(0.0)).collect()
}

/// The square of the distance from a point to a rectangle.
#[inline]
pub(super) fn squared_distance(extent: &Extent, &[x, y, _]: &Point) -> f64 {
    // `f64::max` looks for NaN, which takes longer than all the rest.
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    let dx = greater(greater(extent.west - x, x - extent.east), 0.0);
    let dy = greater(greater(extent.south - y, y - extent.north), 0.0);
    dx * dx + dy * dy
}

/// Where the gaps between points are, at every scale.
pub(super) struct Gaps {
    zone: Extent,
    reach: f64,
    /// A cell with fewer points is a gap.
    enough: u8,
    cells_per_unit: f64,
    /// From the finest cells up. Each level's are twice as wide as the last's.
    levels: Vec<Level>,
}

struct Level {
    /// The distance beyond which only points near a gap are needed.
    diameter: f64,
    /// For each cell, the fewest points in any cell near it.
    fewest: Counts,
}

/// What to make of the space beyond the zone.
#[derive(Clone, Copy, PartialEq)]
enum Rim {
    /// Circles may reach into it, and it may have no points.
    Empty,
    /// No circle of interest leaves the zone.
    Irrelevant,
}

impl Gaps {
    /// The gaps that matter to triangles over `core` whose circumcircles are narrower than `reach`.
    pub fn among(points: &[Point], core: &Extent, reach: f64) -> Self {
        let zone = core.widened(reach, reach);
        let (count, bounds) = count_and_bound(points.iter().filter(|point| is_in(&zone, point)));
        Self::new(points, zone, cell_size(count, &bounds, &zone), reach, Rim::Irrelevant, 1)
    }

    /// A cell is a gap unless it has `enough` points. Those that share a finest cell count as one.
    fn new(points: &[Point], zone: Extent, cell: f64, reach: f64, rim: Rim, enough: u8) -> Self {
        let mut gaps = Self { zone, reach, enough, cells_per_unit: 1.0 / cell, levels: Vec::new() };
        let mut diameter = 2.0 * RADIUS * cell;
        if !(diameter > 0.0 && diameter < reach) {
            return gaps;
        }
        let [cols, rows] = gaps.cell_of(&[zone.east, zone.north, 0.0]).map(|last| last + 1);
        let mut counts = Counts { cols, cells: vec![0; cols * rows] };
        for point in points.iter().filter(|point| is_in(&zone, point)) {
            let [col, row] = gaps.cell_of(point);
            counts.cells[row * cols + col] = 1;
        }
        if rim == Rim::Irrelevant {
            // The last column and row reach past the zone, so no circle within it holds one of their cells.
            counts.cells.chunks_mut(cols).for_each(|row| row[cols - 1] = u8::MAX);
            counts.cells[(rows - 1) * cols..].fill(u8::MAX);
        }
        while diameter < reach {
            gaps.levels.push(Level { diameter, fewest: counts.fewest_nearby(rim) });
            counts = counts.halved();
            diameter *= 2.0;
        }
        gaps
    }

    #[inline]
    fn cell_of(&self, [x, y, _]: &Point) -> [usize; 2] {
        [x - self.zone.west, y - self.zone.south].map(|offset| (offset * self.cells_per_unit) as u32 as usize)
    }

    /// The distance beyond which a point is not needed, or `None` if it never is.
    #[inline]
    pub fn reach_of(&self, point: &Point) -> Option<f64> {
        let [col, row] = is_in(&self.zone, point).then(|| self.cell_of(point))?;
        let is_hidden = |(up, Level { fewest, .. }): &(usize, &Level)| {
            fewest.cells[(row >> up) * fewest.cols + (col >> up)] >= self.enough
        };
        Some(self.levels.iter().enumerate().find(is_hidden).map_or(self.reach, |(_, level)| level.diameter))
    }
}

#[inline]
fn is_in(zone: &Extent, &[x, y, z]: &Point) -> bool {
    zone.contains(x, y) & z.is_finite()
}

pub(super) fn count_and_bound<'a>(points: impl Iterator<Item = &'a Point>) -> (usize, Extent) {
    points.fold((0, Extent::EMPTY), |(count, all), &[x, y, _]| {
        (count + 1, if all.contains(x, y) { all } else { all.union(&[x, x, y, y].into()) })
    })
}

/// A size that puts about four points in a cell, but never divides `zone` into many more cells than points.
fn cell_size(count: usize, bounds: &Extent, zone: &Extent) -> f64 {
    let sides =
        |extent: &Extent| [extent.east - extent.west, extent.north - extent.south].map(|side| side.max(0.0));
    let (count, [width, height], [across, along]) = (count as f64 + 1.0, sides(bounds), sides(zone));
    ((4.0 * width * height).max(across * along) / count).sqrt().max(across.max(along) / count)
}

/// A count for each cell, a row at a time.
struct Counts {
    cols: usize,
    cells: Vec<u8>,
}

impl Counts {
    /// The counts in cells twice as wide.
    fn halved(&self) -> Self {
        let cols = self.cols.div_ceil(2);
        let mut cells = vec![0; cols * (self.cells.len() / self.cols).div_ceil(2)];
        for (row, fine) in self.cells.chunks(self.cols).enumerate() {
            for (coarse, pair) in cells[row / 2 * cols..].iter_mut().zip(fine.chunks(2)) {
                *coarse = pair.iter().fold(*coarse, |sum: u8, &count| sum.saturating_add(count));
            }
        }
        Self { cols, cells }
    }

    /// The least count within `STEPS` columns and rows of each cell.
    fn fewest_nearby(&self, rim: Rim) -> Self {
        let spread = |to: &mut [u8], from: &[u8], stride: usize| {
            for shift in (1..=STEPS).map(|step| (step * stride).min(from.len())) {
                to[shift..].iter_mut().zip(from).for_each(|(to, &from)| *to = from.min(*to));
                to.iter_mut().zip(&from[shift..]).for_each(|(to, &from)| *to = from.min(*to));
                if rim == Rim::Empty {
                    to[..shift].fill(0);
                    to[from.len() - shift..].fill(0);
                }
            }
        };
        let mut across = self.cells.clone();
        for (to, from) in across.chunks_mut(self.cols).zip(self.cells.chunks(self.cols)) {
            spread(to, from, 1);
        }
        let mut cells = across.clone();
        spread(&mut cells, &across, self.cols);
        Self { cols: self.cols, cells }
    }
}
