//! The worker's side of every reader.

use serde::{Deserialize, Serialize};
use swathe_core::Result;

use crate::{Decoded, Detail, las};

/// All that a worker needs to know about a file.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is named for its format")]
pub enum Decoder {
    Copc(las::Decoder),
    Custom(crate::custom::Decoder),
    Ept(crate::ept::Decoder),
    Las(las::Decoder),
    Raster(Box<crate::raster::PointDecoder>),
    Text(crate::text::Decoder),
}

impl Decoder {
    /// Decodes one piece.
    pub fn decode(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
        match self {
            Self::Copc(decoder) => crate::copc::decode(decoder, detail, &bytes),
            Self::Custom(decoder) => Ok(decoder.decode(detail.get()?, &bytes)),
            Self::Ept(decoder) => decoder.decode(detail, bytes),
            Self::Raster(decoder) => decoder.decode(detail, &bytes),
            Self::Text(decoder) => decoder.decode(detail, &bytes),
            Self::Las(decoder) => decoder.decode(&detail.get::<Vec<_>>()?, &bytes),
        }
    }
}
