//! Making one surface from several sources, a tile at a time.
//!
//! Everything works on a pyramid: level 0 has the grid's cells, and each further level has cells twice as wide.
//! Samples go up it by averaging. A spline comes down it, and is fitted to the samples of each level on the way. So
//! a gap of any width is spanned at a level where it is narrow, and no [`Step`] looks further than [`HALO`] cells.

mod bend;
mod feather;
mod fit;
mod footprint;
mod pack;
mod planes;
mod samples;
mod spline;
mod step;
mod tiers;

pub use bend::Margin;
pub use feather::{Feather, feathered};
pub use fit::Fitting;
pub use footprint::{Closing, filling_level};
pub use pack::{HALO, Pack, SIDE, corner_of, tile_at};
pub use planes::{area, halved, joined, parents, widened};
pub use samples::{Points, gather, merge};
pub use spline::Trend;
pub use step::{Finish, Inputs, Made, Start, Step, finished_bands};
pub use tiers::{Spanned, Tier, TierFit, stack_samples};
