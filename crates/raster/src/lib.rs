//! Points to cells: workers [`bin`] points into sparse [`Partial`] sums, the driver merges those
//! into a [`SumGrid`], and the finished sums become bands. A finished DEM is [`Fill`]ed or given a
//! [`Hillshade`] one [`Patch`] at a time.

mod bin;
mod fill;
mod hillshade;
mod partial;
mod patch;
mod records;
mod statistic;
mod sum_grid;
mod tiles;
pub mod zone;

pub use bin::{Weighting, bin};
pub use fill::{Fill, Known, MAX_REACH};
pub use hillshade::{GroundScale, Hillshade};
pub use partial::Partial;
pub use patch::{Patch, count_filled, halve};
pub use records::{SQUARE_SIDE, square_of};
pub use statistic::Statistic;
pub use sum_grid::{NODATA, SumGrid};
