//! The steps of the hooks that judge points by something else: a mask, a reference raster, an entry's claim, or the
//! other points of their file.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod barrier;
pub mod claim;
pub mod fields;
mod frame;
pub mod mask;
pub mod outliers;
mod raster_file;
pub mod reference;
pub mod residual;
pub mod water;
pub mod weighing;
