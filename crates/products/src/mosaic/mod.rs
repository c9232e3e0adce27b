//! A mosaic: one surface from several sources, of which a better one hides a worse.
//!
//! The arithmetic on each tile is in `swathe_raster::mosaic`. This module decides which tiles get which step, and
//! keeps the cells in between.

mod compose;
mod finished;
mod gather;
mod pyramid;
mod ranking;
mod sheet;
mod steps;

pub use self::{
    compose::{Blending, compose},
    gather::{Gather, Gathered},
    pyramid::{Origin, Pyramid, cores_meeting},
    ranking::ranks,
    sheet::{Sheet, Store},
    steps::{Reads, Sheets, StepUnit, Steps, TILE_BYTES},
};
