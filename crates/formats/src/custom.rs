//! Adapts a user's reader to [`Reader`]. It runs on the driver, as a user's hook does, and its columns go to workers as
//! bytes.

use std::sync::Arc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use serde::{Deserialize, Serialize};
use swathe_core::{Arguments, Chunk, CustomReader, Extent, File, NumberType, Result, Values, fail};
use swathe_crs::{Crs, Declared};

use crate::{
    Bytes, Decoded, Decoding, Detail, Metadata, Piece, Query, Reader, raster::validity, texts::Texts,
};

const PIECE_POINTS: usize = 100_000;
const PRODUCER: &str = "its reader";

struct Adapter {
    reader: Arc<dyn CustomReader>,
    args: Arguments,
    metadata: Metadata,
}

/// Picks the wanted columns from a piece, which holds all of them end to end.
#[derive(Serialize, Deserialize)]
pub struct Decoder {
    stored: Vec<(String, NumberType)>,
    wanted: Vec<String>,
}

/// A chunk on its way between a worker and the driver: its columns end to end.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    shape: (usize, Vec<(String, NumberType)>),
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// The text columns that the chunk's rows refer to.
    pub texts: Texts,
}

/// Reads the first chunk, to learn the columns.
pub async fn open(
    reader: Arc<dyn CustomReader>,
    file: &dyn File,
    args: Arguments,
) -> Result<Box<dyn Reader>> {
    let outline = reader.outline(file, &args).await?;
    let empty = ["x", "y", "z"].map(|name| (name.to_owned(), Values::F64(Vec::new())));
    let first = reader.read_chunks(file, &args).try_next().await?;
    let first = checked(first.unwrap_or(Chunk { length: 0, columns: empty.into() }), PRODUCER)?;
    let columns = columns_of(&first);
    let found = Extent::from(Decoded::from(first).bounds);
    if let Some(stated) = outline.bounds.map(Extent::from).filter(|stated| stated.union(&found) != *stated) {
        fail!(Damaged, "its reader gives the bounds {stated}, but the first points span {found}");
    }
    let declared =
        outline.crs.as_deref().map(Crs::parse).transpose()?.map(Declared::from).unwrap_or_default();
    let bounds =
        outline.bounds.map(|[west, east, south, north]| [west, east, south, north, f64::NAN, f64::NAN]);
    let metadata = Metadata { format: reader.name(), declared, bounds, columns, ..Metadata::default() };
    Ok(Box::new(Adapter { reader, args, metadata }))
}

impl Reader for Adapter {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<crate::Decoder> {
        let decoder = Decoder { stored: self.metadata.columns.clone(), wanted: columns.to_vec() };
        crate::Decoder::new(DECODING.kind, &decoder)
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        if self.metadata.bounds.is_some_and(|bounds| !query.meets(&bounds.into())) {
            return stream::empty().boxed_local();
        }
        let split = move |chunk: Result<Chunk>| {
            let chunk = checked(chunk?, PRODUCER)?;
            if columns_of(&chunk) != self.metadata.columns {
                fail!(Damaged, "its reader gave a chunk whose columns differ from the first chunk's");
            }
            Ok(stream::iter((0..chunk.length).step_by(PIECE_POINTS).map(move |start| piece(&chunk, start))))
        };
        self.reader.read_chunks(file, &self.args).map(split).try_flatten().boxed_local()
    }

    fn reads_everything(&self, query: &Query) -> bool {
        self.metadata.bounds.is_none_or(|bounds| query.meets(&bounds.into()))
    }
}

fn columns_of(chunk: &Chunk) -> Vec<(String, NumberType)> {
    chunk.columns.iter().map(|(name, values)| (name.clone(), values.number_type())).collect()
}

/// Validates a chunk from user code, and converts the standard columns to their usual types. `producer` names that
/// code.
pub fn checked(mut chunk: Chunk, producer: &str) -> Result<Chunk> {
    if let Some(axis) = ["x", "y", "z"].iter().find(|axis| chunk.get(axis).is_none()) {
        fail!(Damaged, "{producer} gave a chunk with no `{axis}`");
    }
    chunk.check_lengths(producer)?;
    for (name, values) in &mut chunk.columns {
        match usual_type(name, values.number_type()) {
            number if number == values.number_type() => {}
            NumberType::F64 => *values = values.to_f64().into(),
            _ => {
                let byte = |value: f64| Some(value as u8).filter(|&byte| f64::from(byte) == value);
                match values.to_f64().into_iter().map(byte).collect::<Option<Vec<u8>>>() {
                    Some(bytes) => *values = bytes.into(),
                    None => {
                        fail!(Damaged, "{producer} gave a `{name}` that is not a whole number from 0 to 255")
                    }
                }
            }
        }
    }
    if chunk.floats(["x", "y", "z"])?.iter().any(|axis| axis.iter().any(|value| !value.is_finite())) {
        fail!(Damaged, "{producer} gave a coordinate that is not a finite number");
    }
    Ok(chunk)
}

