//! LAZ chunk bytes in, columns out.

mod columns;
mod compression;
mod fields;
mod interim;
mod record;

pub use columns::Columns;
pub use compression::{ChunkBytes, Chunking, Compression, MAX_CHUNK_POINTS, TableEntry};
pub use fields::Fields;
pub use interim::Sequential;
pub use record::RecordFormat;
