//! Entwine Point Tiles: an octree with a file for each node, described by `ept.json`.

mod reader;
mod schema;
mod tile;

pub use self::reader::{DECODING, EptArgs, open};
