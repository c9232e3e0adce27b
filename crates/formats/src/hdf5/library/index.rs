//! Finding where chunks are stored, in few round trips.

use std::{collections::HashSet, sync::Arc};

use hdf5_reader::{
    Storage,
    btree_v1::{BTreeV1Key, BTreeV1Node},
    chunk_index::{self, ChunkEntry},
    error::Error as LibraryError,
    extensible_array::collect_extensible_array_chunk_entries_storage as in_extensible_array,
    fixed_array::collect_fixed_array_chunk_entries_storage as in_fixed_array,
    io::Cursor,
    messages::layout::ChunkIndexing,
    superblock::Superblock,
};
use swathe_core::{File, Result, fail};

use super::{Array, Cache, Pages, StorageLayout, explain};

/// Read-ahead is short, because index nodes lie among the chunks and little that follows one is useful.
const AHEAD_BYTES: u64 = 1 << 10;
/// An array index is queried in this many parts at once, because `hdf5-reader` stops at its first cache miss.
const PARTS: usize = 32;
/// The entries that a version 1 node has room for, unless its writer chose otherwise.
const USUAL_ENTRIES: usize = 64;

/// A chunk index.
pub struct Index {
    address: u64,
    /// None for a version 1 B-tree.
    kind: Option<ChunkIndexing>,
    /// The dataset's greatest shape, by which array indexes number its chunks.
    limits: Vec<u64>,
    base: u64,
    offset_size: u8,
    length_size: u8,
}

/// Where a chunk is stored in the file.
#[derive(Clone, Copy)]
pub struct ChunkAddress {
    pub offset: u64,
    pub length: u64,
    /// A bit for each filter that was not applied.
    pub skipped: u32,
}

/// Looks up the chunks of several arrays. Each list of chunk coordinates must be sorted. An unwritten chunk gives
/// `None`.
pub async fn locate(
    file: &dyn File,
    wanted: &[(&Array, Vec<Vec<u64>>)],
) -> Result<Vec<Vec<Option<ChunkAddress>>>> {
    let base = wanted.iter().find_map(|(array, _)| match &array.layout {
        StorageLayout::Chunked(index) => Some(index.base),
        _ => None,
    });
    let find = |pages: &Arc<Pages>| {
        let each = wanted.iter().map(|(array, chunks)| {
            let found = match &array.layout {
                StorageLayout::Chunked(index) if !chunks.is_empty() => index.find(&**pages, array, chunks),
                _ => Ok(Vec::new()),
            };
            found.map_err(|error| error.within(format_args!("`{}`", array.path)))
        });
        // Try every array before returning the first failure, so that their cache misses are fetched together.
        each.collect::<Vec<_>>().into_iter().collect()
    };
    Cache::new(file, base.unwrap_or(0), AHEAD_BYTES).attempt(find).await
}

impl Index {
    pub(super) fn new(
        file: &Superblock,
        address: u64,
        kind: Option<ChunkIndexing>,
        limits: Vec<u64>,
    ) -> Self {
        let Superblock { base_address: base, offset_size, length_size, .. } = *file;
        Self { address, kind, limits, base, offset_size, length_size }
    }

    fn find(
        &self,
        storage: &dyn Storage,
        array: &Array,
        wanted: &[Vec<u64>],
    ) -> Result<Vec<Option<ChunkAddress>>> {
        let plain = array.chunk.iter().product::<u64>() * array.codec.element as u64;
        let mut found = vec![None; wanted.len()];
        for entry in self.entries(storage, array, wanted).map_err(explain)? {
            let Ok(at) = wanted.binary_search(&scaled(&entry.offsets, array)) else { continue };
            let length = if array.codec.is_filtered() { entry.size } else { plain };
            let is_aligned = entry.offsets.iter().zip(&array.chunk).all(|(offset, side)| offset % side == 0);
            let is_inside = entry.address.saturating_add(length) <= storage.len();
            if !is_aligned || !is_inside || length > 2 * plain + 4096 || found[at].is_some() {
                fail!(Damaged, "the index entry of the chunk at {:?} is invalid", entry.offsets);
            }
            found[at] =
                Some(ChunkAddress { offset: self.base + entry.address, length, skipped: entry.filter_mask });
        }
        Ok(found)
    }

