//! The sink and the fold that sort a run's points into squares.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Host, Result};
use swathe_points::tile::{SortedPiece, Sorter};
use swathe_spill::budget::Budget;
use swathe_tiling::{PieceId, Scheme, SortedPoints};

use crate::{
    sink::{Arrived, Destination, Fold, Sink},
    tally::Tally,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct SortPoints {
    pub sorter: Sorter,
    /// The source's index, by which the computed values are joined back to its points.
    pub source: usize,
    /// Points outside this extent serve only as a halo, and are not counted as used.
    pub counted: Option<Extent>,
    scheme: String,
}

#[derive(Serialize, Deserialize)]
pub struct SortedPart {
    id: PieceId,
    piece: SortedPiece,
    uncounted: u64,
}

pub struct Sorting<'a, H: Host> {
    pub points: SortedPoints<'a, H>,
    /// How many points were outside [`SortPoints::counted`].
    pub uncounted: u64,
}

impl SortPoints {
    /// A sink for `scheme` that stores no point outside `within`.
    pub fn new(scheme: &Scheme, within: Option<Extent>) -> Result<Self> {
        Ok(Self { scheme: super::digest(scheme)?, ..Self::with_sorter(scheme.sorter(within)) })
    }

    pub fn with_sorter(sorter: Sorter) -> Self {
        Self { sorter, source: 0, counted: None, scheme: String::new() }
    }

    pub fn for_source(&self, source: usize) -> Self {
        Self { source, ..self.clone() }
    }

    pub fn fold<'a, H: Host>(&self, host: &'a H, budget: Budget) -> Sorting<'a, H> {
        Sorting { points: SortedPoints::new(host, self.sorter.clone(), budget), uncounted: 0 }
    }
}

impl Sink for SortPoints {
    const KIND: &'static str = "sort-into-tiles";
    type Partial = SortedPart;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, Arrived { mut chunk, key, .. }: Arrived) -> Result<(SortedPart, Option<Chunk>)> {
        let [x, y] = chunk.floats(["x", "y"])?;
        let outside = |counted: Extent| x.iter().zip(&*y).filter(|&(&x, &y)| !counted.contains(x, y)).count();
        let (id, uncounted) = (PieceId { source: self.source, key }, self.counted.map_or(0, outside) as u64);
        Ok((SortedPart { id, piece: self.sorter.sort_piece(chunk)?, uncounted }, None))
    }
}

impl<H: Host> Fold for Sorting<'_, H> {
    type Sink = SortPoints;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, part: Option<SortedPart>, _: &Tally) -> Result<()> {
        let Some(SortedPart { id, piece, uncounted }) = part else { return Ok(()) };
        self.uncounted += uncounted;
        self.points.add(id, piece).await
    }

    fn scratch(&self) -> Self {
        Self { points: self.points.for_next_source(), uncounted: 0 }
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.uncounted += scratch.uncounted;
        self.points.absorb(scratch.points);
        Ok(())
    }
}
