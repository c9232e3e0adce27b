//! Algorithms on columns of points, with no IO.

pub mod tile;
