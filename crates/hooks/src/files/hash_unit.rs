//! Hashing a file a block at a time. The state travels with each block, so any worker can take the next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest, digest::common::hazmat::SerializableState};
use swathe_core::{Chunk, ErrorCode, Result, Unit};

/// Named as in Python's `hashlib`.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
    Sha3_256,
    Sha3_512,
}

/// Hashes one block of a file.
#[derive(Serialize, Deserialize)]
pub struct HashUnit {
    pub algorithm: Algorithm,
    /// The hasher's state after the previous block. It is empty for the first.
    pub state: ByteBuf,
    pub is_last: bool,
}

impl Unit for HashUnit {
    const KIND: &'static str = "hash";
    /// The state, or after the last block the digest.
    type Report = ByteBuf;

    fn run(self, block: Vec<u8>) -> Result<(ByteBuf, Option<Chunk>)> {
        let advance = match self.algorithm {
            Algorithm::Md5 => Self::advance::<md5::Md5>,
            Algorithm::Sha1 => Self::advance::<sha1::Sha1>,
            Algorithm::Sha224 => Self::advance::<sha2::Sha224>,
            Algorithm::Sha256 => Self::advance::<sha2::Sha256>,
            Algorithm::Sha384 => Self::advance::<sha2::Sha384>,
            Algorithm::Sha512 => Self::advance::<sha2::Sha512>,
            Algorithm::Sha3_256 => Self::advance::<sha3::Sha3_256>,
            Algorithm::Sha3_512 => Self::advance::<sha3::Sha3_512>,
        };
        let report = advance(&self, &block).ok_or_else(|| ErrorCode::Internal.error("a hash lost its state"));
        Ok((report?.into(), None))
    }
}

impl HashUnit {
    fn advance<D: Digest + SerializableState>(&self, block: &[u8]) -> Option<Vec<u8>> {
        let mut hash = match &self.state[..] {
            [] => D::new(),
            state => D::deserialize(state.try_into().ok()?).ok()?,
        };
        hash.update(block);
        Some(if self.is_last { hash.finalize().to_vec() } else { hash.serialize().to_vec() })
    }
}
