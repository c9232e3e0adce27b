//! A worker's side of writing COPC.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Result, Unit};
use swathe_formats::{
    copc::write::{Built, Cube, Node, Subtree},
    octree::Key,
};
use swathe_laz::RecordFormat;

/// Groups a block of one node's records by the nodes below it.
#[derive(Serialize, Deserialize)]
pub struct SortUnit {
    pub cube: Cube,
    pub depth: u32,
}

/// Samples and compresses the records of a subtree.
#[derive(Serialize, Deserialize)]
pub struct SubtreeUnit(pub Subtree);

/// Compresses a node whose records came from several subtrees.
#[derive(Serialize, Deserialize)]
pub struct NodeUnit(pub Key, pub RecordFormat);

impl Unit for SortUnit {
    const KIND: &'static str = "sort";
    type Report = (ByteBuf, Vec<(u16, u32)>);

    fn run(self, records: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)> {
        let (sorted, counts) = self.cube.sort(self.depth, &records);
        Ok(((sorted.into(), counts), None))
    }
}

impl Unit for SubtreeUnit {
    const KIND: &'static str = "subtree";
    type Report = Built;

    fn run(self, records: Vec<u8>) -> Result<(Built, Option<Chunk>)> {
        Ok((self.0.build(&records)?, None))
    }
}

impl Unit for NodeUnit {
    const KIND: &'static str = "node";
    type Report = Node;

    fn run(self, records: Vec<u8>) -> Result<(Node, Option<Chunk>)> {
        let Self(key, format) = self;
        Ok((Node::new(key, format, records.chunks_exact(format.record_length()))?, None))
    }
}
