//! The compressed parts of a LAZ file. `swathe_laz` does the coding.

use swathe_core::Result;
use swathe_laz::{Compressor, RecordFormat, TableEntry};

use super::record;

const CHUNK_POINTS: usize = 50_000;
const CHUNK_BYTES: usize = 16 << 20;

/// The points in a chunk: LASzip's default, unless records are so long that a chunk would exceed `CHUNK_BYTES`.
pub fn chunk_points(format: RecordFormat) -> usize {
    CHUNK_POINTS.min(CHUNK_BYTES / format.record_length())
}

/// Whether a file's chunks may differ in size. In formats 6 to 10 each chunk states its count, and readers meet such
/// files as COPC. Some readers of the older formats refuse them, such as early versions of laz-perf.
pub fn may_vary_chunks(format: RecordFormat) -> bool {
    format.is_extended()
}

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
