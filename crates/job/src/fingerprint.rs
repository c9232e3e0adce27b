//! Short names for contents.

use sha2::Digest;

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// A 128-bit digest of `bytes`, in hexadecimal.
pub fn fingerprint(bytes: &[u8]) -> String {
    hex(&sha2::Sha256::digest(bytes)[..16])
}
