//! The sink and the fold that sort a run's points into squares.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Host, Result};
use swathe_points::{
    UNCLASSIFIED_COLUMN,
    tile::{Column, SortedPiece, Sorter},
};
use swathe_spill::budget::Budget;
use swathe_tiling::{GroundSought, KeptRecords, PieceId, Scheme, SortedPoints};

use super::labels::Labels;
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
    /// If the later sources only lend a halo, how many do not.
    pub own_sources: Option<usize>,
    counts_labels: bool,
    /// The sources whose points are marked as unclassified.
    marked: Vec<usize>,
    scheme: String,
}

#[derive(Serialize, Deserialize)]
pub struct SortedPart {
    id: PieceId,
    piece: SortedPiece,
    uncounted: u64,
    borrowed: u64,
    pub labels: Labels,
    /// The piece's LAS records, if they were decompressed and asked for.
    #[serde(with = "serde_bytes")]
    records: Vec<u8>,
}

pub struct Sorting<'a, H: Host> {
    pub points: SortedPoints<'a, H>,
    /// How many of the output's own points were outside [`SortPoints::counted`].
    pub uncounted: u64,
    /// How many points of other outputs were inside it.
    pub borrowed: u64,
    /// Of each source, if the scheme depends on whether it has ground.
    pub labels: BTreeMap<usize, Labels>,
    pub kept: Option<Rc<KeptRecords<'a, H>>>,
}

impl SortPoints {
    /// A sink for `scheme` that stores no point outside `within`.
    pub fn new(scheme: &Scheme, within: Option<Extent>) -> Result<Self> {
        Ok(Self {
            scheme: super::digest(scheme)?,
            counts_labels: scheme.is_conditional(),
            ..Self::with_sorter(scheme.sorter(within))
        })
    }

    pub fn with_sorter(sorter: Sorter) -> Self {
        Self {
            sorter,
            source: 0,
            counted: None,
            own_sources: None,
            counts_labels: false,
            marked: Vec::new(),
            scheme: String::new(),
        }
    }

    pub fn for_source(&self, source: usize) -> Self {
        let marked = self.marked.binary_search(&source).map_or(Vec::new(), |_| vec![source]);
        Self { source, marked, ..self.clone() }
    }

    /// The sink that also marks the points of unclassified sources, if those are among others.
    pub fn marking(&self, sought: &GroundSought) -> Option<Self> {
        let (GroundSought::In(marked), false) = (sought, self.sorter.is_census_only) else { return None };
        let mut sink = Self { marked: marked.clone(), ..self.clone() };
        sink.sorter.columns.push(Column::bytes(UNCLASSIFIED_COLUMN));
        Some(sink)
    }

    pub fn fold<'a, H: Host>(&self, host: &'a H, budget: Budget) -> Sorting<'a, H> {
        Sorting {
            points: SortedPoints::new(host, self.sorter.clone(), budget),
            uncounted: 0,
            borrowed: 0,
            labels: BTreeMap::new(),
            kept: None,
        }
    }
}

impl Sink for SortPoints {
    const KIND: &'static str = "sort-into-tiles";
    type Partial = SortedPart;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(
        &self,
        Arrived { mut chunk, key, original, .. }: Arrived,
    ) -> Result<(SortedPart, Option<Chunk>)> {
        let [x, y] = chunk.floats(["x", "y"])?;
        let outside = |counted: Extent| x.iter().zip(&*y).filter(|&(&x, &y)| !counted.contains(x, y)).count();
        let (id, outside) = (PieceId { source: self.source, key }, self.counted.map_or(0, outside) as u64);
        let is_own = self.own_sources.is_none_or(|own| self.source < own);
        let (uncounted, borrowed) = if is_own { (outside, 0) } else { (0, x.len() as u64 - outside) };
        let labels = match self.counts_labels {
            true => Labels::of(&mut chunk, self.sorter.within, self.counted.or(self.sorter.within))?,
            false => Labels::default(),
        };
        if self.marked.contains(&self.source) {
            chunk.columns.push((UNCLASSIFIED_COLUMN.to_owned(), vec![1_u8; chunk.length].into()));
        }
        let records = if original.chunks.is_empty() { Vec::new() } else { original.records };
        Ok((
            SortedPart { id, piece: self.sorter.sort_piece(chunk)?, uncounted, borrowed, labels, records },
            None,
        ))
    }
}

impl<H: Host> Fold for Sorting<'_, H> {
    type Sink = SortPoints;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, part: Option<SortedPart>, _: &Tally) -> Result<()> {
        let Some(SortedPart { id, piece, uncounted, borrowed, labels, records }) = part else {
            return Ok(());
        };
        if let Some(kept) = self.kept.as_ref().filter(|_| !records.is_empty()) {
            kept.add(id, records).await;
        }
        self.labels.entry(id.source).or_default().add(&labels);
        self.uncounted += uncounted;
        self.borrowed += borrowed;
        self.points.add(id, piece).await
    }

    fn scratch(&self) -> Self {
        Self {
            points: self.points.for_next_source(),
            uncounted: 0,
            borrowed: 0,
            labels: BTreeMap::new(),
            kept: self.kept.clone(),
        }
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.uncounted += scratch.uncounted;
        self.borrowed += scratch.borrowed;
        self.labels.extend(scratch.labels);
        self.points.absorb(scratch.points);
        Ok(())
    }
}
