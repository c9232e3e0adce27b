//! The decoding API over the `laz` crate, until the fast decoder replaces it.

use std::io::Cursor;

use laz::record::{LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor};
use swathe_core::{Error, ErrorCode, Result, fail};

use crate::record::bytes_at;
use crate::{ChunkBytes, Chunking, Columns, Compression, Fields, TableEntry};

fn damaged(error: impl ToString) -> Error {
    ErrorCode::Damaged.error(error.to_string())
}

impl Compression {
    fn records(&self, bytes: &[u8], points: usize, out: &mut Vec<u8>) -> Result<usize> {
        let mut source = Cursor::new(bytes);
        let mut decoder: Box<dyn RecordDecompressor<_>> = match self.is_layered() {
            true => Box::new(LayeredPointRecordDecompressor::new(&mut source)),
            false => Box::new(SequentialPointRecordDecompressor::new(&mut source)),
        };
        let vlr = laz::LazVlr::from_buffer(&self.payload).map_err(damaged)?;
        decoder.set_fields_from(vlr.items()).map_err(damaged)?;
        let start = out.len();
        out.resize(start + points * self.format().record_length(), 0);
        decoder.decompress_many(&mut out[start..]).map_err(damaged)?;
        drop(decoder);
        Ok(source.position() as usize)
    }

    /// Appends the `fields` of consecutive chunks.
    pub fn decode(&self, chunks: &[ChunkBytes<'_>], fields: Fields, out: &mut Columns) -> Result<()> {
        for chunk in chunks {
            let mut records = Vec::new();
            self.records(chunk.bytes, chunk.points as usize, &mut records)?;
            self.format().unpack(&records, fields, out);
        }
        Ok(())
    }

    /// Reads the chunk table from its version word on.
    pub fn chunk_table(&self, table: &[u8], max_chunks: u64) -> Result<Vec<TableEntry>> {
        if table.len() < 8 || u64::from(u32::from_le_bytes(bytes_at(table, 4))) > max_chunks {
            fail!(Damaged, "the chunk table is damaged");
        }
        let fixed = if let Chunking::Fixed(size) = self.chunking() { Some(u64::from(size)) } else { None };
        let table =
            laz::laszip::ChunkTable::read(&mut Cursor::new(table), fixed.is_none()).map_err(damaged)?;
        let entries = table.as_ref().iter();
        Ok(entries
            .map(|e| TableEntry { points: fixed.unwrap_or(e.point_count), bytes: e.byte_count })
            .collect())
    }

    /// The bytes that [`Self::layered_extent`] needs.
    pub fn layered_head_length(&self) -> usize {
        let format = self.format();
        let optional = format.fields() & (Fields::RGB | Fields::NIR | Fields::WAVE_PACKET);
        format.record_length() + 4 * (10 + optional.iter().count() + format.extra_bytes())
    }

    /// The size of the layered chunk that starts with `head`.
    pub fn layered_extent(&self, head: &[u8]) -> Result<TableEntry> {
        let Some(words) = head.get(self.format().record_length()..self.layered_head_length()) else {
            fail!(Damaged, "a chunk is cut short");
        };
        let mut words = words.chunks_exact(4).map(|word| u64::from(u32::from_le_bytes(bytes_at(word, 0))));
        let points = words.next().unwrap_or(0);
        Ok(TableEntry { points, bytes: words.sum::<u64>() + self.layered_head_length() as u64 })
    }
}

/// Decodes pointwise data in order. Feed it from the first chunk's first byte.
pub struct Sequential {
    compression: Compression,
    left: u64,
    input: Vec<u8>,
    finished: bool,
}

impl Sequential {
    /// A decoder for `points` points.
    pub fn new(compression: &Compression, points: u64) -> Self {
        Self { compression: compression.clone(), left: points, input: Vec::new(), finished: false }
    }

    /// Adds input.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.extend_from_slice(bytes);
    }

    /// Marks the end of the input.
    pub fn finish_input(&mut self) {
        self.finished = true;
    }

    /// Whether more input is needed.
    pub fn wants_input(&self) -> bool {
        !self.finished && self.left > 0
    }

    /// Appends LAS records.
    pub fn next_records(&mut self, _max_points: usize, out: &mut Vec<u8>) -> Result<usize> {
        if self.wants_input() || self.left == 0 {
            return Ok(0);
        }
        let size =
            if let Chunking::Fixed(size) = self.compression.chunking() { size.into() } else { u64::MAX };
        let points = self.left.min(size) as usize;
        let used = self.compression.records(&self.input, points, out)?;
        self.input.drain(..used);
        self.left -= points as u64;
        Ok(points)
    }
}
