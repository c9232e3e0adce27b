//! The COPC info record, which follows the header and locates the octree's cube and its hierarchy.

use std::ops::Range;

use swathe_core::{Extent, File, Result};

use crate::las::{array, text};

/// The bytes of the record's header and payload, at the offset that the specification fixes.
const RECORD: Range<u64> = 375..375 + 54 + 160;

#[derive(Clone)]
pub struct CopcInfo {
    pub centre: [f64; 3],
    pub half_size: f64,
    /// The distance between the root node's points, which halves at each level.
    pub spacing: f64,
    pub root_page: ByteSpan,
}

/// Where a node's chunk, or a page, is in the file.
#[derive(Clone, Copy, Default)]
pub struct ByteSpan {
    pub start: u64,
    pub bytes: u64,
}

impl CopcInfo {
    /// Reads the info record. `None` if the file has none.
    pub async fn read(file: &dyn File) -> Result<Option<Self>> {
        if file.size() < RECORD.end {
            return Ok(None);
        }
        let record = file.read(RECORD).await?;
        let word = |index: usize| u64::from_le_bytes(array(&record, 54 + 8 * index));
        let number = |index| f64::from_bits(word(index));
        Ok((text(&record[2..18]) == "copc" && record[18..22] == [1, 0, 160, 0]).then(|| Self {
            centre: [0, 1, 2].map(number),
            half_size: number(3),
            spacing: number(4),
            root_page: ByteSpan { start: word(5), bytes: word(6) },
        }))
    }

    /// The horizontal extent of the root cube.
    pub fn extent(&self) -> Extent {
        let ([x, y, _], half) = (self.centre, self.half_size);
        [x - half, x + half, y - half, y + half].into()
    }
}

impl ByteSpan {
    pub fn range(self) -> Range<u64> {
        self.start..self.start.saturating_add(self.bytes)
    }
}
