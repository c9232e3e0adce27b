//! Finding the chunks of a LAZ file: from its table, or without one.

use std::ops::Range;

use swathe_core::{ErrorCode, File, Grouped, Result, counted, fail};
use swathe_laz::{Chunking, Compression, MAX_CHUNK_POINTS, Sequential};

use super::{
    Header, array,
    blanks::blank_tail,
    plan::{ChunkSpan, PieceQueue, PointStorage, miscounted},
};

/// The limit on chunks: 800 billion points at the usual chunk size.
const MAX_CHUNKS: u64 = 1 << 24;
/// A chunk is decoded whole, so its size bounds a worker's memory.
const MAX_CHUNK_BYTES: u64 = 1 << 29;
/// Pointwise chunks with more points than this are streamed rather than decoded whole.
const LARGE_CHUNK_POINTS: u64 = 2_000_000;
/// More than a table's header and first entries, or any one entry, can take.
const TABLE_SLACK: u64 = 32;

pub async fn plan(
    file: &dyn File,
    header: &Header,
    compression: &Compression,
    recover: bool,
) -> Result<PieceQueue> {
    let (size, record_length) = (file.size(), header.format.record_length() as u64);
    let sequential = |unread: Range<u64>, warning| {
        if header.count == 0 && unread.end - unread.start > record_length + TABLE_SLACK {
            fail!(Damaged, "the header claims no points, but compressed data follows it");
        }
        let decoder = Box::new(Sequential::new(compression, header.count));
        Ok(PieceQueue::new(header, PointStorage::Sequential { decoder, unread, recover }, warning))
    };
    if compression.chunking() == Chunking::Unchunked {
        return sequential(header.points_start..size, None);
    }
    let start = size.min(header.points_start + 8);
    let table = table_offset(file, header.points_start).await?;
    if table > size && header.count > 0 && !recover {
        let finding =
            format!("the file is cut short, at {} of more than {} bytes", Grouped(size), Grouped(table));
        return Err(miscounted(header, finding));
    }
    let mut data = start..if (start..size).contains(&table) { table } else { size };

    let (mut spans, mut warning) = (read_table(file, compression, &data).await?, None);
    if let (Some(spans), Chunking::Fixed(_)) = (&mut spans, compression.chunking()) {
        fit_last_chunk(spans, header.count);
    }
    if spans.is_none() && header.count > 0 {
        warning = Some("the chunk table is missing or damaged, so the chunks are read in order".to_owned());
        if let Some(end) = blank_tail(file, &data).await? {
            if !recover {
                return Err(miscounted(header, format!("from byte {} on it holds only zeros", Grouped(end))));
            }
            data.end = end;
        }
    }
    let spans = match spans {
        Some(spans) if total(&spans) == header.count || !compression.is_layered() => spans,
        _ if compression.is_layered() => walk_layered(file, header, compression, &data).await?,
        _ if compression.chunking() == Chunking::Variable => {
            fail!(Damaged, "the chunk table is missing or damaged")
        }
        _ => return sequential(data, warning),
    };
    let points = total(&spans);
    if points != header.count && !recover {
        let most = if compression.is_layered() { "" } else { "up to " };
        let finding =
            format!("the file holds {most}{} in {}", Grouped(points), counted(spans.len() as u64, "chunk"));
        return Err(miscounted(header, finding));
    }
    let Some(largest) = spans.iter().map(|span| span.points).max() else {
        return Ok(PieceQueue::new(header, PointStorage::Chunks(spans.into()), warning));
    };
    if largest > LARGE_CHUNK_POINTS
        && !compression.is_layered()
        && compression.chunking() != Chunking::Variable
    {
        return sequential(data, warning);
    }
    let most = u64::from(MAX_CHUNK_POINTS).min(MAX_CHUNK_BYTES / record_length);
    if largest > most || spans.iter().any(|span| span.bytes > MAX_CHUNK_BYTES) {
        fail!(TooLarge, "one chunk holds {} points, and the limit is {}", Grouped(largest), Grouped(most));
    }
    Ok(PieceQueue::new(header, PointStorage::Chunks(spans.into()), warning))
}

fn total(spans: &[ChunkSpan]) -> u64 {
    spans.iter().fold(0, |sum, span| sum.saturating_add(span.points))
}

/// A table of fixed-size chunks does not say how full the last is; the header's count does.
fn fit_last_chunk(spans: &mut [ChunkSpan], count: u64) {
    if let Some((last, full)) = spans.split_last_mut() {
        let rest = count.saturating_sub(total(full));
        if (1..last.points).contains(&rest) {
            last.points = rest;
        }
    }
}

/// The table's offset comes before the first chunk. A writer that could not seek puts -1 there,
/// and the offset at the end of the file.
async fn table_offset(file: &dyn File, at: u64) -> Result<u64> {
    let word = async |at: u64| Ok(u64::from_le_bytes(array(&file.read(at..at + 8).await?, 0)));
    if at + 8 > file.size() {
        return Ok(at + 8);
    }
    match word(at).await? {
        u64::MAX => word(file.size() - 8).await.map(|offset| if offset < file.size() { offset } else { 0 }),
        offset => Ok(offset),
    }
}

/// Reads the chunk table that follows `data`. None if there is none, or if its sizes do not add up to `data`.
async fn read_table(
    file: &dyn File,
    compression: &Compression,
    data: &Range<u64>,
) -> Result<Option<Vec<ChunkSpan>>> {
    if data.end + 8 > file.size() {
        return Ok(None);
    }
    let claimed = u64::from(u32::from_le_bytes(array(&file.read(data.end..data.end + 8).await?, 4)));
    let most = MAX_CHUNKS.min(data.end - data.start + 1);
    let end = file.size().min(data.end + (claimed.min(most) + 1) * TABLE_SLACK);
    let Ok(entries) = compression.chunk_table(&file.read(data.end..end).await?, most) else {
        return Ok(None);
    };

    let (mut spans, mut start) = (Vec::new(), data.start);
    for entry in entries {
        // A chunk begins with one raw record; writers leave shorter, empty ones.
        if entry.points > 0 && entry.bytes >= compression.format().record_length() as u64 {
            spans.push(ChunkSpan { start, bytes: entry.bytes, points: entry.points });
        }
        start = start.saturating_add(entry.bytes);
    }
    Ok((start == data.end).then_some(spans))
}

/// Finds the intact layered chunks without a table, by following the size that each one states.
async fn walk_layered(
    file: &dyn File,
    header: &Header,
    compression: &Compression,
    data: &Range<u64>,
) -> Result<Vec<ChunkSpan>> {
    let head_length = compression.layered_head_length() as u64;
    let (mut spans, mut start, mut points) = (Vec::new(), data.start, 0);
    // With no table to mark the end of the chunks, only the count keeps the walk out of what follows.
    let enough = if data.end == file.size() && header.count > 0 { header.count } else { u64::MAX };
    while start + head_length <= data.end && points < enough && (spans.len() as u64) < MAX_CHUNKS {
        let entry = match compression.layered_extent(&file.read(start..start + head_length).await?) {
            Ok(entry) if entry.points > 0 && (head_length..=data.end - start).contains(&entry.bytes) => entry,
            Err(error) if error.code != ErrorCode::Damaged => return Err(error),
            _ => break,
        };
        spans.push(ChunkSpan { start, bytes: entry.bytes, points: entry.points });
        (start, points) = (start + entry.bytes, points + entry.points);
    }
    Ok(spans)
}
