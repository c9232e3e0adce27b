//! Writing LAZ: the LASzip VLR, chunks and the chunk table.

use std::cell::RefCell;

use swathe_core::{Result, fail};

use crate::chunk_table::TableEntry;
use crate::compression::Compression;
use crate::layered::LayeredEncoder;
use crate::pointwise::PointwiseEncoder;
use crate::record::RecordFormat;

/// The most bytes of records in one chunk. The format counts a chunk's compressed bytes in 32 bits,
/// and no record grows to four times its length.
const MAX_CHUNK_BYTES: usize = 1 << 30;

thread_local! {
    // Models take megabytes, so they are allocated once for each thread.
    static POINTWISE: RefCell<Box<PointwiseEncoder>> = RefCell::default();
    pub(crate) static LAYERED: RefCell<Box<LayeredEncoder>> = RefCell::default();
}

/// Makes the compressed parts of a LAZ file. Chunks are independent, so any thread may make any of them.
///
/// ```
/// use swathe_laz::{ChunkBytes, Columns, Compression, Compressor, Fields, RecordFormat};
///
/// let format = RecordFormat::new(0, 20)?;
/// let mut records = [0; 3 * 20];
/// records[2 * 20 + 8] = 42; // The third point's z.
/// let compressor = Compressor::new(format, Some(50_000));
/// let chunk = ChunkBytes { bytes: &compressor.chunk(&records)?, points: 3 };
///
/// let mut columns = Columns::default();
/// Compression::parse(&compressor.vlr(), format)?.decode(&[chunk], Fields::Z, &mut columns)?;
/// assert_eq!(columns.z, [0, 0, 42]);
/// # Ok::<(), swathe_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compressor(Compression);

impl Compressor {
    /// For a file with `chunk_points` in every chunk but the last. With `None`, chunks may have any size.
    pub fn new(format: RecordFormat, chunk_points: Option<u32>) -> Self {
        Self(Compression::for_writing(format, chunk_points))
    }

    /// The payload of the VLR `laszip encoded` 22204.
    pub fn vlr(&self) -> Vec<u8> {
        self.0.to_vlr()
    }

    /// Compresses one or more whole LAS records into a chunk.
    pub fn chunk(&self, records: &[u8]) -> Result<Vec<u8>> {
        let format = self.0.format();
        let (bytes, length) = (records.len(), format.record_length());
        if bytes == 0 || !bytes.is_multiple_of(length) {
            fail!(Internal, "a LAZ chunk needs one or more records of {length} bytes, not {bytes} bytes");
        }
        if bytes > MAX_CHUNK_BYTES {
            fail!(TooLarge, "{bytes} bytes of points are above a LAZ chunk's limit of {MAX_CHUNK_BYTES}");
        }
        Ok(if self.0.is_layered() {
            LAYERED.with_borrow_mut(|encoder| encoder.chunk(format, records))
        } else {
            POINTWISE.with_borrow_mut(|encoder| encoder.chunk(format, records))
        })
    }

    /// The table that follows the last chunk. The eight bytes before the first chunk hold its offset in the file.
    pub fn chunk_table(&self, chunks: &[TableEntry]) -> Result<Vec<u8>> {
        self.0.encode_chunk_table(chunks)
    }
}
