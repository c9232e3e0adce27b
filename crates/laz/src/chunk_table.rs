//! Where chunks start and end: the chunk table, or failing that the heads of layered chunks.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::entropy::{Integer32, Stream};
use crate::record::bytes_at;
use crate::{Chunking, Compression, Fields};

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
        if version != 0 {
            fail!(Damaged, "the chunk table has version {version}, not 0");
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
                _ => model.decode(&mut stream.coder(), 0, points),
            };
            bytes = model.decode(&mut stream.coder(), 1, bytes);
            stream.unread()?;
            entries.push(TableEntry {
                points: points.cast_unsigned().into(),
                bytes: bytes.cast_unsigned().into(),
            });
        }
        Ok(entries)
    }

    /// The bytes that [`Self::layered_extent`] needs: a raw record, the point count and each layer's length.
    pub fn layered_head_length(&self) -> usize {
        let format = self.format();
        let optional = format.fields() & (Fields::RGB | Fields::NIR | Fields::WAVE_PACKET);
        let layers = crate::layered::POINT_LAYERS.len() + optional.iter().count() + format.extra_bytes();
        format.record_length() + 4 + 4 * layers
    }

    /// The size of the layered chunk that starts with `head`.
    pub fn layered_extent(&self, head: &[u8]) -> Result<TableEntry> {
        let (points, lengths) = self.layered_head(head)?;
        let bytes = lengths.map(u64::from).sum::<u64>() + self.layered_head_length() as u64;
        Ok(TableEntry { points: points.into(), bytes })
    }

    /// The point count of a layered chunk, and the lengths of its layers.
    pub(crate) fn layered_head(&self, chunk: &[u8]) -> Result<(u32, impl Iterator<Item = u32>)> {
        let Some(words) = chunk.get(self.format().record_length()..self.layered_head_length()) else {
            fail!(Damaged, "a chunk of {} bytes is too short to list its layers", chunk.len());
        };
        let mut words = words.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        Ok((words.next().unwrap_or(0), words))
    }
}
