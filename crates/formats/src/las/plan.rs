//! Dividing a file's points into pieces. The boundaries depend on the file alone.

use std::{collections::VecDeque, ops::Range};

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Grouped, Ranges, Result, counted};
use swathe_laz::Sequential;

use super::{Header, records::EVLR_HEAD};

/// Enough work to hide the cost of a message, and little enough to stay near the processor's cache.
const PIECE_POINTS: u64 = 100_000;
/// Holds pieces of very long records to a like size.
const PIECE_BYTES: u64 = 16 << 20;
const SEQUENTIAL_READ: u64 = 1 << 20;

/// Consecutive points that decode on their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    /// How many.
    pub points: u64,
    /// Empty if the piece's bytes are plain records.
    pub(super) chunks: Vec<Span>,
}

/// Where a piece's bytes are.
pub enum PieceBytes {
    /// Still in the file.
    At(Range<u64>),
    /// Already in hand, because the file can only be unpacked in order.
    Ready(Vec<u8>),
}

/// One compressed chunk.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Span {
    pub start: u64,
    pub bytes: u64,
    pub points: u64,
}

pub enum Layout {
    Records(Range<u64>),
    Chunks(VecDeque<Span>),
    Sequential { decoder: Box<Sequential>, unread: Range<u64>, recover: bool },
}

/// The pieces of a file that are yet to be handed out.
pub struct Plan {
    /// The points to expect. Below the header's count only under `recover`.
    pub points: u64,
    /// An oddity that does not stop the points being read.
    pub warning: Option<String>,
    layout: Layout,
    record_length: u64,
}

impl Plan {
    pub(super) fn new(header: &Header, points: u64, layout: Layout, warning: Option<String>) -> Self {
        Self { points, warning, layout, record_length: header.format.record_length() as u64 }
    }

    pub(super) async fn of_records(
        file: &(impl Ranges + ?Sized),
        header: &Header,
        recover: bool,
    ) -> Result<Self> {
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
        Ok(Self::new(header, points, Layout::Records(start..start + points * length), warning))
    }

    /// The next piece, in file order.
    pub async fn next(&mut self, file: &(impl Ranges + ?Sized)) -> Result<Option<(Piece, PieceBytes)>> {
        let most = PIECE_POINTS.min(PIECE_BYTES / self.record_length);
        let (piece, bytes) = match &mut self.layout {
            Layout::Records(left) => {
                let points = most.min((left.end - left.start) / self.record_length);
                let start = left.start;
                left.start += points * self.record_length;
                (Piece { points, chunks: Vec::new() }, PieceBytes::At(start..left.start))
            }
            Layout::Chunks(left) => {
                let mut piece = Piece { points: 0, chunks: Vec::new() };
                while let Some(span) =
                    left.pop_front_if(|span| piece.points == 0 || piece.points + span.points <= most)
                {
                    piece.points += span.points;
                    piece.chunks.push(span);
                }
                let start = piece.chunks.first().map_or(0, |span| span.start);
                let end = piece.chunks.last().map_or(0, |span| span.start + span.bytes);
                (piece, PieceBytes::At(start..end))
            }
            Layout::Sequential { decoder, unread, recover } => {
                let records = match unpack_next(file, decoder, unread, most as usize).await {
                    Err(error) if *recover && error.code == ErrorCode::Damaged => Vec::new(),
                    records => records?,
                };
                let points = records.len() as u64 / self.record_length;
                (Piece { points, chunks: Vec::new() }, PieceBytes::Ready(records))
            }
        };
        Ok((piece.points > 0).then_some((piece, bytes)))
    }
}

async fn unpack_next(
    file: &(impl Ranges + ?Sized),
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
    ErrorCode::Damaged.error(format!(
        "the header claims {claimed}, but {finding}; recover=true reads the whole points that are there"
    ))
}
