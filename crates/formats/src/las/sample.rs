//! Tests a header's bounds against a few points. A chunk's first point is stored raw, and needs no decoding.

use futures::TryStreamExt;
use swathe_core::{Extent, File, Result};
use swathe_laz::{Chunking, Compression};

use super::{ChunkSpan, LasFile};
use crate::{Bytes, Piece};

impl LasFile {
    /// The header's bounds, widened by one scale step, because writers compute them before rounding.
    pub fn claimed_extent(&self) -> Extent {
        Extent::from(self.header.bounds).widened(self.header.scale[0].abs(), self.header.scale[1].abs())
    }

    /// Whether the file ends in its chunk table.
    pub fn ends_in_table(&self) -> bool {
        let is_chunked = |compression: &Compression| compression.chunking() != Chunking::Unchunked;
        self.compression.as_ref().is_some_and(is_chunked) && self.header.evlr_count == 0
    }

    /// Whether the header's bounds contain a sample: the first point of up to `most` chunks, spread through the file,
    /// and the whole last chunk, where a writer may have appended points without updating the header.
    pub async fn sample_fits_bounds(&self, file: &dyn File, most: usize) -> Result<bool> {
        let mut plan = self.plan(file).await?;
        let starts = plan.starts();
        let chosen = starts.iter().step_by(starts.len().div_ceil(most).max(1));
        let points: Vec<_> = file.read_ahead(chosen.map(|&start| start..start + 8)).try_collect().await?;
        let claimed = self.claimed_extent();
        let is_inside = |point: &Vec<u8>| {
            let [x, y] = self.header.place_of(point);
            claimed.contains(x, y)
        };
        if points.is_empty() || !points.iter().all(is_inside) {
            return Ok(false);
        }
        plan.skip_to_last();
        let Some(Piece { bytes: Bytes::Ranges(ranges), detail, .. }) = plan.next(file).await? else {
            return Ok(false);
        };
        // A damaged chunk confirms nothing, and the full read that follows will report it.
        let last = self.decoder(&[])?.decode(&detail.get::<Vec<ChunkSpan>>()?, &file.gather(&ranges).await?);
        Ok(last.is_ok_and(|last| last.chunk.length > 0 && claimed.union(&last.bounds.into()) == claimed))
    }
}