/// The type of the column `name`, which is the `stored` one unless it is a standard column.
pub fn usual_type(name: &str, stored: NumberType) -> NumberType {
    match name {
        "x" | "y" | "z" | "w" | "u" => NumberType::F64,
        "classification" | "withheld" => NumberType::U8,
        _ => stored,
    }
}

/// Like [`checked`], for a format in which a coordinate that is not finite marks a missing point.
pub fn without_unplaced(mut chunk: Chunk, producer: &str) -> Result<Decoded> {
    let mut is_placed = vec![true; chunk.length];
    for axis in ["x", "y", "z"].iter().filter_map(|axis| chunk.get(axis)) {
        is_placed.iter_mut().zip(validity(axis, None)).for_each(|(all, own)| *all &= own);
    }
    let nodata = chunk.retain(&is_placed);
    Ok(Decoded { nodata, ..checked(chunk, producer)?.into() })
}

fn piece(chunk: &Chunk, start: usize) -> Result<Piece> {
    let rows = PIECE_POINTS.min(chunk.length - start);
    let mut bytes = Vec::new();
    for (_, values) in &chunk.columns {
        let size = values.number_type().size();
        bytes.extend_from_slice(&values.as_bytes()[start * size..][..rows * size]);
    }
    Ok(Piece {
        memory: 3 * bytes.len() as u64,
        bytes: Bytes::Ready(bytes),
        span: None,
        detail: Detail::new(&rows)?,
    })
}

impl Decoder {
    pub(crate) fn decode(&self, length: usize, mut bytes: &[u8]) -> Decoded {
        let mut columns = Vec::new();
        for (name, number) in &self.stored {
            let own;
            (own, bytes) = bytes.split_at(length * number.size());
            if self.wanted.contains(name) {
                columns.push((name.clone(), number.gather(own, number.size(), 0)));
            }
        }
        swathe_core::sort::by_key(&mut columns, |(name, _)| {
            self.wanted.iter().position(|wanted| wanted == name)
        });
        Chunk { length, columns }.into()
    }
}

impl Packed {
    /// Copies a chunk.
    pub fn new(chunk: &Chunk, texts: Texts) -> Self {
        let columns: Vec<_> = chunk.columns.iter().map(|(_, values)| values.as_bytes()).collect();
        Self { shape: (chunk.length, columns_of(chunk)), bytes: columns.concat(), texts }
    }

    /// The decoder of the pieces that [`into_piece`](Self::into_piece) gives.
    pub fn decoder() -> crate::Decoder {
        crate::Decoder { kind: PACKED_DECODING.kind.to_owned(), settings: Detail::default(), columns: None }
    }

    /// The detail and bytes for [`PACKED_DECODING`].
    pub fn into_piece(self) -> Result<(Detail, Vec<u8>)> {
        Ok((Detail::new(&(self.shape, self.texts))?, self.bytes))
    }

    fn decode(detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
        let (shape, texts) = detail.get()?;
        Ok(Decoded { texts, ..Self { shape, bytes, texts: Texts::default() }.into_chunk().into() })
    }

    /// Rebuilds the chunk.
    pub fn into_chunk(self) -> Chunk {
        let ((length, columns), mut bytes) = (self.shape, &self.bytes[..]);
        let unpack = |(name, number): (String, NumberType)| {
            let own;
            (own, bytes) = bytes.split_at(length * number.size());
            (name, number.gather(own, number.size(), 0))
        };
        Chunk { length, columns: columns.into_iter().map(unpack).collect() }
    }
}

/// Takes the points that a user's reader has given.
pub const DECODING: Decoding = Decoding {
    kind: "custom",
    decode: |settings, detail, bytes| Ok(settings.get::<Decoder>()?.decode(detail.get()?, &bytes)),
};

/// Takes the points that a user's hook has returned.
pub const PACKED_DECODING: Decoding =
    Decoding { kind: "packed", decode: |_, detail, bytes| Packed::decode(detail, bytes) };
