//! The one pass over the points: workers count each piece, and the driver sums the counts of each file.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Result, Values, floor, min_max};
use swathe_engine::{
    sink::{Arrived, Destination, Fold, Sink},
    tally::Tally,
};

use crate::{
    coverage::{CellKey, Cells, Coverage, scaled, side},
    voids::find_voids,
};

/// The most cells of the file that is being read.
const FILE_CELLS: usize = 400_000;
/// The cells that are kept of all files together, for overlaps and maps, unless that leaves a file too few.
const KEPT_CELLS: usize = 1 << 20;
const LEAST_KEPT_CELLS: usize = 64;
/// A bound on coordinates in metres, which keeps the numbers of cells far from overflowing.
const FARTHEST: f64 = 1e15;
const VOIDS_LISTED: usize = 10;

/// Counts each piece's points.
#[derive(Serialize, Deserialize)]
pub struct CountPoints {
    /// The metres in a unit of x and y.
    pub metres: f64,
}

/// What some points come to, apart from their cells.
#[derive(Clone, Serialize, Deserialize)]
pub struct Counts {
    pub points: u64,
    pub classes: BTreeMap<u8, u64>,
    pub returns: BTreeMap<u8, u64>,
    pub withheld: u64,
    /// Points whose return number is zero, or is above their number of returns.
    pub impossible_returns: u64,
    pub extent: Extent,
    pub heights: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub struct PieceCounts {
    counts: Counts,
    metres: f64,
    cells: Vec<(CellKey, u32)>,
}

/// What is kept of a file that was read to its end. Lengths are those of [`Coverage`].
pub struct Measured {
    pub counts: Counts,
    pub extent: Extent,
    pub area: f64,
    /// The side of the cells in which the area and the voids were found.
    pub cell: f64,
    pub void_count: usize,
    pub void_area: f64,
    /// The area and extent of each.
    pub largest_voids: Vec<(f64, Extent)>,
    pub coverage: Coverage,
}

/// The driver's half. A check may skip any file, so each is counted in a scratch census and then absorbed.
#[derive(Default)]
pub struct Census {
    counts: Counts,
    metres: f64,
    cells: Cells,
    kept_cells: usize,
    /// In input order.
    pub files: Vec<Measured>,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            points: 0,
            classes: BTreeMap::new(),
            returns: BTreeMap::new(),
            withheld: 0,
            impossible_returns: 0,
            extent: Extent::EMPTY,
            heights: min_max(&[]),
        }
    }
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        self.points += other.points;
        self.withheld += other.withheld;
        self.impossible_returns += other.impossible_returns;
        for (ours, theirs) in [(&mut self.classes, &other.classes), (&mut self.returns, &other.returns)] {
            theirs.iter().for_each(|(&value, count)| *ours.entry(value).or_default() += count);
        }
        self.extent = self.extent.union(&other.extent);
        self.heights = [self.heights[0].min(other.heights[0]), self.heights[1].max(other.heights[1])];
    }
}

impl Sink for CountPoints {
    const KIND: &'static str = "check";
    type Partial = PieceCounts;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, Arrived { mut chunk, .. }: Arrived) -> Result<(PieceCounts, Option<Chunk>)> {
        let [classes, returns, totals, withheld] =
            ["classification", "return_number", "number_of_returns", "withheld"]
                .map(|name| small_numbers(&chunk, name));
        let impossible = returns.iter().zip(&totals).filter(|&(&number, &of)| number == 0 || number > of);
        let [x, y, z] = chunk.floats(["x", "y", "z"])?;
        let counts = Counts {
            points: x.len() as u64,
            classes: histogram(&classes),
            returns: histogram(&returns),
            withheld: withheld.iter().filter(|&&flag| flag != 0).count() as u64,
            impossible_returns: impossible.count() as u64,
            extent: Extent::of(x, y),
            heights: min_max(z),
        };
        let mut cells = FxHashMap::<CellKey, u32>::default();
        for (&x, &y) in x.iter().zip(&*y) {
            let key = [y, x].map(|value| floor((value * self.metres).clamp(-FARTHEST, FARTHEST)));
            *cells.entry(key).or_default() += 1;
        }
        Ok((PieceCounts { counts, metres: self.metres, cells: cells.into_iter().collect() }, None))
    }
}

/// Empty if there is no such column. A table may hold return numbers in any type.
fn small_numbers(chunk: &Chunk, name: &str) -> Vec<u8> {
    match chunk.get(name) {
        Some(Values::U8(bytes)) => bytes.clone(),
        Some(values) => values.to_f64().into_iter().map(|value| value as u8).collect(),
        None => Vec::new(),
    }
}

fn histogram(values: &[u8]) -> BTreeMap<u8, u64> {
    let mut counts = [0; 256];
    values.iter().for_each(|&value| counts[usize::from(value)] += 1);
    (0..=u8::MAX).zip(counts).filter(|&(_, count)| count > 0).collect()
}

impl Census {
    pub fn new(files: usize) -> Self {
        Self { kept_cells: (KEPT_CELLS / files.max(1)).max(LEAST_KEPT_CELLS), ..Self::default() }
    }
}

impl Fold for Census {
    type Sink = CountPoints;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, piece: Option<PieceCounts>, _: &Tally) -> Result<()> {
        if let Some(PieceCounts { counts, metres, cells }) = piece {
            self.counts.add(&counts);
            self.metres = metres;
            self.cells.add(&cells, FILE_CELLS);
        }
        Ok(())
    }

    fn scratch(&self) -> Self {
        Self::default()
    }

    async fn absorb(&mut self, Self { counts, metres, mut cells, .. }: Self) -> Result<()> {
        let extent = if counts.points == 0 { Extent::EMPTY } else { scaled(&counts.extent, metres) };
        cells.coarsen_for(counts.points);
        let fine = cells.coverage();
        let (voids, cell) = (find_voids(&fine.keys().collect::<Vec<_>>(), fine.level), side(fine.level));
        let areas = voids.iter().map(|void| (void.cells * cell * cell, void.extent));
        cells.coarsen_to(self.kept_cells);
        self.files.push(Measured {
            counts,
            extent,
            area: fine.area_within(&extent),
            cell,
            void_count: voids.len(),
            void_area: areas.clone().fold(0.0, |all, (area, _)| all + area),
            largest_voids: areas.take(VOIDS_LISTED).collect(),
            coverage: cells.coverage(),
        });
        Ok(())
    }
}
