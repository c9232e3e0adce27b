//! Work that needs neighbouring points runs on tiles. This module has the trait that such an operation implements, and
//! the tile engine's loops over points.

mod census;
mod columns;
mod halo;
mod join;
mod operation;
mod points;
mod records;
mod selection;
mod sort;
mod square;

pub use self::{
    census::Census,
    columns::{converted, count_in_ranges, from_bytes},
    halo::halo_rows,
    join::{JOIN_BLOCK_BITS, JoinRecords, join},
    operation::{
        Band, Cells, Column, Context, Gives, Needs, Output, Survey, TileInput, TileOperation, Units,
    },
    points::Points,
    records::{Numbered, TakeNumbers, add_to_numbers, pack, unpack},
    selection::{Rejected, Selection},
    sort::{Sorted, SortedPiece, Sorter, SquareRun},
    square::Square,
};
pub(crate) use self::{
    columns::{marked_rows, set_bits},
    records::snap,
};
