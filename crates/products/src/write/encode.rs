//! A worker's side of writing points.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit, deferred_in_unit};
use swathe_engine::sink::{Arrived, Destination, Sink};
use swathe_formats::{
    delimited,
    las::write::{ReadyChunk, RecordMaker, Totals, compress},
    original::Original,
    rows::Packer,
    texts::Texts,
};
use swathe_laz::RecordFormat;

/// Turns one source's points into the bytes that its writer takes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Encoder {
    Las(RecordMaker),
    Rows(Packer),
    Text(delimited::Encoder),
    /// Encodes a whole row group, since text columns rule out records of a fixed length.
    Group(swathe_formats::parquet::Group),
}

/// One piece's points: whole records, whole lines or a row group.
#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The totals for the header, if the bytes are LAS records.
    pub totals: Box<Totals>,
    /// In order, the LAZ chunks that can take the place of some of the records.
    pub ready: Vec<ReadyChunk>,
}

impl Batch {
    /// Every large part of the batch.
    pub fn buffers(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        self.ready.iter_mut().map(|chunk| &mut chunk.bytes).chain([&mut self.bytes])
    }
}

/// Compresses a block of records.
#[derive(Clone, Serialize, Deserialize)]
pub enum CompressUnit {
    /// Makes one LAZ chunk.
    Laz(RecordFormat),
    /// Makes one row group.
    Parquet(swathe_formats::parquet::Table),
}

impl Encoder {
    /// The columns that the encoder reads as numbers.
    pub fn columns(&self) -> Vec<String> {
        match self {
            Self::Las(maker) => maker.columns(),
            Self::Rows(packer) => packer.columns(),
            Self::Text(encoder) => encoder.columns(false),
            Self::Group(group) => group.columns(),
        }
    }

    /// The columns that the encoder reads as text.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Las(..) | Self::Rows(_) => Vec::new(),
            Self::Text(encoder) => encoder.columns(true),
            Self::Group(group) => group.spelled.clone(),
        }
    }

    pub fn encode(&self, chunk: &Chunk, texts: &Texts, original: Original) -> Result<Batch> {
        let bytes = match self {
            Self::Las(maker) => {
                let (bytes, ready) = maker.make(chunk, original)?;
                return Ok(Batch { totals: Totals::of(&bytes, maker.format).into(), bytes, ready });
            }
            Self::Rows(packer) => packer.pack(chunk)?,
            Self::Text(encoder) => encoder.encode(chunk, texts)?,
            Self::Group(group) => deferred_in_unit(|| group.encode(chunk, texts))?,
        };
        Ok(Batch { bytes, ..Batch::default() })
    }
}

impl Unit for CompressUnit {
    const KIND: &'static str = "compress";
    type Report = ByteBuf;

    fn run(self, records: Vec<u8>) -> Result<(ByteBuf, Option<Chunk>)> {
        let compressed = match self {
            Self::Laz(format) => compress(format, &records)?,
            Self::Parquet(table) => deferred_in_unit(|| table.encode(&records, &[]))?,
        };
        Ok((compressed.into(), None))
    }
}

/// Encodes each piece for a writer.
#[derive(Serialize, Deserialize)]
pub struct Encode {
    pub encoder: Encoder,
    /// The columns that also go on to the caller, if any do.
    pub deliver: Option<Vec<String>>,
}

impl Encode {
    /// The part of `chunk` that goes on to the caller.
    pub fn delivered(&self, mut chunk: Chunk) -> Option<Chunk> {
        let names = self.deliver.as_ref()?;
        chunk.columns.retain(|(name, _)| names.contains(name));
        Some(chunk)
    }
}

impl Sink for Encode {
    const KIND: &'static str = "encode";
    type Partial = Batch;

    fn destination(&self) -> Destination {
        let holds_text = !matches!(self.encoder, Encoder::Las(..));
        Destination::File { numbers: if holds_text { self.encoder.columns() } else { Vec::new() } }
    }

    fn reduce(&self, Arrived { chunk, texts, original, .. }: Arrived) -> Result<(Batch, Option<Chunk>)> {
        Ok((self.encoder.encode(&chunk, &texts, original)?, self.delivered(chunk)))
    }
}
