//! The driver's side of operations that need neighbouring points.
//!
//! 1. Workers sort each piece of the input into squares of a quadtree, and [`SortedPoints`] stores them.
//! 2. [`Tiles`] groups the squares into tiles by their counts of points.
//! 3. Each operation of a [`Scheme`] is one pass over the tiles, with a [`TileUnit`] for each. The unit also packs the
//!    points that the next operation needs in other tiles' halos, so no point is computed twice.
//! 4. The last pass gives [`JoinedValues`] for a second read of the input, or [`GridCells`] for a raster.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod cells;
mod joined;
mod kept;
mod layout;
mod passes;
mod scheme;
mod sorted;
mod store;
mod tiles;
mod unit;

pub use self::{
    cells::{CellBlock, GridCells},
    joined::{JoinedValues, PieceId, PieceValues},
    kept::KeptRecords,
    scheme::{Findings, GridStage, GroundSought, PointStage, Scheme, Statistics, When},
    sorted::SortedPoints,
    tiles::{OnProgress, Tiles},
    unit::TileUnit,
};
