//! The root of the octree, and where a record falls in it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::Result;
use swathe_laz::RecordFormat;

use crate::las::{
    array,
    write::{Layout, Totals, record},
};

/// A node is sampled on a grid of 128 voxels a side.
pub const VOXEL_BITS: u32 = 7;
/// The deepest node. Its voxels still have a number in 32 bits.
pub const MAX_DEPTH: u32 = 24;
/// The levels of the tree that one sort tells apart.
pub const SORTED_LEVELS: u32 = 4;

/// A point's way along each side of the cube, in 2^32 parts. Its bits, from the top, lead down the tree.
pub type Position = [u32; 3];

/// The root of the octree.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cube {
    /// The layout of its records.
    pub format: RecordFormat,
    corner: [f64; 3],
    side: f64,
    /// For each axis, the factor and the term that turn a stored coordinate into a position.
    placing: [[f64; 2]; 3],
}

impl Cube {
    /// The cube around some points. It starts at their least corner, so that flat ground is not cut in layers.
    pub fn new(layout: &Layout, totals: &Totals) -> Self {
        let (bounds, steps) = (layout.bounds(totals), layout.scale.map(f64::abs));
        // No halving gives a third of a step, so readers need not round as we do to agree on a point's node.
        let corner = [0, 1, 2].map(|axis| bounds[axis][0] - steps[axis] / 3.0);
        let side = (0..3).map(|axis| bounds[axis][1] - bounds[axis][0] + steps[axis]).fold(0.0, f64::max);
        let parts = (1_u64 << 32) as f64 / side;
        let placing =
            [0, 1, 2].map(|axis| [layout.scale[axis] * parts, (layout.offset[axis] - corner[axis]) * parts]);
        Self { format: layout.format, corner, side, placing }
    }

    pub(super) fn position(&self, record: &[u8]) -> Position {
        let stored: [u8; 12] = array(record, 0);
        [0, 1, 2].map(|axis| {
            let [factor, term] = self.placing[axis];
            (f64::from(i32::from_le_bytes(array(&stored, 4 * axis))) * factor + term) as u32
        })
    }

    /// Groups the records of a node at `depth` by their cell [`SORTED_LEVELS`] further down, and keeps their
    /// order within each. Also gives the number and the count of each cell that has any. A cell's number is the
    /// octants that lead to it, so the cells of any node between are together.
    pub fn sort(&self, depth: u32, records: &[u8]) -> (Vec<u8>, Vec<(u16, u32)>) {
        let length = self.format.record_length();
        let cell = |record| {
            let position = self.position(record);
            (depth..depth + SORTED_LEVELS).fold(0, |cell, depth| cell << 3 | octant(position, depth) as u16)
        };
        let cells: Vec<u16> = records.chunks_exact(length).map(cell).collect();
        let mut counts = vec![0_u32; 1 << (3 * SORTED_LEVELS)];
        cells.iter().for_each(|&cell| counts[usize::from(cell)] += 1);

        let mut sorted = vec![0; records.len()];
        let mut rest = &mut sorted[..];
        let room = |&count: &u32| rest.split_off_mut(..count as usize * length).unwrap_or_default();
        let mut slots: Vec<_> = counts.iter().map(room).map(|room| room.chunks_exact_mut(length)).collect();
        for (record, cell) in records.chunks_exact(length).zip(cells) {
            slots[usize::from(cell)].next().into_iter().for_each(|slot| slot.copy_from_slice(record));
        }
        (sorted, (0..).zip(counts).filter(|&(_, count)| count > 0).collect())
    }

    /// The whole record that must be the file's first. `times` are the least and the greatest GPS time.
    pub fn info_record(&self, root_page: Range<u64>, times: [f64; 2]) -> Result<Vec<u8>> {
        let (half, spacing) = (self.side / 2.0, self.side / f64::from(1 << VOXEL_BITS));
        let [x, y, z] = self.corner.map(|corner| corner + half);
        let times = if times[0] <= times[1] { times } else { [0.0; 2] };
        let words = [x, y, z, half, spacing].map(f64::to_bits).into_iter();
        let words = words.chain([root_page.start, root_page.end - root_page.start]);
        let mut payload: Vec<u8> = words.chain(times.map(f64::to_bits)).flat_map(u64::to_le_bytes).collect();
        payload.resize(160, 0);
        record("copc", 1, "COPC info", payload, false)
    }
}

/// Which child of its node at `depth` holds a point, as [`Key::child`](crate::octree::Key::child) counts them.
pub fn octant(position: Position, depth: u32) -> usize {
    let [x, y, z] = position.map(|along| (along >> (31 - depth) & 1) as usize);
    x | y << 1 | z << 2
}
