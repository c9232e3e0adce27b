//! Building the part of the octree that fits in one worker's memory.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::Result;
use swathe_laz::RecordFormat;

use super::{
    Cube, MAX_DEPTH, SUBTREE_BYTES,
    cube::{Position, VOXEL_BITS, octant},
};
use crate::{
    las::write::{compress, gps_time},
    octree::Key,
};

/// A node with no more points than this keeps them all.
const LEAF_POINTS: usize = 100_000;

/// A node and all that is below it.
#[derive(Serialize, Deserialize)]
pub struct Subtree {
    /// The whole tree's root.
    pub cube: Cube,
    /// Its own root.
    pub key: Key,
    /// The most points that it may give to each node above it, from the top.
    pub quotas: Vec<usize>,
}

/// What became of a subtree's records.
#[derive(Serialize, Deserialize)]
pub struct Built {
    /// The records for each node above it, from the top.
    pub samples: Vec<ByteBuf>,
    /// Those of its own nodes that have points.
    pub nodes: Vec<Node>,
}

/// A finished node.
#[derive(Serialize, Deserialize)]
pub struct Node {
    /// Where it is.
    pub key: Key,
    /// How many points it has.
    pub points: u64,
    /// Their LAZ chunk.
    pub chunk: ByteBuf,
}

#[derive(Clone, Copy)]
struct Point {
    position: Position,
    row: u32,
}

/// For each of `subtrees`, its [quotas](Subtree::quotas).
///
/// A node's room is shared out by the ground that each subtree covers. Terrain and forest fill a few of the
/// 128 layers of voxels and stay within that; it is for points that fill a volume.
pub fn quotas(subtrees: &[Key], format: RecordFormat) -> Vec<Vec<usize>> {
    let room = SUBTREE_BYTES as f64 / format.record_length() as f64;
    let ground = |key: Key| 1.0 / (1_u64 << (2 * key.depth)) as f64;
    let above = |key: Key| (0..key.depth).map(move |depth| key.ancestor(depth));
    let mut covered = FxHashMap::<Key, f64>::default();
    for &key in subtrees {
        above(key).for_each(|node| *covered.entry(node).or_default() += ground(key));
    }
    let quotas =
        |&key| above(key).map(|node| (room * ground(key) / covered[&node]).ceil() as usize).collect();
    subtrees.iter().map(quotas).collect()
}

impl Subtree {
    /// Each node, from the top of the whole tree down, takes a point from each voxel and passes on the others.
    pub fn build(&self, records: &[u8]) -> Result<Built> {
        let (format, length) = (self.cube.format, self.cube.format.record_length());
        let point = |(row, record)| Point { position: self.cube.position(record), row };
        let mut points: Vec<Point> = (0..).zip(records.chunks_exact(length)).map(point).collect();
        let record = |point: &Point| &records[point.row as usize * length..][..length];

        let mut samples = Vec::new();
        for (depth, &quota) in (0..).zip(&self.quotas) {
            let sample: Vec<_> = take_sample(&mut points, depth, quota).iter().map(record).collect();
            samples.push(sample.concat().into());
        }
        let (mut nodes, mut pending) = (Vec::new(), vec![(self.key, points)]);
        while let Some((key, mut points)) = pending.pop() {
            let own = match points.len() {
                0 => continue,
                count if count <= LEAF_POINTS || key.depth == MAX_DEPTH => std::mem::take(&mut points),
                _ => take_sample(&mut points, key.depth, usize::MAX),
            };
            nodes.push(Node::new(key, format, own.iter().map(record))?);
            let mut children: [Vec<Point>; 8] = Default::default();
            points.into_iter().for_each(|point| children[octant(point.position, key.depth)].push(point));
            pending.extend((0..8).map(|octant| key.child(octant)).zip(children).rev());
        }
        Ok(Built { samples, nodes })
    }
}

impl Node {
    /// Compresses at least one record. They go in the order of their times, which LAZ predicts best.
    pub fn new<'a>(key: Key, format: RecordFormat, records: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let time = gps_time(format);
        let mut timed: Vec<_> = records.map(|record| (time(record), record)).collect();
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut sorted = Vec::with_capacity(timed.len() * format.record_length());
        timed.iter().for_each(|(_, record)| sorted.extend_from_slice(record));
        Ok(Self { key, points: timed.len() as u64, chunk: compress(format, &sorted)?.into() })
    }
}

/// Removes one of `points` from each voxel of a node at `depth`, up to `quota` of them, which is at least one.
fn take_sample(points: &mut Vec<Point>, depth: u32, quota: usize) -> Vec<Point> {
    // The least wins. It is a shuffle of the rows, so that no height or side of a voxel is favoured.
    let lot = |point: &Point| (point.row + 1).wrapping_mul(0x9e37_79b9);
    let voxel = |point: &Point| {
        let [x, y, z] = point.position.map(|along| along << depth >> (32 - VOXEL_BITS));
        (z << VOXEL_BITS | y) << VOXEL_BITS | x
    };
    let mut winners = FxHashMap::<u32, (u32, u32)>::default();
    for (index, point) in (0..).zip(&*points) {
        let entrant = (lot(point), index);
        winners.entry(voxel(point)).and_modify(|held| *held = entrant.min(*held)).or_insert(entrant);
    }
    let mut winners: Vec<_> = winners.into_values().collect();
    if quota < winners.len() {
        winners.select_nth_unstable(quota);
    }
    let mut is_taken = vec![false; points.len()];
    winners.iter().take(quota).for_each(|&(_, index)| is_taken[index as usize] = true);
    let mut is_taken = is_taken.into_iter();
    points.extract_if(.., |_| is_taken.next() == Some(true)).collect()
}
