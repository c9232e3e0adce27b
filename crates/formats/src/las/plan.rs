//! Dividing a file's points into pieces. The boundaries depend on the file alone.

use std::{collections::VecDeque, ops::Range};

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, File, Grouped, Remedy, Result, counted};
use swathe_laz::Sequential;

use super::{Header, records::EVLR_HEAD};
use crate::{Bytes, Detail, Piece, PieceCounts, Span};

/// Enough work to hide the cost of a message, and little enough to stay near the processor's cache.
pub const PIECE_POINTS: u64 = 100_000;
/// Limits the size of a piece when records are very long.
pub const PIECE_BYTES: u64 = 16 << 20;
/// About what a point takes in a worker, beyond its record.
pub const BYTES_PER_POINT: u64 = 48;
const SEQUENTIAL_READ: u64 = 1 << 20;

/// One compressed chunk.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ChunkSpan {
    pub start: u64,
    pub bytes: u64,
    pub points: u64,
}

pub enum PointStorage {
    Records(Range<u64>),
    Chunks(VecDeque<ChunkSpan>),
    Sequential { decoder: Box<Sequential>, unread: Range<u64>, recover: bool },
}

/// Hands out a file's pieces, one after another.
pub struct PieceQueue {
    /// A problem that does not prevent reading the points.
    pub warning: Option<String>,
    layout: PointStorage,
    record_length: u64,
}

impl PieceQueue {
    pub(super) fn new(header: &Header, layout: PointStorage, warning: Option<String>) -> Self {
        Self { warning, layout, record_length: header.format.record_length() as u64 }
    }

    pub(super) async fn of_records(file: &dyn File, header: &Header, recover: bool) -> Result<Self> {
        let (start, length) = (header.points_start, header.format.record_length() as u64);
        let claimed_end = start.saturating_add(header.count.saturating_mul(length));
        // The offset of absent records is often stale, so it counts only where it agrees with the header.
        let has_records = |at: u64| header.evlr_count > 0 && file.size().saturating_sub(at) >= EVLR_HEAD;
        let evlrs = Some(header.evlr_start).filter(|&at| has_records(at) || at == claimed_end);
        let followers = [evlrs, Some(header.waveforms_start)].into_iter().flatten();
        let end = followers.filter(|at| (start..file.size()).contains(at)).min().unwrap_or(file.size());
        let held = (end - start) / length;

        let (mut points, mut warning) = (header.count.min(held), None);
        let evlrs_astray = header.evlr_count > 0 && end == file.size();
        if held > header.count && !evlrs_astray {
            // A writer that dies leaves points that it never counted. Others pad, with zeros or odd lengths.
            let is_padding =
                file.read(claimed_end..claimed_end + length).await?.iter().all(|&byte| byte == 0);
            if !is_padding && (header.count == 0 || (end - start) % length == 0) {
                points = held;
            } else if !is_padding {
                warning =
                    Some(format!("{} after the last point are ignored", counted(end - claimed_end, "byte")));
            }
        }
        if points != header.count && !recover {
            return Err(miscounted(header, format!("the file holds {}", Grouped(points))));
        }
        Ok(Self::new(header, PointStorage::Records(start..start + points * length), warning))
    }

    /// The offsets of points that are stored uncompressed: the first of each chunk, or of each piece of a plain file.
    pub(super) fn starts(&self) -> Vec<u64> {
        match &self.layout {
            PointStorage::Records(all) => {
                all.clone().step_by((self.piece_points() * self.record_length) as usize).collect()
            }
            PointStorage::Chunks(chunks) => {
                chunks.iter().filter(|chunk| chunk.points > 0).map(|chunk| chunk.start).collect()
            }
            PointStorage::Sequential { .. } => Vec::new(),
        }
    }

    /// Leaves only the last chunk to be handed out, or a piece's worth of the last records.
    pub(super) fn skip_to_last(&mut self) {
        let bytes = self.piece_points() * self.record_length;
        match &mut self.layout {
            PointStorage::Records(all) => all.start = all.start.max(all.end.saturating_sub(bytes)),
            PointStorage::Chunks(chunks) => *chunks = chunks.pop_back().into_iter().collect(),
            PointStorage::Sequential { .. } => {}
        }
    }

    fn piece_points(&self) -> u64 {
        PIECE_POINTS.min(PIECE_BYTES / self.record_length)
    }

    /// Where each piece starts, and its points. `None` if only decoding can tell.
    pub async fn counts(mut self, file: &dyn File) -> Result<Option<PieceCounts>> {
        if matches!(self.layout, PointStorage::Sequential { .. }) {
            return Ok(None);
        }
        let mut counts = Vec::new();
        while let Some(Piece { span: Some(span), detail, .. }) = self.next(file).await? {
            let in_chunks =
                detail.get::<Vec<ChunkSpan>>()?.iter().map(|chunk| chunk.points).reduce(|a, b| a + b);
            counts.push((
                span.start,
                in_chunks.unwrap_or((span.end - span.start) / self.record_length) as usize,
            ));
        }
        Ok(Some(counts))
    }

    /// The next piece, in file order. Its detail lists its chunks, and is empty if its bytes are plain records.
    pub async fn next(&mut self, file: &dyn File) -> Result<Option<Piece>> {
        let most = self.piece_points();
        let (mut points, mut chunks, mut ready) = (0, Vec::new(), Vec::new());
        let range = match &mut self.layout {
            PointStorage::Records(left) => {
                points = most.min((left.end - left.start) / self.record_length);
                let start = left.start;
                left.start += points * self.record_length;
                Some(start..left.start)
            }
            PointStorage::Chunks(left) => {
                while let Some(chunk) =
                    left.pop_front_if(|chunk| points == 0 || points + chunk.points <= most)
                {
                    points += chunk.points;
                    chunks.push(chunk);
                }
                chunks.first().zip(chunks.last()).map(|(first, last)| first.start..last.start + last.bytes)
            }
            PointStorage::Sequential { decoder, unread, recover } => {
                ready = match unpack_next(file, decoder, unread, most as usize).await {
                    Err(error) if *recover && error.code == ErrorCode::Damaged => Vec::new(),
                    records => records?,
                };
                points = ready.len() as u64 / self.record_length;
                None
            }
        };
        Ok((points > 0).then_some(Piece {
            span: range.as_ref().map(|range| Span { start: range.start, end: range.end, line: 0 }),
            bytes: range.map_or(Bytes::Ready(ready), |range| Bytes::Ranges(vec![range])),
            memory: points * (BYTES_PER_POINT + self.record_length),
            detail: Detail::new(&chunks)?,
        }))
    }
}

async fn unpack_next(
    file: &dyn File,
    decoder: &mut Sequential,
    unread: &mut Range<u64>,
    most: usize,
) -> Result<Vec<u8>> {
    let mut records = Vec::new();
    while decoder.next_records(most, &mut records)? == 0 && decoder.wants_input() {
        let end = unread.end.min(unread.start + SEQUENTIAL_READ);
        decoder.feed(&file.read(unread.start..end).await?);
        unread.start = end;
        if unread.is_empty() {
            decoder.finish_input();
        }
    }
    Ok(records)
}

/// The error for a file whose contents contradict its header's count.
pub fn miscounted(header: &Header, finding: String) -> Error {
    let claimed = counted(header.count, "point");
    ErrorCode::Damaged
        .error(format!("the header claims {claimed}, but {finding}"))
        .with(Remedy::recover("read the whole points that are there"))
}
