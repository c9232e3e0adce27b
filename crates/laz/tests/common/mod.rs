//! Just enough of a LAZ reader and writer for the tests and benchmarks, with the `laz` crate as the oracle.
#![allow(dead_code, reason = "each test and benchmark uses a part")]

pub mod random;

use std::io::Cursor;

use laz::record::{
    LayeredPointRecordCompressor, LayeredPointRecordDecompressor, RecordCompressor, RecordDecompressor,
    SequentialPointRecordCompressor, SequentialPointRecordDecompressor,
};
use laz::{DecompressionSelection, LazVlr, LazVlrBuilder};
use swathe_core::Result;
use swathe_laz::{ChunkBytes, Chunking, Columns, Compression, Compressor, Fields, RecordFormat};

/// The compressed chunks of a point cloud.
#[derive(Clone)]
pub struct Cloud {
    pub vlr: LazVlr,
    pub compression: Compression,
    /// Each chunk's bytes and point count.
    pub chunks: Vec<(Vec<u8>, u32)>,
}

/// The little-endian number of `length` bytes at `at`.
pub fn number(bytes: &[u8], at: usize, length: usize) -> usize {
    bytes[at..at + length].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)) as usize
}

/// The record format of a LAS or LAZ file, its point count, and its bytes from the first point on.
pub fn point_data(file: &[u8]) -> (RecordFormat, usize, &[u8]) {
    let format = RecordFormat::new(file[104] & 63, number(file, 105, 2) as u16).unwrap();
    let points = if file[25] >= 4 { number(file, 247, 8) } else { number(file, 107, 4) };
    (format, points, &file[number(file, 96, 4)..])
}

/// The item version that the encoder writes.
pub fn written_version(format: RecordFormat) -> u8 {
    if format.is_extended() { 3 } else { 2 }
}

impl Cloud {
    /// Splits a LAZ file by its chunk table.
    pub fn read(file: &[u8]) -> Self {
        let (format, mut points, data) = point_data(file);
        let payload = &file[file.windows(14).position(|name| name == b"laszip encoded").unwrap() + 52..];
        let compression = Compression::parse(payload, format).unwrap();
        let mut chunks = Vec::new();
        if compression.chunking() == Chunking::Unchunked {
            chunks.push((data.to_vec(), points as u32));
        } else if points > 0 {
            let mut rest = &data[8..];
            for entry in compression.chunk_table(&file[number(data, 0, 8)..], file.len() as u64).unwrap() {
                let count = points.min(entry.points as usize);
                chunks.push((rest.split_off(..entry.bytes as usize).unwrap().to_vec(), count as u32));
                points -= count;
            }
        }
        Self { vlr: LazVlr::from_buffer(payload).unwrap(), compression, chunks }
    }

    /// Compresses each of `chunks` with the `laz` crate, with items of the given version.
    pub fn write<'a>(format: RecordFormat, version: u8, chunks: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut chunks = chunks.into_iter().peekable();
        let chunk_size = chunks.peek().map_or(1, |records| records.len() / format.record_length());
        let builder = LazVlrBuilder::default().with_fixed_chunk_size(chunk_size as u32);
        let builder = builder.with_point_format(format.point_format(), format.extra_bytes() as u16).unwrap();
        let mut payload = Vec::new();
        builder.build().write_to(&mut payload).unwrap();
        payload[34..].chunks_mut(6).for_each(|item| item[4] = version);
        let vlr = LazVlr::from_buffer(&payload).unwrap();
        let compression = Compression::parse(&payload, format).unwrap();

        let compress = |records: &[u8]| {
            let mut encoder: Box<dyn RecordCompressor<Vec<u8>>> = match compression.is_layered() {
                true => Box::new(LayeredPointRecordCompressor::new(Vec::new())),
                false => Box::new(SequentialPointRecordCompressor::new(Vec::new())),
            };
            encoder.set_fields_from(vlr.items()).unwrap();
            encoder.compress_many(records).unwrap();
            encoder.done().unwrap();
            (encoder.box_into_inner(), (records.len() / format.record_length()) as u32)
        };
        Self { chunks: chunks.map(compress).collect(), vlr, compression }
    }

    /// Compresses each of `chunks` with our encoder.
    pub fn encode<'a>(format: RecordFormat, chunks: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let compressor = Compressor::new(format, None);
        let encode = |records: &[u8]| {
            (compressor.chunk(records).unwrap(), (records.len() / format.record_length()) as u32)
        };
        Self {
            vlr: LazVlr::from_buffer(compressor.vlr()).unwrap(),
            compression: Compression::parse(&compressor.vlr(), format).unwrap(),
            chunks: chunks.into_iter().map(encode).collect(),
        }
    }

    pub fn format(&self) -> RecordFormat {
        self.compression.format()
    }

    pub fn points(&self) -> usize {
        self.chunks.iter().map(|&(_, points)| points as usize).sum()
    }

    pub fn chunk_bytes(&self) -> Vec<ChunkBytes<'_>> {
        self.chunks.iter().map(|(bytes, points)| ChunkBytes { bytes, points: *points }).collect()
    }

    /// All chunks through our decoder in one call.
    pub fn decode(&self, fields: Fields) -> Result<Columns> {
        let mut columns = Columns::default();
        self.compression.decode(&self.chunk_bytes(), fields, &mut columns).map(|()| columns)
    }

    /// Replaces `records` with one chunk's, as the `laz` crate decodes them.
    pub fn oracle_chunk(
        &self,
        chunk: ChunkBytes<'_>,
        selection: DecompressionSelection,
        records: &mut Vec<u8>,
    ) {
        let source = Cursor::new(chunk.bytes);
        let mut decoder: Box<dyn RecordDecompressor<_>> = match self.compression.is_layered() {
            true => Box::new(LayeredPointRecordDecompressor::new(source)),
            false => Box::new(SequentialPointRecordDecompressor::new(source)),
        };
        decoder.set_fields_from(self.vlr.items()).unwrap();
        decoder.set_selection(selection);
        records.resize(chunk.points as usize * self.format().record_length(), 0);
        decoder.decompress_many(records).unwrap();
    }

    /// Every record, as the `laz` crate decodes them.
    pub fn oracle(&self) -> Vec<u8> {
        let (mut all, mut records) = (Vec::new(), Vec::new());
        for chunk in self.chunk_bytes() {
            self.oracle_chunk(chunk, DecompressionSelection::all(), &mut records);
            all.extend_from_slice(&records);
        }
        all
    }

    /// Panics unless our decoder gives the `fields` of `records`.
    pub fn assert_decodes_to(&self, records: &[u8], fields: Fields, case: &str) {
        let mut expected = Columns::default();
        self.format().unpack(records, fields, &mut expected);
        let mut found = self.decode(fields).unwrap_or_else(|error| panic!("{case}, {fields:?}: {error}"));
        // Times are compared as bits, since a NaN does not equal itself.
        let time_bits =
            |columns: &mut Columns| columns.gps_time.drain(..).map(f64::to_bits).collect::<Vec<_>>();
        assert!(time_bits(&mut found) == time_bits(&mut expected), "{case}, {fields:?}: times differ");
        assert!(found == expected, "{case}, {fields:?}: columns differ");
    }
}
