//! Where a DEM's cells lie in a second raster.

use swathe_core::{Extent, Grouped, Result, fail};
use swathe_crs::{Crs, Reprojection, Transform, metres_per_unit};
use swathe_formats::raster::{CellWindow, place, position};
use swathe_raster::{Positions, zone::rings};

/// Over this many metres, a change of CRS departs from a straight line by a few centimetres at most.
const STRAIGHT_METRES: f64 = 1000.0;
const MAX_STEP: f64 = 32.0;
/// The most cells of the second raster, along a side, that are averaged into one.
const MAX_GROUP: f64 = 1024.0;
/// A ratio of cell sizes that is this near to a whole number is meant to be one.
const ROUNDING: f64 = 1e-6;

/// Where a raster's cells are.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub geotransform: [f64; 6],
    pub size: [u32; 2],
    pub extent: Extent,
    pub crs: Option<&'a Crs>,
}

pub struct Alignment {
    dem_geotransform: [f64; 6],
    /// From the DEM's CRS to the second raster's, if they differ.
    pub transform: Option<Transform>,
    /// Positions are transformed exactly every `step` cells of the DEM, and interpolated between.
    step: usize,
    /// The second raster's extent, and how far along x its CRS shows the same places again.
    extent: Extent,
    period: Option<f64>,
    /// The columns and rows of the second raster that make one coarse cell. They are 1 unless it is much finer.
    pub(super) group: [u32; 2],
    /// How far before the second raster's first column and row the first coarse cell starts. Where the grids nest,
    /// this makes coarse cells match the DEM's.
    pub(super) phase: [u32; 2],
    /// The columns and rows of coarse cells.
    pub(super) size: [u32; 2],
    geotransform: [f64; 6],
}

impl Alignment {
    /// Either both rasters must have a CRS, or neither.
    pub fn new(dem: Placed, second: Placed) -> Result<Self> {
        let differing = dem.crs.zip(second.crs).filter(|(ours, theirs)| !ours.same_horizontal(theirs));
        // A place in the DEM that is near the second raster settles the datum shift and the ratio of the cells.
        let (mut near, mut transform, mut step) = (dem.extent.centre(), None, MAX_STEP);
        if let Some((from, to)) = differing {
            let [x, y] = second.extent.centre();
            let theirs = Reprojection::new(to, from)?.near(x, y).ok().and_then(|back| back.point(x, y));
            near = theirs.filter(|&[x, y]| dem.extent.contains(x, y)).unwrap_or(near);
            transform = Some(Reprojection::new(from, to)?.near(near[0], near[1])?);
            let [_, a, b, _, c, d] = dem.geotransform;
            let cell_metres = (a * a + c * c).max(b * b + d * d).sqrt() * metres_per_unit(from);
            step = (STRAIGHT_METRES / cell_metres).clamp(1.0, MAX_STEP);
        }
        let mut alignment = Self {
            dem_geotransform: dem.geotransform,
            transform,
            step: step as usize,
            extent: second.extent,
            period: second.crs.and_then(Crs::period),
            group: [1; 2],
            phase: [0; 2],
            size: second.size,
            geotransform: second.geotransform,
        };
        alignment.coarsen_to_match(position(&dem.geotransform, near).map(f64::floor))?;
        Ok(alignment)
    }

    /// Chooses coarse cells that are no larger than the DEM's `cell`.
    fn coarsen_to_match(&mut self, [column, row]: [f64; 2]) -> Result<()> {
        let corners = self.places([[column, row], [column + 1.0, row], [column, row + 1.0]].into_iter(), 3);
        let [corner, across, down] = [0, 1, 2].map(|at| position(&self.geotransform, corners[at]));
        for axis in 0..2 {
            let (along, beside) = (across[axis] - corner[axis], down[axis] - corner[axis]);
            let ratio = (along * along + beside * beside).sqrt() + ROUNDING;
            if ratio > MAX_GROUP + 1.0 {
                fail!(
                    TooLarge,
                    "the other raster's cells are over {} times finer; swap the two, or coarsen that one",
                    Grouped(MAX_GROUP as u64)
                );
            }
            self.group[axis] = (ratio as u32).max(1);
            self.phase[axis] = (-corner[axis].round()).rem_euclid(self.group[axis].into()) as u32;
            self.size[axis] = (self.size[axis] + self.phase[axis]).div_ceil(self.group[axis]);
        }
        let [x, y] = place(&self.geotransform, self.phase.map(|cells| -f64::from(cells)));
        let ([_, a, b, _, c, d], [columns, rows]) = (self.geotransform, self.group.map(f64::from));
        self.geotransform = [x, a * columns, b * rows, y, c * columns, d * rows];
        Ok(())
    }

    /// Whether the second raster may lie under any of a DEM of `size`.
    pub fn may_overlap(&self, size: [u32; 2]) -> bool {
        const SIDE: u32 = 33;
        let share = |at: u32, axis: usize| f64::from(at) / f64::from(SIDE - 1) * f64::from(size[axis]);
        let places =
            self.places((0..SIDE * SIDE).map(|at| [share(at % SIDE, 0), share(at / SIDE, 1)]), SIDE as usize);
        places.iter().any(|at| at[0].is_nan()) || self.turns(&places).next().is_some()
    }

    /// Where the centres of the DEM's cells in `core` fall among the coarse cells. There are
    /// several sets if a global raster wraps under `core`.
    pub(super) fn positions(&self, core: CellWindow) -> Vec<Positions> {
        let [across, down] = core.size.map(|cells| (cells as usize - 1) / self.step + 2);
        let centre =
            |sample: usize, axis: usize| f64::from(core.first[axis]) + (sample * self.step) as f64 + 0.5;
        let places = self
            .places((0..across * down).map(|at| [centre(at % across, 0), centre(at / across, 1)]), across);
        let shifted = |turn: f64| {
            let samples = places.iter().map(|&[x, y]| position(&self.geotransform, [x + turn, y])).collect();
            Positions { step: self.step, across, samples }
        };
        self.turns(&places).map(shifted).collect()
    }

    /// The shifts along x that bring `places` onto the second raster.
    fn turns(&self, places: &[[f64; 2]]) -> impl Iterator<Item = f64> {
        let own = Extent::around(places.iter().filter(|at| !at[0].is_nan()));
        let turns =
            (!own.is_empty()).then(|| rings::turns(&own, &self.extent, self.period)).into_iter().flatten();
        turns.filter(move |&turn| self.extent.meets(&own.shifted(turn)))
    }

    /// Converts columns and rows of the DEM to the second raster's CRS, with NaN on failure.
    /// `cells` come in rows of `across`.
    fn places(&self, cells: impl Iterator<Item = [f64; 2]>, across: usize) -> Vec<[f64; 2]> {
        let own = cells.map(|cell| place(&self.dem_geotransform, cell));
        let Some(transform) = &self.transform else { return own.collect() };
        let mut places: Vec<_> = own.map(|[x, y]| transform.point(x, y).unwrap_or([f64::NAN; 2])).collect();
        // Neighbours are kept on the same side of the antimeridian, so that the places between them are right.
        if let Some(period) = self.period {
            for at in 1..places.len() {
                let neighbour = places[if at % across == 0 { at - across } else { at - 1 }][0];
                let turns = ((places[at][0] - neighbour) / period).round();
                places[at][0] -= if turns.is_nan() { 0.0 } else { turns * period };
            }
        }
        places
    }
}
