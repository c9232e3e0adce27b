//! The plain data that readers and the pipeline exchange: metadata, queries, pieces and decoded points.

use std::ops::Range;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use swathe_core::{Chunk, ErrorCode, Extent, File, NumberType, Result, Values, min_max};
use swathe_crs::Declared;

use crate::{original::Original, texts::Texts};

/// For each piece of a file, the start of its span and its number of points.
pub type PieceCounts = Vec<(u64, usize)>;

/// The largest file that is read as a single piece, such as an EPT tile.
const MAX_PIECE_FILE_BYTES: u64 = 512 << 20;

/// What is known of a file before its points are read.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// The format's name, such as `LAZ 1.4` or `CSV`.
    pub format: String,
    /// The file's CRS and units.
    pub declared: Declared,
    /// How many points the file holds.
    pub count: Count,
    /// The least and greatest x, y and z that the file claims, which are only a hint. Unknown heights are NaN.
    pub bounds: Option<[f64; 6]>,
    /// The file's columns. `x`, `y` and `z` are always present and finite. Those three, `w` and `u` are `f64`, and
    /// `classification` and `withheld` are `u8`.
    pub columns: Vec<(String, NumberType)>,
    /// Problems that do not prevent reading.
    pub warnings: Vec<String>,
}

/// A number of points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// The count that the file states. A full read reports any difference.
    Stated(u64),
    /// An estimate, to show progress by.
    About(u64),
}

/// The part of a file that a run needs. A reader may give more, and the pipeline clips it.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Rectangles in the file's own coordinates, outside which no point is wanted.
    pub region: Option<Vec<Extent>>,
    /// The rectangles that one task of a split run needs. A reader may leave out pieces that overlap none of them. It
    /// must cut and order the other pieces as usual, so that the task's sums equal those of a single run.
    pub part: Option<Vec<Extent>>,
    /// From the file's sidecar, the only pieces that are needed, in order.
    pub spans: Option<Vec<Span>>,
    /// The only columns whose bytes are needed.
    pub columns: Option<Vec<String>>,
    /// The deepest octree level that is needed. If this is set, pieces come level by level from the root.
    pub depth: Option<u32>,
}

/// The top levels of an octree, down to some depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Levels {
    /// The depth of the deepest level.
    pub depth: u32,
    /// The points in the nodes that overlap the region.
    pub points: u64,
    /// About how many of those points are inside the region.
    pub within: f64,
}

/// Where a piece is in its file, in its reader's own terms, such as bytes or rows. Sidecars store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    /// The piece's first byte or row.
    pub start: u64,
    /// One past the piece's last byte or row.
    pub end: u64,
    /// The number of lines before the piece, in a text file.
    pub line: u64,
}

/// Points that decode on their own: about 100,000, and a few tens of megabytes at most.
pub struct Piece {
    /// The bytes to give the decoder.
    pub bytes: Bytes,
    /// About how much memory decoding takes.
    pub memory: u64,
    /// The piece's position, which lets a sidecar skip it. Either all of a file's pieces have one, or none has.
    pub span: Option<Span>,
    /// Anything else that the decoder needs to know about this piece.
    pub detail: Detail,
}

/// Where a piece's bytes are.
pub enum Bytes {
    /// In these ranges of the file, which are joined end to end.
    Ranges(Vec<Range<u64>>),
    /// The whole of a file in or below the same folder.
    Beside {
        /// The path, relative to that folder.
        name: String,
        /// Whether the file may be missing. The decoder then gets no bytes, and must report the loss.
        may_be_missing: bool,
    },
    /// Already in memory, because the file can only be unpacked in order.
    Ready(Vec<u8>),
}

/// A format's own data, serialised for a worker, which only that format can interpret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Detail(#[serde(with = "serde_bytes")] Vec<u8>);

