//! LAZ chunks and their table, by the `laz` crate.

use laz::{
    LazVlr, LazVlrBuilder,
    laszip::{ChunkTable, ChunkTableEntry},
    record::{LayeredPointRecordCompressor, RecordCompressor, SequentialPointRecordCompressor},
};
use swathe_core::{Error, ErrorCode, Result};
use swathe_laz::{RecordFormat, TableEntry};

use super::record;

/// In the LASzip record: where the items start, and the type of a wave packet in formats 4 and 5.
const ITEMS_AT: usize = 34;
const WAVE_PACKET_ITEM: u8 = 9;

fn failed(cause: impl std::fmt::Display) -> Error {
    ErrorCode::Internal.error(format!("cannot compress points: {cause}"))
}

fn laszip(format: RecordFormat, chunk_points: Option<u32>) -> Result<LazVlr> {
    let items =
        LazVlrBuilder::default().with_point_format(format.point_format(), format.extra_bytes() as u16);
    let items = items.map_err(failed)?;
    Ok(match chunk_points {
        Some(points) => items.with_fixed_chunk_size(points).build(),
        None => items.with_variable_chunk_size().build(),
    })
}

/// The whole variable-length record that describes the compression. Without `chunk_points`, chunks vary.
pub fn laszip_record(format: RecordFormat, chunk_points: Option<u32>) -> Result<Vec<u8>> {
    let mut payload = Vec::new();
    laszip(format, chunk_points)?.write_to(&mut payload).map_err(failed)?;
    // This item has only one coding. The crate calls it version 2, which LASzip refuses.
    payload[ITEMS_AT..].chunks_mut(6).filter(|item| item[0] == WAVE_PACKET_ITEM).for_each(|item| item[4] = 1);
    record(LazVlr::USER_ID, LazVlr::RECORD_ID, LazVlr::DESCRIPTION, payload, false)
}

/// One chunk, of at least one record.
pub fn compress(format: RecordFormat, records: &[u8]) -> Result<Vec<u8>> {
    let chunk = Vec::with_capacity(records.len() / 4);
    let mut compressor: Box<dyn RecordCompressor<Vec<u8>>> = match format.is_extended() {
        true => Box::new(LayeredPointRecordCompressor::new(chunk)),
        false => Box::new(SequentialPointRecordCompressor::new(chunk)),
    };
    compressor.set_fields_from(laszip(format, None)?.items()).map_err(failed)?;
    compressor.compress_many(records).and_then(|()| compressor.done()).map_err(failed)?;
    Ok(compressor.box_into_inner())
}

/// The table that follows the last chunk. Its offset takes the eight bytes before the first.
pub fn chunk_table(
    format: RecordFormat,
    chunk_points: Option<u32>,
    chunks: &[TableEntry],
) -> Result<Vec<u8>> {
    let (mut table, mut bytes) = (ChunkTable::with_capacity(chunks.len()), Vec::new());
    chunks
        .iter()
        .for_each(|chunk| table.push(ChunkTableEntry { point_count: chunk.points, byte_count: chunk.bytes }));
    table.write_to(&mut bytes, &laszip(format, chunk_points)?).map_err(failed)?;
    Ok(bytes)
}
