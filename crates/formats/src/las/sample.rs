//! Testing a header's bounds against a few points, which need no decoding: a chunk's first is stored raw.

use futures::TryStreamExt;
use swathe_core::{Extent, File, Result};
use swathe_laz::{Chunking, Compression};

use super::LasFile;

impl LasFile {
    /// The header's bounds, a step wider: writers take them before rounding.
    pub fn claimed_extent(&self) -> Extent {
        Extent::from(self.header.bounds).widened(self.header.scale[0].abs(), self.header.scale[1].abs())
    }

    /// Whether its last bytes are a chunk table.
    pub fn ends_in_table(&self) -> bool {
        let is_chunked = |compression: &Compression| compression.chunking() != Chunking::Unchunked;
        self.compression.as_ref().is_some_and(is_chunked) && self.header.evlr_count == 0
    }

    /// Whether the first points of up to `most` chunks, spread through the file, are all within the header's bounds.
    pub async fn bears_out_bounds(&self, file: &dyn File, most: usize) -> Result<bool> {
        let starts = self.plan(file).await?.starts();
        let step = starts.len().div_ceil(most).max(1);
        let chosen = starts.iter().step_by(step).chain(starts.last());
        let points: Vec<_> = file.read_ahead(chosen.map(|&start| start..start + 8)).try_collect().await?;
        let claimed = self.claimed_extent();
        let is_inside = |point: &Vec<u8>| {
            let [x, y] = self.header.place_of(point);
            claimed.contains(x, y)
        };
        Ok(!points.is_empty() && points.iter().all(is_inside))
    }
}
