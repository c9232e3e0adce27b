//! Work that needs neighbouring points runs on tiles. This module is what an operation implements, and the loops that
//! sort points into tiles.

mod operation;
mod points;

pub use self::{
    operation::{Band, Cells, Column, Context, Gives, Needs, Output, Survey, Tile, TileOperation, Units},
    points::Points,
};
