//! An even sample of a run's points, for looking at.

use futures::{
    FutureExt, StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::Result;
use swathe_formats::{Bytes, Piece, Query};

use crate::{region::Area, source::Source};

/// 2³² over the golden ratio. Its multiples spread evenly, and keep in step with no scan pattern.
const GOLDEN_STEP: u32 = 0x9E37_79B9;
/// The most pieces that are shuffled together, which is enough for 6 billion points.
const SCATTERED_PIECES: usize = 1 << 16;

/// How many of the sample's points each source is to give.
pub fn shares(size: Option<u32>, sources: &[Source], region: Option<&Area>) -> Vec<Option<f64>> {
    let Some(size) = size else { return vec![None; sources.len()] };
    let claimed = |source: &Source| {
        let region = region.and_then(|region| region.footprint(source.crs()));
        claimed_within(source, &Query { region, ..Query::default() }).max(1.0)
    };
    let claims: Vec<f64> = sources.iter().map(claimed).collect();
    let total: f64 = claims.iter().sum();
    claims.iter().map(|claim| Some(f64::from(size) * claim / total)).collect()
}

/// About how many points are in the region of `query`, assuming that they fill the source's stated bounds evenly.
pub fn claimed_within(source: &Source, query: &Query) -> f64 {
    source.metadata().count.get() as f64
        * source.claimed_extent().map_or(1.0, |extent| query.part_of(&extent))
}

/// Selects the fraction `part` of a piece's points. A larger fraction includes all the points of a smaller one.
pub fn sample(length: usize, part: f64) -> Vec<bool> {
    let below = (part * 2_f64.powi(32)) as u64;
    (1..=length as u32).map(|place| u64::from(place.wrapping_mul(GOLDEN_STEP)) < below).collect()
}

/// Reorders pieces so that each lies in the middle of the widest gap so far, which shows a file's extent early.
pub fn scatter(pieces: LocalBoxStream<'_, Result<Piece>>) -> LocalBoxStream<'_, Result<Piece>> {
    let scattered = async move {
        let (mut rest, mut gathered) = (pieces.fuse(), Vec::new());
        while let Some(piece) = rest.next().await {
            // Pieces that already hold their bytes cannot be gathered, since they would fill the memory.
            let is_last = !matches!(piece, Ok(Piece { bytes: Bytes::Ranges(_) | Bytes::Beside { .. }, .. }));
            gathered.push((gathered.len().reverse_bits(), piece));
            if is_last || gathered.len() == SCATTERED_PIECES {
                break;
            }
        }
        swathe_core::sort::by_key(&mut gathered, |(turn, _)| *turn);
        stream::iter(gathered).map(|(_, piece)| piece).chain(rest)
    };
    scattered.flatten_stream().boxed_local()
}
