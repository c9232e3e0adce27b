//! COPC: a LAZ 1.4 file whose chunks are the nodes of an octree.

mod hierarchy;
mod info;
mod reader;
pub mod write;

pub use self::reader::DECODING;
pub(crate) use self::{info::CopcInfo, reader::CopcReader};
