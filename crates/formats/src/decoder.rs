//! What a reader tells a worker about its file.

use serde::{Deserialize, Serialize};
use swathe_core::Result;

use crate::{Decoded, Detail};

/// One way of turning a piece's bytes into points. It runs in a worker.
pub struct Decoding {
    /// The name by which a worker finds it.
    pub kind: &'static str,
    /// Takes a [`Decoder`]'s settings, then the piece's detail and its bytes.
    pub decode: fn(&Detail, &Detail, Vec<u8>) -> Result<Decoded>,
}

/// All that a worker needs to know about a file. The settings stay serialised until a piece is decoded, so that this
/// type depends on no format.
#[derive(Serialize, Deserialize)]
pub struct Decoder {
    /// That of its [`Decoding`].
    pub kind: String,
    /// The format's own settings for this file.
    pub settings: Detail,
    /// The value for [`Query::columns`](crate::Query::columns), in formats that store each column separately.
    pub columns: Option<Vec<String>>,
}

impl Decoder {
    /// `kind` is that of a [`Decoding`].
    pub fn new(kind: &str, settings: &impl Serialize) -> Result<Self> {
        Ok(Self { kind: kind.to_owned(), settings: Detail::new(settings)?, columns: None })
    }
}
