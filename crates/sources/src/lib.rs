//! Finding and opening inputs, and working out their regions and heights.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod geocoder;
pub mod geodesy;
pub mod gzipped;
pub mod heights;
pub mod identity;
pub mod input;
pub mod opening;
pub mod overrides;
pub mod preview;
pub mod prj;
pub mod reach;
pub mod readers;
pub mod region;
pub mod registry;
pub mod sampling;
pub mod sidecar;
pub mod source;
pub mod stac;
pub mod surface;
pub mod tile_index;
mod turns;
