//! The pages that list a COPC file's nodes.

use std::{cell::Cell, ops::Range};

use futures::future::try_join_all;
use swathe_core::{File, Grouped, Result, counted, fail};
use swathe_laz::MAX_CHUNK_POINTS;

use super::info::ByteSpan;
use crate::{
    Query,
    las::{Header, array},
    octree::{Entry, Key, Octree, Walk},
};

pub const ENTRY_LENGTH: usize = 32;
/// The limit on the pages that one query reads: four million nodes, or some hundred billion points.
const MAX_BYTES: u64 = 128 << 20;
/// A node is decoded whole, so its size bounds a worker's memory.
const MAX_NODE_BYTES: u64 = 1 << 29;
/// How many nodes have their first point checked before a region query relies on the octree.
const PROBES: usize = 4;

pub type Node = Entry<ByteSpan>;

/// One file's hierarchy, for one query.
pub struct Hierarchy<'a> {
    file: &'a dyn File,
    header: &'a Header,
    bytes_read: Cell<u64>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(file: &'a dyn File, header: &'a Header) -> Self {
        Self { file, header, bytes_read: Cell::new(0) }
    }

    /// The nodes that `query` needs: in file order, or level by level if it gives a depth. If sampled points lie
    /// outside their nodes, `octree` is marked as untrusted.
    pub async fn nodes(&self, root: ByteSpan, octree: &mut Octree, query: &Query) -> Result<Vec<Node>> {
        let first = self.page(Key::default(), root).await?;
        if octree.prunes(query) {
            octree.is_trusted = self.probes_fit_nodes(&first, octree).await?;
        }
        let first = Cell::new(Some(first));
        let read_page = async |key, place| match first.take() {
            Some(page) => Ok(page),
            None => self.page(key, place).await,
        };
        let (mut walk, mut nodes) = (Walk::new(*octree, query, root), Vec::new());
        while let Some(more) = walk.next(&read_page).await? {
            nodes.extend(more);
        }
        if walk.listed > self.header.count || (walk.is_complete && walk.listed < self.header.count) {
            let (claimed, listed) = (counted(self.header.count, "point"), Grouped(walk.listed));
            fail!(Damaged, "the header claims {claimed}, but the hierarchy lists {listed}");
        }
        swathe_core::sort::by_key(&mut nodes, |node| (node.place.start, node.key));
        if let Some(pair) = nodes.windows(2).find(|pair| pair[0].place.range().end > pair[1].place.start) {
            fail!(Damaged, "nodes {} and {} overlap in the file", pair[0].key, pair[1].key);
        }
        if query.depth.is_some() {
            swathe_core::sort::by_key(&mut nodes, |node| node.key.depth);
        }
        Ok(nodes)
    }

    pub async fn page(&self, key: Key, place: ByteSpan) -> Result<Vec<Node>> {
        if place.range().end > self.file.size() || !place.bytes.is_multiple_of(ENTRY_LENGTH as u64) {
            let ByteSpan { start, bytes } = place;
            fail!(Damaged, "the hierarchy page of node {key} cannot be the {bytes} bytes from byte {start}");
        }
        self.bytes_read.update(|bytes| bytes + place.bytes);
        if self.bytes_read.get() > MAX_BYTES {
            fail!(TooLarge, "the hierarchy is over the limit of {} MiB; read a region", MAX_BYTES >> 20);
        }
        let page = self.file.read(place.range()).await?;
        page.as_chunks().0.iter().map(|entry| self.entry(entry)).collect()
    }

    fn entry(&self, entry: &[u8; ENTRY_LENGTH]) -> Result<Node> {
        let number = |at| i64::from(i32::from_le_bytes(array(entry, at)));
        let key = Key::new([0, 4, 8, 12].map(number))?;
        let place = ByteSpan { start: u64::from_le_bytes(array(entry, 16)), bytes: number(24) as u64 };
        let node = Entry::new(key, number(28), place)?;
        let Some(points @ 1..) = node.points else { return Ok(node) };

        let (Range { start, end }, length) = (place.range(), self.header.format.record_length() as u64);
        if start < self.header.points_start || end > self.file.size() || place.bytes < length {
            fail!(Damaged, "node {key} cannot be the {} bytes from byte {start}", number(24));
        }
        if points > self.header.count {
            let claimed = counted(self.header.count, "point");
            fail!(Damaged, "the header claims {claimed}, but node {key} alone has {}", Grouped(points));
        }
        let most = u64::from(MAX_CHUNK_POINTS).min(MAX_NODE_BYTES / length);
        if points > most || place.bytes > MAX_NODE_BYTES {
            fail!(
                TooLarge,
                "node {key} holds {} points, and the limit is {}",
                Grouped(points),
                Grouped(most)
            );
        }
        Ok(node)
    }

    /// Whether the first point of a few deep nodes lies inside its node. A chunk's first point is stored uncompressed.
    async fn probes_fit_nodes(&self, page: &[Node], octree: &Octree) -> Result<bool> {
        let mut nodes: Vec<&Node> = page.iter().filter(|node| node.points > Some(0)).collect();
        swathe_core::sort::by_key(&mut nodes, |node| node.key);
        let deeper = &nodes[nodes.len() / 2..];
        let probe = async |node: &&Node| {
            let stored = self.file.read(node.place.start..node.place.start + 8).await?;
            let [x, y] = self.header.place_of(&stored);
            Ok(octree.extent(node.key).contains(x, y))
        };
        let probes = deeper.iter().step_by(deeper.len().div_ceil(PROBES).max(1)).map(probe);
        try_join_all(probes).await.map(|inside: Vec<bool>| !inside.contains(&false))
    }
}
