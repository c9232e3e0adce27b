//! Points to cells: workers [`bin`] points into sparse [`Partial`] sums, the driver merges those
//! into a [`SumGrid`], and the finished sums become a [`Raster`].

mod bin;
mod raster;
mod statistic;
mod sum_grid;
mod tiles;

pub use bin::{Partial, Weighting, bin};
pub use raster::{NODATA, Raster};
pub use statistic::Statistic;
pub use sum_grid::SumGrid;
