//! Algorithms on columns of points, with no IO.

pub mod ground;
pub mod metrics;
pub mod noise;
mod operations;
pub mod surface;
pub mod tile;

pub use operations::Operation;
