//! For `#[serde(with)]`: a vector of numbers as one block of bytes, which crosses to a worker in a single copy.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer};

/// Writes the numbers in this machine's byte order, so never use it for a stored format.
pub fn serialize<S: Serializer, T: Pod>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

/// Reads what [`serialize`] wrote.
pub fn deserialize<'a, D: Deserializer<'a>, T: Pod>(deserializer: D) -> Result<Vec<T>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(bytemuck::pod_collect_to_vec)
}
