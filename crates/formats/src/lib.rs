//! One module for each file format. Readers ask for ranges and writers hand back bytes; neither does IO.

pub mod archive;
pub mod cog;
pub mod copc;
mod correction;
pub mod custom;
pub mod datalist;
mod decode;
mod decoder;
pub mod delimited;
pub mod e57;
pub mod ept;
pub mod features;
pub mod geojson_lines;
pub mod geotiff;
pub mod hdf5;
pub mod inflate;
pub mod las;
pub mod las_reader;
mod markers;
pub mod octree;
pub mod original;
#[cfg(feature = "parquet")]
pub mod parquet;
mod piece;
pub mod ply;
pub mod png;
pub mod precision;
mod predictor;
pub mod raster;
mod raster_points;
mod reader;
#[cfg(feature = "parquet")]
pub mod records;
pub mod rounding;
pub mod row_grid;
pub mod rows;
pub mod table;
pub mod text;
pub mod texts;
mod unicode;
pub mod vrt;
pub mod xml;

pub use correction::Correction;
pub use decode::RASTER_DECODING;
pub use decoder::{Decoder, Decoding};
pub use piece::{Bytes, Count, Decoded, Detail, Levels, Metadata, Piece, PieceCounts, Query, Span, fetch};
pub use reader::Reader;
