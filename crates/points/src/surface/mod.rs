//! Surfaces through scattered points: TINs, inverse distance weighting, heights above ground and canopies.
//!
//! Each result depends only on the points within a stated reach, and never on their order. So a survey
//! cut into tiles, each with a halo of that reach, gives the same bits as the whole survey would.
//!
//! Lengths are in the data's units. NaN stands for a height that is not known.

mod buckets;
mod canopy;
mod canvas;
mod delaunay;
mod enclosing;
mod extrapolate;
mod halo;
mod heights;
mod idw;
mod nearest;
mod needed;
mod operations;
mod terrain;
#[cfg(test)]
mod tests;
mod tin;
mod triangle;

pub use canopy::Canopy;
pub use heights::heights;
pub use idw::Idw;
pub use operations::{Heights, Interpolation, Surface};
pub use tin::tin;
pub use triangle::TinLimits;

/// x, y and z.
pub type Point = [f64; 3];

/// The rows of three columns for which `keep` is true.
fn select(x: &[f64], y: &[f64], z: &[f64], keep: impl ExactSizeIterator<Item = bool>) -> Vec<Point> {
    let rows = crate::tile::marked_rows(keep).into_iter().map(|row| row as usize);
    rows.map(|row| [x[row], y[row], z[row]]).collect()
}
