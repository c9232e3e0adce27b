//! Which cell a point is in, and which cells make a grid.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Extent, Grouped, Remedy, Result, fail};

/// The most cells that a grid may have.
const MAX_CELLS: f64 = (1u64 << 32) as f64;
/// The most cells along one side.
const MAX_SIDE: f64 = (1 << 24) as f64;
/// Past this many cells from the origin, an `f64` no longer places a point within its cell.
const MAX_POSITION: f64 = (1u64 << 42) as f64;
/// The relative error that rounding may put in a position.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// An unbounded north-up grid of cells. A cell owns its west and north edges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lattice {
    origin: [f64; 2],
    size: [f64; 2],
    per_unit: [f64; 2],
    nudge: f64,
}

/// A block of cells on a [`Lattice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// The column and row of the north-west cell.
    pub first: [i64; 2],
    /// Columns and rows.
    pub size: [u32; 2],
}

impl Window {
    /// The window's columns (axis 0) or rows (axis 1).
    #[inline]
    pub fn range(self, axis: usize) -> Range<i64> {
        self.first[axis]..self.first[axis] + i64::from(self.size[axis])
    }

    /// The cells that it shares with `other`, if there are any.
    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let first = [0, 1].map(|axis| self.first[axis].max(other.first[axis]));
        let size =
            [0, 1].map(|axis| (self.range(axis).end.min(other.range(axis).end) - first[axis]).max(0) as u32);
        (!size.contains(&0)).then_some(Self { first, size })
    }

    /// Cuts the lattice into squares of `side` cells, and gives the north-west cell of each square that the window
    /// overlaps, row by row.
    pub fn squares(self, side: usize) -> impl Iterator<Item = [i64; 2]> {
        let starts = move |axis: usize| {
            let Range { start, end } = self.range(axis);
            (start - start.rem_euclid(side as i64)..end).step_by(side)
        };
        starts(1).flat_map(move |row| starts(0).map(move |col| [col, row]))
    }
}

/// `value.floor()` for magnitudes below 2^51, in a form that vectorises on any x86-64.
#[inline]
pub fn floor(value: f64) -> i64 {
    let (rounded, bits) = round(value);
    bits - i64::from(rounded > value)
}

/// Adding 1.5 * 2^52 leaves the nearest integer in the low bits of the sum.
#[inline]
fn round(value: f64) -> (f64, i64) {
    const SHIFT: f64 = (3u64 << 51) as f64;
    let sum = value + SHIFT;
    (sum - SHIFT, sum.to_bits().wrapping_sub(SHIFT.to_bits()).cast_signed())
}

impl Lattice {
    /// The cells of a region, by Fetchez's rules. Its arithmetic is followed to the bit,
    /// because surveys put many points exactly on cell edges.
    pub fn over(region: &Extent, size: [f64; 2]) -> Result<(Self, Window)> {
        let [dx, dy] = size;
        let k = 1.0 / (dx * -dy);
        let lattice =
            Self { origin: [region.west, region.north], size, per_unit: [-dy * k, dx * k], nudge: 0.0 };
        let cells = [(region.east - region.west) / dx, (region.north - region.south) / dy];
        let cells = cells.map(|cells| (cells + 0.5).trunc());
        if cells.contains(&0.0) {
            fail!(InvalidArgument, "region {region} is less than half a cell of {dx} by {dy} across");
        }
        Ok((lattice, lattice.window([0.0; 2], cells, region)?))
    }

    /// Cells whose edges are multiples of `size`. A point that misses an edge only through rounding, as 0.3 does with
    /// cells of 0.1, counts as on that edge.
    pub fn snapped(size: [f64; 2]) -> Self {
        Self { origin: [0.0; 2], size, per_unit: [1.0 / size[0], -1.0 / size[1]], nudge: ROUNDING }
    }

    /// Cells of `size` that have a corner at `origin`.
    pub fn anchored(origin: [f64; 2], size: [f64; 2]) -> Self {
        Self { origin, ..Self::snapped(size) }
    }

    /// The column (axis 0) or row (axis 1) of a coordinate, with its fraction.
    #[inline]
    pub fn position(&self, axis: usize, coordinate: f64) -> f64 {
        let position = coordinate * self.per_unit[axis] - self.origin[axis] * self.per_unit[axis];
        position + position.abs() * self.nudge
    }

    /// Whether moving the point by `margin` could put it in another cell.
    #[inline]
    pub fn is_near_edge(&self, x: f64, y: f64, margin: [f64; 2]) -> bool {
        let near = |axis: usize, coordinate: f64| {
            let position = self.position(axis, coordinate);
            (position - round(position).0).abs() <= margin[axis] * self.per_unit[axis].abs()
        };
        near(0, x) | near(1, y)
    }

