//! The trait of raster operations, with their inputs and results.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_crs::Crs;
use swathe_engine::portable::Encode;
use swathe_job::summary::Summary;
use swathe_raster::{
    Array2, Overlay, Patch,
    contour::Line,
    zone::{Coverage, Pixels},
};

use super::zones::{Sums, ZonePart};

/// Work that is done on each patch of a DEM, in a worker. No method has a default, since a wrong one would give
/// wrong edges without any error.
pub trait RasterOperation: Encode + Send + Sync {
    /// The cells around a patch's core that the results depend on.
    fn halo(&self) -> Halo;

    /// The kind of results, which decides how they are written.
    fn produces(&self) -> Products;

    /// The results for the core of `patch`. It is not called if the core and the halo have no valid cell.
    fn apply(&self, patch: Patch, others: &OtherInputs) -> Result<Results>;
}

#[derive(Clone, Copy)]
pub enum Halo {
    /// This many cells on every side. Those outside the DEM are empty.
    Cells(u32),
    /// `margin` cells on every side, and beyond those as far as the nearest valid cells within
    /// `reach`. The patch is widened to hold the ones to its sides, and [`Patch::beyond`] has the
    /// ones above and below.
    NearestValid { margin: u32, reach: u32 },
}

/// An operation gives a layer, a table, or both.
pub struct Products {
    pub layer: Option<Layer>,
    pub table: Option<Table>,
}

pub enum Layer {
    /// One band with the input's height unit, datum and nodata.
    Heights,
    /// One band of any other quantity.
    Values { name: &'static str, unit: Option<String> },
    /// One band of levels from 1 to 255.
    Shades { name: &'static str },
    /// Four bands from 0 to 255: red, green, blue and opacity.
    Colors,
    /// Three bands from 1 to 255: red, green and blue.
    OpaqueColors,
    /// Lines that are joined from patch to patch.
    Lines {
        /// What each line's value is called.
        property: &'static str,
        /// The CRS to write them in, if not longitude and latitude.
        crs: Option<Crs>,
        count_vertices: VertexEstimate,
    },
}

/// About how many vertices a patch will give, so that the patches under way fit in memory.
pub type VertexEstimate = Box<dyn Fn(&Patch) -> u64>;

/// Amounts that add up from patch to patch, with a row for the whole DEM and one for each zone.
pub struct Table {
    /// The names of the amounts, and of any figures that `finish_row` appends to them.
    pub columns: &'static [&'static str],
    /// Turns a row's sums into its figures. The sums are empty if no patch reached the row's zone.
    pub finish_row: fn(&[f64]) -> Vec<f64>,
    pub report: ReportSums,
}

/// Adds the finished rows to a run's summary.
pub type ReportSums = Box<dyn FnOnce(Sums, &mut Summary) -> Result<()>>;

/// What an operation made of one patch. It fills in the parts that it [produces](RasterOperation::produces).
#[derive(Default)]
pub struct Results {
    /// The output bands, each the size of the patch's core.
    pub bands: Vec<Array2<f32>>,
    pub lines: Vec<Line>,
    /// The table's sums, from [`OtherInputs::sum_by_zone`].
    pub sums: Vec<Vec<f64>>,
}

/// What the hook's other inputs hold for one patch.
#[derive(Default, Serialize, Deserialize)]
pub struct OtherInputs {
    /// The second raster's cells under the patch. There are several only where a global raster
    /// wraps around.
    pub overlays: Vec<Overlay>,
    pub zones: Vec<ZonePart>,
}

impl Halo {
    /// The cells that every patch has around its core.
    pub fn margin(self) -> u32 {
        let (Self::Cells(margin) | Self::NearestValid { margin, .. }) = self;
        margin
    }

    /// How far past the margin a valid cell can matter, if there is a search.
    pub fn reach(self) -> Option<u32> {
        if let Self::NearestValid { reach, .. } = self { Some(reach) } else { None }
    }
}

impl From<Layer> for Products {
    fn from(layer: Layer) -> Self {
        Self { layer: Some(layer), table: None }
    }
}

impl From<Array2<f32>> for Results {
    fn from(band: Array2<f32>) -> Self {
        Self { bands: vec![band], ..Self::default() }
    }
}

impl OtherInputs {
    /// The second raster's heights at the cells of the core of `patch`, in the second raster's own unit.
    pub fn second_raster(&self, patch: &Patch) -> Array2<f32> {
        let mut heights = Array2::from_elem(patch.core_cells().dim(), f32::NAN);
        self.overlays.iter().for_each(|overlay| overlay.resample(&mut heights));
        heights
    }

    /// Sums `amounts`, which is called with a row and a range of columns in the core of `patch`.
    /// The first result is for the whole core. One for each zone follows, in which each cell is
    /// weighted by its fraction inside the zone.
    pub fn sum_by_zone<const N: usize>(
        &self,
        patch: &Patch,
        amounts: impl Fn(usize, Range<usize>) -> [f64; N],
    ) -> Vec<Vec<f64>> {
        let add = |sums: &mut [f64], row, columns, weight: f64| {
            sums.iter_mut().zip(amounts(row, columns)).for_each(|(sum, amount)| *sum += weight * amount);
        };
        let ([left, top], [width, height]) = (patch.core_first(), patch.core.each_ref().map(Range::len));
        let (mut sums, mut coverage) = (vec![vec![0.0; N]; 1 + self.zones.len()], Coverage::default());
        (0..height).for_each(|row| add(&mut sums[0], row, 0..width, 1.0));
        for (zone, sums) in self.zones.iter().zip(&mut sums[1..]) {
            coverage.runs(&zone.edges, &zone.cells, Pixels::Coverage, |row, columns, weight| {
                let columns = (columns.start - left) as usize..(columns.end - left) as usize;
                add(sums, (row - top) as usize, columns, weight);
            });
        }
        sums
    }
}
