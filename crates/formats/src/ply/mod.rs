//! The vertices of a PLY file, as text or in either byte order. Faces and other elements are passed over.

mod decode;
mod header;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{File, Result, fail};

pub use self::decode::DECODING;
use self::header::{Encoding, Header};
use crate::{
    Bytes, Count, Decoder, Detail, Metadata, Piece, Query, Reader, Span, custom, rounding::Rounding,
};

const PIECE_POINTS: u64 = 100_000;
const PIECE_BYTES: u64 = 8 << 20;

/// The vertices of a PLY cloud or mesh. It has no arguments of its own.
#[derive(Default, Deserialize, JsonSchema)]
pub struct PlyArgs {}

struct Ply {
    header: Header,
    metadata: Metadata,
}

/// Reads the header.
pub async fn open(file: &dyn File) -> Result<Box<dyn Reader>> {
    let header = header::read(file).await?;
    let columns = header.vertex.properties.iter();
    let metadata = Metadata {
        format: if header.vertex.encoding == Encoding::Text { "PLY, text" } else { "PLY, binary" }.into(),
        count: Count::Stated(header.count),
        columns: columns.map(|(name, number)| (name.clone(), custom::usual_type(name, *number))).collect(),
        ..Metadata::default()
    };
    Ok(Box::new(Ply { header, metadata }))
}

impl Ply {
    fn records(&self) -> impl Iterator<Item = Result<Piece>> {
        let Header { start, count, vertex, .. } = &self.header;
        let length = vertex.record_length() as u64;
        let step = PIECE_POINTS.min(PIECE_BYTES / length);
        (0..*count).step_by(step as usize).map(move |first| {
            let range = start + first * length..start + (first + step).min(*count) * length;
            let span = Some(Span { start: range.start, end: range.end, line: 0 });
            let memory = 4 * (range.end - range.start);
            Ok(Piece { bytes: Bytes::Ranges(vec![range]), memory, span, detail: Detail::new(&first)? })
        })
    }

    /// Only counting the lines shows where the vertices end and the faces begin.
    fn lines<'a>(&'a self, file: &'a dyn File) -> LocalBoxStream<'a, Result<Piece>> {
        let Header { start, count, lines_before, .. } = self.header;
        let wanted = lines_before..lines_before.saturating_add(count);
        // The last line may have no end of its own.
        let blocks = file.blocks(start..file.size()).chain(stream::iter([Ok(b"\n".to_vec())]));
        let pieces = stream::try_unfold((blocks, Vec::new(), 0), move |(mut blocks, mut text, mut line)| {
            let wanted = wanted.clone();
            async move {
                if line >= wanted.end {
                    return Ok(None);
                }
                let Some(block) = blocks.try_next().await? else {
                    fail!(
                        Damaged,
                        "cut short: it has {} of its {count} vertices",
                        line.saturating_sub(wanted.start)
                    );
                };
                text.extend(block);
                let (first, mut kept, mut at) = (line.max(wanted.start) - wanted.start, Vec::new(), 0);
                for end in memchr::memchr_iter(b'\n', &text) {
                    let own = &text[std::mem::replace(&mut at, end + 1)..=end];
                    if !own.trim_ascii().is_empty() {
                        kept.extend_from_slice(if wanted.contains(&line) { own } else { &[] });
                        line += 1;
                    }
                }
                text.drain(..at);
                if text.len() as u64 > PIECE_BYTES {
                    fail!(TooLarge, "a line has over {} MiB", PIECE_BYTES >> 20);
                }
                let (memory, detail) = (8 * kept.len() as u64, Detail::new(&first)?);
                Ok(Some((
                    Piece { bytes: Bytes::Ready(kept), memory, span: None, detail },
                    (blocks, text, line),
                )))
            }
        });
        pieces.boxed_local()
    }
}

impl Reader for Ply {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        Decoder::new(DECODING.kind, &(&self.header.vertex, columns))
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, _: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        match self.header.vertex.encoding {
            Encoding::Text => self.lines(file),
            _ => stream::iter(self.records()).boxed_local(),
        }
    }

    fn reads_everything(&self, _: &Query) -> bool {
        true
    }

    fn rounding(&self, column: &str) -> Rounding {
        let stored = self.header.vertex.properties.iter().find(|(name, _)| name == column);
        stored.map_or(Rounding::NONE, |(_, number)| Rounding::of(*number, None))
    }
}