    /// Whether the point is in one of the window's cells.
    #[inline]
    pub fn holds(&self, window: &Window, x: f64, y: f64) -> bool {
        let within = |axis: usize, coordinate: f64| {
            let (position, first) = (self.position(axis, coordinate), window.first[axis] as f64);
            (position >= first) & (position < first + f64::from(window.size[axis]))
        };
        within(0, x) & within(1, y)
    }

    /// The cells that the points of `extent` fall in.
    pub fn touching(&self, extent: &Extent) -> Result<Window> {
        self.spanning(extent, |last| last.floor() + 1.0)
    }

    /// The cells of `extent`, snapped outward. Unlike [`touching`](Self::touching), this leaves out a last column or
    /// row that would hold only points exactly on the east or south edge.
    pub fn covering(&self, extent: &Extent) -> Result<Window> {
        self.spanning(extent, |last| (last - last.abs() * 2.0 * ROUNDING).ceil())
    }

    fn spanning(&self, extent: &Extent, end: impl Fn(f64) -> f64) -> Result<Window> {
        let first = [self.position(0, extent.west).floor(), self.position(1, extent.north).floor()];
        let end = [end(self.position(0, extent.east)), end(self.position(1, extent.south))];
        self.window(first, [0, 1].map(|axis| (end[axis] - first[axis]).max(1.0)), extent)
    }

    fn window(&self, first: [f64; 2], [cols, rows]: [f64; 2], extent: &Extent) -> Result<Window> {
        let [dx, dy] = self.size;
        if !(cols <= MAX_SIDE && rows <= MAX_SIDE && cols * rows <= MAX_CELLS) {
            fail!(
                TooLarge,
                [Remedy::region("grid a smaller area")],
                "the grid is too large: cells of {dx} by {dy} over {extent} make {} columns by {} rows, \
                 and the limit is {} cells, {} a side. Check the increment's unit",
                Grouped(cols as u64),
                Grouped(rows as u64),
                Grouped(MAX_CELLS as u64),
                Grouped(MAX_SIDE as u64),
            );
        }
        if !first.iter().all(|position| position.abs() < MAX_POSITION) {
            fail!(TooLarge, "coordinates as large as {extent} cannot be placed in cells of {dx} by {dy}");
        }
        Ok(Window { first: first.map(|position| position as i64), size: [cols as u32, rows as u32] })
    }

    /// GDAL's geotransform for a raster whose north-west cell is `first`.
    pub fn geotransform(&self, first: [i64; 2]) -> [f64; 6] {
        let [dx, dy] = self.size;
        [self.origin[0] + first[0] as f64 * dx, dx, 0.0, self.origin[1] - first[1] as f64 * dy, 0.0, -dy]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    #[test]
    fn floor_equals_the_library_floor() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let whole = random.i64(-(1 << 40)..1 << 40) >> random.u32(..40);
            for value in
                [whole as f64, whole as f64 + random.f64(), (whole as f64).next_down(), whole as f64 + 0.5]
            {
                assert_eq!(floor(value), value.floor() as i64, "{value}");
            }
        }
    }

    #[test]
    fn a_region_rounds_to_whole_cells_from_its_north_west_corner() {
        let (lattice, window) = Lattice::over(&[0.25, 10.7, 0.5, 5.0].into(), [1.0, 1.0]).unwrap();
        assert_eq!(window, Window { first: [0, 0], size: [10, 5] });
        assert_eq!(lattice.geotransform(window.first), [0.25, 1.0, 0.0, 5.0, 0.0, -1.0]);
    }

    #[test]
    fn decimal_edges_belong_to_the_cell_east_and_south_of_them() {
        for size in [6_i64, 10, 15, 30] {
            let lattice = Lattice::snapped([size as f64 / 100.0; 2]);
            for cell in (-500..500).chain(60_000_000..60_001_000) {
                let edge = (cell * size) as f64 * 0.01;
                assert_eq!([0, 1].map(|axis| floor(lattice.position(axis, edge))), [cell, -cell]);
                let extent = Extent::from([edge, ((cell + 3) * size) as f64 * 0.01, edge, edge]);
                assert_eq!(lattice.covering(&extent), Ok(Window { first: [cell, -cell], size: [3, 1] }));
            }
        }
    }

    #[test]
    fn absurd_grids_are_refused() {
        let lattice = Lattice::snapped([0.001; 2]);
        for edges in [[0.0, 1e3, 0.0, 1e3], [0.0, 1e300, 0.0, 0.0], [1e30, 1e30, 0.0, 0.0]] {
            assert_eq!(lattice.touching(&edges.into()).unwrap_err().code, ErrorCode::TooLarge);
        }
    }
}
