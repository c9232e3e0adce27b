//! What a run makes: grids, stacks, point files and descriptions.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod dem;
pub mod dem_units;
pub mod grid_definition;
pub mod grid_parts;
pub mod gridder;
pub mod gridding;
pub mod index;
pub mod info;
pub mod longitudes;
pub mod meridian;
pub mod outline;
pub mod pyramid;
pub mod state;
pub mod strategy;
pub mod sums;
pub mod windows;
pub mod write;
pub mod write_raster;
