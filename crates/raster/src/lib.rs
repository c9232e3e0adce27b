//! Points to cells: workers [`bin`] points into sparse [`Partial`] sums, the driver merges those
//! into a [`SumGrid`], and the finished sums become bands. The kernels of raster tools, such as
//! [`Fill`] and [`Hillshade`], work on a finished DEM one [`Patch`] at a time.

mod bin;
mod change;
mod connected;
pub mod contour;
mod fill;
mod focal;
mod geoshade;
mod gradient;
mod hillshade;
pub mod mask;
pub mod mosaic;
mod partial;
mod patch;
mod records;
mod relief;
mod resample;
mod statistic;
mod sum_grid;
pub mod surface;
mod tiles;
pub mod warp;
pub mod zone;

pub use bin::bin;
pub use change::{cut_fill_and_area, empty_beyond, empty_outside, subtract, valid_span};
pub use connected::{Flats, Sieve};
pub use fill::{Fill, MAX_REACH};
pub use focal::{Extreme, Morphology, Spikes};
pub use geoshade::{Blend, Geoshade};
pub use gradient::{Gradients, GroundScale};
pub use hillshade::Hillshade;
pub use ndarray::Array2;
pub use partial::Partial;
pub use patch::{
    Patch, ValidCell, bulk_cells, cells_from_rows, count_filled, cropped, flat, halve, halve_flags,
    value_range,
};
pub use records::{SQUARE_SIDE, square_of};
pub use relief::{ColorStop, Relief};
pub use resample::{Overlay, Positions, coarsen};
pub use statistic::{Statistic, Weighting};
pub use sum_grid::{NODATA, SumGrid};
