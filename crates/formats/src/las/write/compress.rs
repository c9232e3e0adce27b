//! The compressed parts of a LAZ file. `swathe_laz` does the coding.

use swathe_core::Result;
use swathe_laz::{Compressor, RecordFormat, TableEntry};

use super::record;

/// The whole variable-length record that describes the compression. Without `chunk_points`, chunks vary.
pub fn laszip_record(format: RecordFormat, chunk_points: Option<u32>) -> Result<Vec<u8>> {
    let payload = Compressor::new(format, chunk_points).vlr();
    record("laszip encoded", 22204, "https://laszip.org", payload, false)
}

/// Compresses one or more records into a chunk.
pub fn compress(format: RecordFormat, records: &[u8]) -> Result<Vec<u8>> {
    Compressor::new(format, None).chunk(records)
}

/// The table that follows the last chunk. Its offset takes the eight bytes before the first.
pub fn chunk_table(
    format: RecordFormat,
    chunk_points: Option<u32>,
    chunks: &[TableEntry],
) -> Result<Vec<u8>> {
    Compressor::new(format, chunk_points).chunk_table(chunks)
}
