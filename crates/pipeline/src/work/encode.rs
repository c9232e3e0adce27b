//! A worker's side of writing points.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit};
use swathe_formats::{
    delimited,
    las::write::{Totals, compress},
    rows::Packer,
};
use swathe_laz::RecordFormat;

/// Turns one source's points into what its writer takes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Encoder {
    Las(Packer, RecordFormat),
    Rows(Packer),
    Text(delimited::Encoder),
}

/// One piece's points: whole records, or whole lines.
#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Of LAS records.
    pub totals: Box<Totals>,
}

/// Compresses a block of records.
#[derive(Clone, Serialize, Deserialize)]
pub enum CompressUnit {
    /// Into one chunk.
    Laz(RecordFormat),
    /// Into one row group.
    #[cfg(feature = "parquet")]
    Parquet(swathe_formats::parquet::Table),
}

impl Encoder {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<String> {
        match self {
            Self::Las(packer, _) | Self::Rows(packer) => packer.columns(),
            Self::Text(encoder) => encoder.columns(),
        }
    }

    pub fn encode(&self, chunk: &Chunk) -> Result<Batch> {
        let bytes = match self {
            Self::Las(packer, _) | Self::Rows(packer) => packer.pack(chunk)?,
            Self::Text(encoder) => encoder.encode(chunk)?,
        };
        let totals = match self {
            Self::Las(_, format) => Totals::of(&bytes, *format),
            _ => Totals::default(),
        };
        Ok(Batch { bytes, totals: totals.into() })
    }
}

impl Unit for CompressUnit {
    const KIND: &'static str = "compress";
    type Report = ByteBuf;

    fn run(self, records: Vec<u8>) -> Result<(ByteBuf, Option<Chunk>)> {
        let compressed = match self {
            Self::Laz(format) => compress(format, &records)?,
            #[cfg(feature = "parquet")]
            Self::Parquet(table) => table.encode(&records)?,
        };
        Ok((compressed.into(), None))
    }
}