    /// The index entries of the `wanted` chunks that exist, and perhaps of others.
    fn entries(
        &self,
        storage: &dyn Storage,
        array: &Array,
        wanted: &[Vec<u64>],
    ) -> Result<Vec<ChunkEntry>, LibraryError> {
        let Self { address, offset_size: offsets, length_size: lengths, ref limits, .. } = *self;
        let Some(kind) = &self.kind else { return self.descend(storage, array, wanted) };
        let (rank, chunk) =
            (array.shape.len(), array.chunk.iter().map(|&side| side as u32).collect::<Vec<_>>());
        let look_up = |part: &[Vec<u64>]| -> Result<Vec<ChunkEntry>, LibraryError> {
            let along = |axis: usize| part.iter().map(move |chunk| chunk[axis]);
            let first: Vec<_> = (0..rank).filter_map(|axis| along(axis).min()).collect();
            let last: Vec<_> = (0..rank).filter_map(|axis| along(axis).max()).collect();
            let bounds = Some((first.as_slice(), last.as_slice()));
            let mut entries = match *kind {
                ChunkIndexing::SingleChunk { filtered_size, filters } => {
                    vec![chunk_index::single_chunk_entry(address, filtered_size, filters, rank)]
                }
                ChunkIndexing::Implicit => {
                    let (element, size) = (array.codec.element, storage.len());
                    chunk_index::collect_implicit_chunk_entries(
                        address, limits, &chunk, element, bounds, size,
                    )?
                }
                ChunkIndexing::FixedArray { .. } => {
                    in_fixed_array(storage, address, offsets, lengths, limits, &chunk, bounds)?
                }
                ChunkIndexing::ExtensibleArray { .. } => {
                    let shape = &array.shape;
                    in_extensible_array(
                        storage,
                        address,
                        offsets,
                        lengths,
                        shape,
                        Some(limits),
                        &chunk,
                        bounds,
                    )?
                }
                ChunkIndexing::BTreeV2 => {
                    let in_tree = chunk_index::collect_v2_chunk_entries_storage;
                    in_tree(storage, address, offsets, lengths, rank as u32, &chunk, bounds)?
                }
            };
            entries.retain(|entry| part.binary_search(&scaled(&entry.offsets, array)).is_ok());
            Ok(entries)
        };
        let is_scattered = matches!(kind, ChunkIndexing::ExtensibleArray { .. });
        let part = if is_scattered { wanted.len().div_ceil(PARTS) } else { wanted.len() };
        let parts: Vec<_> = wanted.chunks(part).map(look_up).collect();
        Ok(parts.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Walks a version 1 B-tree. Unlike the library's walk, it enters only the branches that are needed,
    /// and carries on past a miss, so that it takes one round trip for each level.
    fn descend(
        &self,
        storage: &dyn Storage,
        array: &Array,
        wanted: &[Vec<u64>],
    ) -> Result<Vec<ChunkEntry>, LibraryError> {
        let (mut pending, mut seen) = (vec![self.address], HashSet::new());
        let (mut entries, mut outcome) = (Vec::new(), Ok(()));
        while let Some(address) = pending.pop() {
            if !seen.insert(address) {
                return Err(LibraryError::InvalidData("the chunk index has a loop".into()));
            }
            let Ok(node) =
                self.node(storage, address, array.shape.len()).map_err(|error| outcome = Err(error))
            else {
                continue;
            };
            for (keys, &child) in node.keys.windows(2).zip(&node.children) {
                let [
                    BTreeV1Key::RawData { chunk_size, filter_mask, offsets },
                    BTreeV1Key::RawData { offsets: end, .. },
                ] = keys
                else {
                    return Err(LibraryError::InvalidBTreeSignature);
                };
                if node.level == 0 {
                    let (size, filter_mask) = (u64::from(*chunk_size), *filter_mask);
                    entries.push(ChunkEntry { address: child, size, filter_mask, offsets: offsets.clone() });
                    continue;
                }
                let (first, last) = (scaled(offsets, array), scaled(end, array));
                let next = wanted.get(wanted.partition_point(|chunk| *chunk < first));
                pending.extend(next.is_some_and(|chunk| *chunk <= last).then_some(child));
            }
        }
        outcome.map(|()| entries)
    }

    fn node(&self, storage: &dyn Storage, address: u64, rank: usize) -> Result<BTreeV1Node, LibraryError> {
        let (key, pointer) = (16 + 8 * rank, usize::from(self.offset_size));
        let length = |entries: usize| 8 + 2 * pointer + key + entries * (key + pointer);
        let left = storage.len().saturating_sub(address).max(8);
        let usual = storage.read_range(address, left.min(length(USUAL_ENTRIES) as u64) as usize)?;
        let bytes = storage.read_range(address, length(u16::from_le_bytes([usual[6], usual[7]]).into()))?;
        BTreeV1Node::parse(&mut Cursor::new(&bytes), self.offset_size, self.length_size, Some(rank as u32))
    }
}

/// Converts the position of a chunk's first element to the chunk's coordinates.
fn scaled(offsets: &[u64], array: &Array) -> Vec<u64> {
    offsets.iter().zip(&array.chunk).map(|(offset, side)| offset / side).collect()
}
