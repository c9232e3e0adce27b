//! Which points a TIN needs, so that a wide halo costs little.
//!
//! A point is a corner of the triangle at some place only if an empty circle passes through the point and
//! holds the place. If the point is far from every place, that circle is large, and there is an empty cell
//! near the point. So of distant points only those that border a gap are needed. Leaving out the others
//! makes no false triangle: a circle that holds any point, shrunk toward the place, meets a needed one last.

use swathe_core::Extent;

use super::Point;

/// A circle of this radius, in cells, holds the whole cell that its centre is in.
const RADIUS: f64 = 1.42;
/// The most cells between a point on such a circle and its centre.
const STEPS: usize = 2;

/// For each point, whether it can affect a triangle over `core`, where circumcircles are narrower than `reach`.
///
/// `points` may be any part of the survey: the fewer there are, the more of them seem to be needed.
pub fn needed(points: &[Point], core: &Extent, reach: f64) -> Vec<bool> {
    let gaps = Gaps::among(points, core, reach);
    points.iter().map(|point| gaps.needs(point, squared_distance(core, point))).collect()
}

/// The square of the distance from a point to a rectangle.
#[inline]
pub(super) fn squared_distance(extent: &Extent, &[x, y, _]: &Point) -> f64 {
    let dx = (extent.west - x).max(x - extent.east).max(0.0);
    let dy = (extent.south - y).max(y - extent.north).max(0.0);
    dx * dx + dy * dy
}

/// Where the gaps between points are, at every scale.
pub(super) struct Gaps {
    zone: Extent,
    reach: f64,
    cells_per_unit: f64,
    /// From the finest cells up. Each level's are twice as wide as the last's.
    levels: Vec<Level>,
}

struct Level {
    /// The square of the distance beyond which only points near an empty cell are needed.
    beyond: f64,
    near_gap: Mask,
}

impl Gaps {
    pub fn among(points: &[Point], core: &Extent, reach: f64) -> Self {
        let zone = core.widened(reach, reach);
        let inside = || points.iter().filter(|point| is_in(&zone, point));
        let (count, bounds) = inside().fold((1.0, Extent::EMPTY), |(count, all), &[x, y, _]| {
            (count + 1.0, all.union(&[x, x, y, y].into()))
        });
        let area =
            |extent: &Extent| (extent.east - extent.west).max(0.0) * (extent.north - extent.south).max(0.0);
        // About four points to a cell, and never many more cells than points.
        let sides = [zone.east - zone.west, zone.north - zone.south];
        let cell =
            ((4.0 * area(&bounds)).max(area(&zone)) / count).sqrt().max(sides[0].max(sides[1]) / count);
        let mut gaps = Self { zone, reach, cells_per_unit: 1.0 / cell, levels: Vec::new() };
        let mut diameter = 2.0 * RADIUS * cell;
        if !(diameter > 0.0 && diameter < reach) {
            return gaps;
        }
        let mut empty = Mask::empty_but_for_the_rim(gaps.cell_of(&[zone.east, zone.north, 0.0]));
        for point in inside() {
            let [col, row] = gaps.cell_of(point);
            empty.cells[row * empty.cols + col] = false;
        }
        while diameter < reach {
            gaps.levels.push(Level { beyond: diameter * diameter, near_gap: empty.dilated() });
            empty = empty.halved();
            diameter *= 2.0;
        }
        gaps
    }

    #[inline]
    fn cell_of(&self, [x, y, _]: &Point) -> [usize; 2] {
        [x - self.zone.west, y - self.zone.south].map(|offset| (offset * self.cells_per_unit) as u32 as usize)
    }

    /// Whether a point is needed, given the square of its distance from the nearest place of interest.
    #[inline]
    pub fn needs(&self, point: &Point, squared_distance: f64) -> bool {
        if !is_in(&self.zone, point) || squared_distance > self.reach * self.reach {
            return false;
        }
        let [col, row] = self.cell_of(point);
        let mut levels = self.levels.iter().take_while(|level| squared_distance > level.beyond).enumerate();
        levels.all(|(up, Level { near_gap, .. })| near_gap.cells[(row >> up) * near_gap.cols + (col >> up)])
    }
}

#[inline]
fn is_in(zone: &Extent, &[x, y, z]: &Point) -> bool {
    zone.contains(x, y) & z.is_finite()
}

struct Mask {
    cols: usize,
    cells: Vec<bool>,
}

impl Mask {
    /// True but for the last column and row. Those reach past the zone, so no circle within it holds them.
    fn empty_but_for_the_rim([last_col, last_row]: [usize; 2]) -> Self {
        let cols = last_col + 1;
        let mut cells = vec![false; cols * (last_row + 1)];
        cells.chunks_mut(cols).take(last_row).for_each(|row| row[..last_col].fill(true));
        Self { cols, cells }
    }

    /// True where all four finer cells are.
    fn halved(&self) -> Self {
        let cols = self.cols.div_ceil(2);
        let mut cells = vec![true; cols * (self.cells.len() / self.cols).div_ceil(2)];
        for (row, fine) in self.cells.chunks(self.cols).enumerate() {
            for (coarse, pair) in cells[row / 2 * cols..].iter_mut().zip(fine.chunks(2)) {
                *coarse &= pair[0] & pair[pair.len() - 1];
            }
        }
        Self { cols, cells }
    }

    /// True within `STEPS` columns and rows of a true cell.
    fn dilated(&self) -> Self {
        let spread = |to: &mut [bool], from: &[bool], stride: usize| {
            for shift in (1..=STEPS).map(|step| (step * stride).min(from.len())) {
                to[shift..].iter_mut().zip(from).for_each(|(to, from)| *to |= from);
                to.iter_mut().zip(&from[shift..]).for_each(|(to, from)| *to |= from);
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