/// A piece's points, and what decoding them showed.
#[derive(Default)]
pub struct Decoded {
    /// The columns that were asked for.
    pub chunk: Chunk,
    /// The least and greatest x, y and z. With no points, each least is above its greatest.
    pub bounds: [f64; 6],
    /// Points that lie outside the bounds that the file claims.
    pub outside_header: u64,
    /// Lines that are not points, which the user asked to pass over.
    pub skipped_lines: u64,
    /// Points that were dropped because a coordinate was a nodata value.
    pub nodata: u64,
    /// The columns that were asked for as text.
    pub texts: Texts,
    /// The LAS records that the columns came from, if those were asked for.
    pub original: Original,
    /// The columns that lost something when their text was read as numbers.
    pub losses: Vec<crate::texts::Loss>,
    /// Problems that did not prevent reading.
    pub warnings: Vec<String>,
}

/// Reads the bytes of a piece.
pub async fn fetch(file: &dyn File, bytes: Bytes) -> Result<Vec<u8>> {
    match bytes {
        Bytes::Ranges(ranges) => file.gather(&ranges).await,
        Bytes::Beside { name, may_be_missing } => {
            let found = file.read_member(&name, MAX_PIECE_FILE_BYTES).await?;
            let found = found.or(may_be_missing.then(Vec::new));
            found.ok_or_else(|| ErrorCode::Damaged.error(format!("{name} is missing")))
        }
        Bytes::Ready(bytes) => Ok(bytes),
    }
}

impl Metadata {
    /// Whether the file has a column of that name.
    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|(own, _)| own == name)
    }
}

impl Default for Count {
    fn default() -> Self {
        Self::About(0)
    }
}

impl Count {
    /// The number, stated or estimated.
    pub fn get(self) -> u64 {
        let (Self::Stated(count) | Self::About(count)) = self;
        count
    }
}

impl Query {
    /// Whether a piece with this span overlaps one that is needed.
    pub fn needs(&self, span: Option<Span>) -> bool {
        let Some((spans, own)) = self.spans.as_ref().zip(span) else { return true };
        spans
            .get(spans.partition_point(|span| span.end <= own.start))
            .is_some_and(|span| span.start < own.end)
    }

    /// How much of `extent` is in the region, from 0 to 1.
    pub fn part_of(&self, extent: &Extent) -> f64 {
        let along = |low: f64, high: f64, from: f64, to: f64| match high > low {
            true => ((high.min(to) - low.max(from)) / (high - low)).max(0.0),
            false => f64::from((from..=to).contains(&low)),
        };
        let covered = |by: &Extent| {
            along(extent.west, extent.east, by.west, by.east)
                * along(extent.south, extent.north, by.south, by.north)
        };
        self.region.as_ref().map_or(1.0, |region| region.iter().map(covered).sum::<f64>().min(1.0))
    }

    /// Whether a point within `extent` could be wanted.
    pub fn meets(&self, extent: &Extent) -> bool {
        self.region.as_ref().is_none_or(|region| region.iter().any(|part| part.meets(extent)))
    }

    /// Whether a piece within `extent` could hold a point of the [`part`](Self::part).
    pub fn meets_part(&self, extent: &Extent) -> bool {
        self.part.as_ref().is_none_or(|part| part.iter().any(|part| part.meets(extent)))
    }

    /// Whether the query has a region or a part, so that some places are not wanted.
    pub fn is_bounded(&self) -> bool {
        self.region.is_some() || self.part.is_some()
    }
}

impl Detail {
    /// Packs `value`.
    pub fn new(value: &impl Serialize) -> Result<Self> {
        postcard::to_stdvec(value).map(Self).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
    }

    /// The serialised value.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Unpacks what [`new`](Self::new) was given.
    pub fn get<T: DeserializeOwned>(&self) -> Result<T> {
        postcard::from_bytes(&self.0).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))
    }
}

impl From<Chunk> for Decoded {
    fn from(chunk: Chunk) -> Self {
        let [[west, east], [south, north], [low, high]] = ["x", "y", "z"].map(|axis| match chunk.get(axis) {
            Some(Values::F64(values)) => min_max(values),
            _ => min_max(&[]),
        });
        Self { chunk, bounds: [west, east, south, north, low, high], ..Self::default() }
    }
}
