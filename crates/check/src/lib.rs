//! A report on the quality of a delivery of points, made in one pass and in bounded memory.
//!
//! Workers count each piece's points by class, by return and by cell. The driver reduces each file's cells to a
//! coverage, from which its density, its voids and its overlaps with other files follow.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod census;
mod coverage;
mod files;
mod findings;
mod html;
mod maps;
mod mosaic;
mod overlaps;
mod product;
mod report;
mod text;
mod tile_index;
mod voids;
mod wording;

pub use self::{
    census::CountPoints,
    product::{Checking, ReportFormat},
};
