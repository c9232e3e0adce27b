//! Algorithms on columns of points, with no IO.

pub mod ground;
pub mod metrics;
pub mod noise;
mod operations;
pub mod spread;
pub mod surface;
pub mod tile;
mod unclassified;
pub mod water;

pub use operations::Operation;
pub use unclassified::UNCLASSIFIED_COLUMN;
