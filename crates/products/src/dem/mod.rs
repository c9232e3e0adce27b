//! Raster tools: an operation is applied to a DEM patch by patch, and its results become a raster, lines or a table.
//!
//! Memory grows with the width of the DEM, and not with its area. Patches are cut on a fixed lattice, so no result
//! depends on how the file is stored, on the workers, or on how a plan shares out the rows.

pub mod alignment;
pub mod fill;
mod lines;
mod lookahead;
pub mod operation;
mod output;
pub mod patches;
mod rows;
pub mod second_raster;
pub mod unit;
pub mod warp;
pub mod warp_heights;
pub mod zones;

use swathe_formats::cog::TILE_SIDE;

pub use self::lines::LinePrinter;

/// The columns and rows of a patch that becomes tiles.
pub const PATCH_SIZE: [u32; 2] = [4 * TILE_SIDE as u32, TILE_SIDE as u32];
