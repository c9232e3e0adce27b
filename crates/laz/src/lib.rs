//! The LAZ codec: chunks to columns, and LAS records to chunks.
//!
//! [`Compression::parse`] reads the LASzip VLR, [`Compression::chunk_table`] finds the chunks and
//! [`Compression::decode`] turns them into [`Columns`]. [`Sequential`] reads files that cannot be split,
//! and [`RecordFormat::unpack`] gives the same columns from uncompressed LAS.
//! [`Compressor`] writes the VLR, the chunks and their table, and [`Compression::revise`] spares it what did not
//! change. Nothing here does IO.
//!
//! ```
//! use swathe_laz::{Columns, Fields, RecordFormat};
//!
//! let mut record = [0; 20];
//! record[8..12].copy_from_slice(&4215_i32.to_le_bytes());
//! record[15] = 0x82; // Ground, withheld.
//!
//! let mut columns = Columns::default();
//! RecordFormat::new(0, 20)?.unpack(&record, Fields::Z | Fields::CLASSIFICATION | Fields::FLAGS, &mut columns);
//! assert_eq!((columns.z[0], columns.classification[0], columns.flags[0]), (4215, 2, 4));
//! assert!(columns.x.is_empty());
//! # Ok::<(), swathe_core::Error>(())
//! ```

mod chunk_table;
mod columns;
mod compression;
mod compressor;
mod decode;
mod entropy;
mod fields;
mod items;
mod lane;
mod layered;
mod pointwise;
mod record;
mod revise;
mod sequential;
mod simd;

pub use chunk_table::TableEntry;
pub use columns::Columns;
pub use compression::{ChunkBytes, Chunking, Compression, MAX_CHUNK_POINTS};
pub use compressor::Compressor;
pub use fields::Fields;
pub use record::RecordFormat;
pub use sequential::Sequential;
