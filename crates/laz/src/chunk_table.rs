//! The chunk table, which gives the size of each chunk as a difference from the one before.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::compression::{Chunking, Compression};
use crate::entropy::{Integer32, Output, Stream};
use crate::record::bytes_at;

const VERSION: u32 = 0;
const POINTS_CONTEXT: usize = 0;
const BYTES_CONTEXT: usize = 1;

/// The size of one chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableEntry {
    /// Points in the chunk. With [`Chunking::Fixed`] this is the chunk size, which the last chunk may not reach.
    pub points: u64,
    /// Compressed length.
    pub bytes: u64,
}

impl Compression {
    /// Reads the chunk table. `table` starts at its version word and may run on past its end.
    ///
    /// `max_chunks` is the most that the file could hold, and bounds the memory used.
    pub fn chunk_table(&self, table: &[u8], max_chunks: u64) -> Result<Vec<TableEntry>> {
        let Some((head, coded)) = table.split_at_checked(8) else {
            fail!(Damaged, "the chunk table is cut short");
        };
        let [version, count] = [0, 4].map(|at| u32::from_le_bytes(bytes_at(head, at)));
        if version != VERSION {
            fail!(Damaged, "the chunk table has version {version}, not {VERSION}");
        }
        if u64::from(count) > max_chunks {
            fail!(
                Damaged,
                "the chunk table lists {count} chunks, but the file can hold at most {max_chunks}"
            );
        }
        self.table_entries(coded, count).map_err(|_| {
            swathe_core::ErrorCode::Damaged
                .error(format!("the table of {count} chunks is cut short or corrupt"))
        })
    }

    fn table_entries(&self, coded: &[u8], count: u32) -> Result<Vec<TableEntry>> {
        let mut entries = Vec::new();
        let mut stream = Stream::default();
        let mut model = bytemuck::zeroed_box::<Integer32<2>>();
        if count > 0 {
            stream.start(coded)?;
        }
        let (mut points, mut bytes) = (0, 0);
        for _ in 0..count {
            points = match self.chunking() {
                Chunking::Fixed(size) => size.cast_signed(),
                _ => model.decode(&mut stream.decoder(), POINTS_CONTEXT, points),
            };
            bytes = model.decode(&mut stream.decoder(), BYTES_CONTEXT, bytes);
            stream.unread()?;
            entries.push(TableEntry {
                points: points.cast_unsigned().into(),
                bytes: bytes.cast_unsigned().into(),
            });
        }
        Ok(entries)
    }

    /// The inverse of [`Self::chunk_table`].
    pub(crate) fn encode_chunk_table(&self, chunks: &[TableEntry]) -> Result<Vec<u8>> {
        let word = |number: u64| match u32::try_from(number) {
            Ok(word) => Ok(word.cast_signed()),
            Err(_) => fail!(TooLarge, "a LAZ chunk table counts in 32 bits, and cannot hold {number}"),
        };
        let mut output = Output::default();
        let mut model = bytemuck::zeroed_box::<Integer32<2>>();
        let (mut last_points, mut last_bytes) = (0, 0);
        for chunk in chunks {
            let (points, bytes) = (word(chunk.points)?, word(chunk.bytes)?);
            if self.chunking() == Chunking::Variable {
                model.encode_rare(&mut output.encoder(), POINTS_CONTEXT, last_points, points);
            }
            model.encode_rare(&mut output.encoder(), BYTES_CONTEXT, last_bytes, bytes);
            (last_points, last_bytes) = (points, bytes);
        }
        let head = [VERSION.to_le_bytes(), word(chunks.len() as u64)?.to_le_bytes()];
        let coded = if chunks.is_empty() { Vec::new() } else { output.finish() };
        Ok([head.as_flattened(), &coded].concat())
    }
}
