//! Cutting text into pieces of whole lines. Only the driver sees every byte in order, so it counts the lines.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use memchr::{memchr_iter, memrchr2};
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, File, Remedy, Result};

use super::{
    MAX_LINE_BYTES,
    fields::count_line_ends,
    too_long,
    unpack::{Packing, Unpacker},
};
use crate::{Bytes, Detail, Piece, Span};

/// The size of a piece: some 70,000 lines of x, y and z.
const PIECE_BYTES: usize = 2 << 20;
/// The memory for each byte of a piece, which covers the text, its columns and the sums of its cells.
const MEMORY_PER_BYTE: u64 = 4;

/// The start of a line in the text.
#[derive(Clone, Copy, Default)]
pub struct LineStart {
    pub byte: u64,
    /// The number of lines before this one.
    pub line: u64,
}

/// What a worker is told about a piece of text.
#[derive(Serialize, Deserialize)]
pub struct TextPiece {
    /// The number of lines before the piece.
    pub line: u64,
    /// The damage that ended the file after this piece, if any.
    pub warning: Option<String>,
}

struct Cutter<'a> {
    blocks: LocalBoxStream<'a, Result<Vec<u8>>>,
    unpacker: Unpacker,
    is_hungry: bool,
    is_plain: bool,
    recover: bool,
    /// Text that is in no piece yet, and where it starts.
    rest: Vec<u8>,
    place: LineStart,
    /// The bytes of text before the first point.
    preamble: u64,
}

/// Every piece from `first` on.
pub fn cut(
    file: &dyn File,
    packing: Packing,
    first: LineStart,
    recover: bool,
) -> LocalBoxStream<'_, Result<Piece>> {
    let (size, start) = (file.size(), if packing.is_plain() { first.byte } else { 0 });
    let ranges = (start..size).step_by(PIECE_BYTES).map(move |at| at..size.min(at + PIECE_BYTES as u64));
    let cutter = Cutter {
        blocks: file.read_ahead(ranges).boxed_local(),
        unpacker: Unpacker::new(packing),
        is_hungry: true,
        is_plain: packing.is_plain(),
        recover,
        rest: Vec::new(),
        place: LineStart { byte: start, line: first.line },
        preamble: first.byte,
    };
    stream::try_unfold(Some(cutter), |cutter| async move {
        let Some(mut cutter) = cutter else { return Ok(None) };
        let (piece, has_ended) = cutter.next().await?;
        Ok(Some((piece, (!has_ended).then_some(cutter))))
    })
    .boxed_local()
}

/// The piece at a span that a sidecar recorded.
pub fn spanned(span: &Span) -> Result<Piece> {
    Ok(Piece {
        bytes: Bytes::Ranges(std::iter::once(span.start..span.end).collect()),
        memory: span.end.saturating_sub(span.start).saturating_mul(MEMORY_PER_BYTE),
        span: Some(*span),
        detail: Detail::new(&TextPiece { line: span.line, warning: None })?,
    })
}

impl Cutter<'_> {
    /// The next piece, and whether it is the last.
    async fn next(&mut self) -> Result<(Piece, bool)> {
        let (has_ended, warning) = match self.fill().await {
            Ok(has_ended) => (has_ended, None),
            Err(error) if error.code != ErrorCode::Damaged => return Err(error),
            Err(error) if self.recover => (true, Some(error.message)),
            Err(error) => {
                return Err(error.with(Remedy::recover("read the lines before the damage")));
            }
        };
        let preamble = self.preamble.saturating_sub(self.place.byte).min(self.rest.len() as u64);
        self.rest.drain(..preamble as usize);
        self.place.byte += preamble;

        let length = if has_ended && warning.is_none() { self.rest.len() } else { whole_records(&self.rest) };
        let rest = self.rest.split_off(length);
        let (text, LineStart { byte: start, line }) = (std::mem::replace(&mut self.rest, rest), self.place);
        self.place = LineStart { byte: start + length as u64, line: line + count_line_ends(&text) };
        if self.rest.len() > MAX_LINE_BYTES && length == 0 {
            return Err(too_long(line + 1));
        }
        let warning = warning.map(|cause| format!("{cause}; lines 1 to {} were read", self.place.line));
        let piece = Piece {
            bytes: Bytes::Ready(text),
            memory: length as u64 * MEMORY_PER_BYTE,
            span: self.is_plain.then_some(Span { start, end: self.place.byte, line }),
            detail: Detail::new(&TextPiece { line, warning })?,
        };
        Ok((piece, has_ended))
    }

    /// Adds a piece's worth of text. Returns whether the file ended first.
    async fn fill(&mut self) -> Result<bool> {
        let wanted = self.rest.len() + PIECE_BYTES;
        while self.rest.len() < wanted {
            if self.is_hungry {
                let Some(block) = self.blocks.next().await else {
                    return self.unpacker.finish().map(|()| true);
                };
                self.unpacker.feed(block?);
            }
            // UTF-16 shrinks by half when decoded, so asking for exactly the missing bytes would never reach the
            // target.
            let most = (wanted - self.rest.len()).max(PIECE_BYTES / 16);
            self.is_hungry = self.unpacker.unpack(&mut self.rest, most)?;
        }
        Ok(false)
    }
}

/// The length of `text` up to its last line end that is not within quotes.
fn whole_records(text: &[u8]) -> usize {
    let line_start = |before: usize| memrchr2(b'\n', b'\r', &text[..before]).map_or(0, |end| end + 1);
    let has_odd_quotes = |text: &[u8]| memchr_iter(b'"', text).count() % 2 == 1;
    // A final CR may be half of a CRLF.
    let last = line_start(text.len() - usize::from(text.ends_with(b"\r")));
    let (mut cut, mut is_quoted) = (last, has_odd_quotes(&text[..last]));
    while is_quoted {
        let previous = line_start(cut - 1);
        is_quoted ^= has_odd_quotes(&text[previous..cut]);
        cut = previous;
        if last - cut > MAX_LINE_BYTES {
            // No field is this long, so the odd quote is a stray one.
            return last;
        }
    }
    cut
}
