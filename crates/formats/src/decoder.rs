//! The worker's side of every reader.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, deferred_in_unit};

use crate::{Decoded, Detail, las};

/// All that a worker needs to know about a file.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is named for its format")]
pub enum Decoder {
    BagNodes(Box<crate::hdf5::NodeDecoder>),
    Copc(las::Decoder),
    Custom(crate::custom::Decoder),
    Ept(crate::ept::Decoder),
    Hdf5(crate::hdf5::Decoder),
    Las(las::Decoder),
    /// Of points that a custom hook has given back.
    Packed,
    Raster(Box<crate::raster::PointDecoder>),
    Text(crate::text::Decoder),
}

impl Decoder {
    /// For [`Query::columns`](crate::Query::columns), in formats that store each column apart.
    pub fn columns(&self) -> Option<Vec<String>> {
        match self {
            Self::Hdf5(decoder) => Some(decoder.columns()),
            _ => None,
        }
    }

    /// Decodes one piece.
    pub fn decode(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
        match self {
            Self::BagNodes(decoder) => deferred_in_unit(|| decoder.decode(detail, &bytes)),
            Self::Copc(decoder) => crate::copc::decode(decoder, detail, &bytes),
            Self::Custom(decoder) => Ok(decoder.decode(detail.get()?, &bytes)),
            Self::Ept(decoder) => decoder.decode(detail, bytes),
            Self::Hdf5(decoder) => deferred_in_unit(|| decoder.decode(detail, &bytes)),
            Self::Packed => crate::custom::Packed::decode(detail, bytes),
            Self::Raster(decoder) => deferred_in_unit(|| decoder.decode(detail, &bytes)),
            Self::Text(decoder) => decoder.decode(detail, &bytes),
            Self::Las(decoder) => decoder.decode(&detail.get::<Vec<_>>()?, &bytes),
        }
    }
}
