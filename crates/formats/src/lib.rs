//! One module for each file format. Readers ask for ranges and writers hand back bytes; neither does IO.

pub mod cog;
pub mod copc;
mod decoder;
pub mod ept;
pub mod feature_boxes;
pub mod las;
pub mod octree;
pub mod raster;
mod reader;

pub use decoder::Decoder;
pub use reader::{Bytes, Count, Decoded, Detail, Metadata, Piece, Query, Reader, Span};
