//! What a reader tells a worker about its file.

use serde::{Deserialize, Serialize};

use crate::Detail;

/// All that a worker needs to know about a file: its format, and that format's own settings.
///
/// The settings stay serialised until a piece is decoded, so that this type depends on no format.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is named for its format")]
pub enum Decoder {
    BagNodes(Detail),
    Copc(Detail),
    Custom(Detail),
    Ept(Detail),
    Hdf5 {
        settings: Detail,
        columns: Vec<String>,
    },
    Las(Detail),
    /// Points that a custom hook has returned.
    Packed,
    Raster(Detail),
    Text(Detail),
}

impl Decoder {
    /// The value for [`Query::columns`](crate::Query::columns), in formats that store each column separately.
    pub fn columns(&self) -> Option<Vec<String>> {
        match self {
            Self::Hdf5 { columns, .. } => Some(columns.clone()),
            _ => None,
        }
    }
}
