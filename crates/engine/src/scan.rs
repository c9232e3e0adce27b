//! Statistics of every column, as a mergeable fold.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, min_max};

use crate::{
    sink::{Arrived, Destination, Fold, Sink},
    tally::Tally,
};

/// The range and mean of a column's finite values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ColumnStats {
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// The mean.
    pub mean: f64,
}

/// Statistics of at least one value.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Measured {
    pub count: u64,
    pub stats: ColumnStats,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    pub columns: BTreeMap<String, Measured>,
    pub classes: BTreeMap<u8, u64>,
}

impl Scan {
    pub fn of(chunk: &Chunk) -> Self {
        let mut scan = Self::default();
        for (name, values) in &chunk.columns {
            let mut values = values.to_f64();
            if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
                values.retain(|value| value.is_finite());
            }
            scan.columns.extend(Measured::of(&values).map(|measured| (name.clone(), measured)));
        }
        let mut counts = [0; 256];
        chunk
            .bytes("classification")
            .unwrap_or_default()
            .iter()
            .for_each(|&class| counts[usize::from(class)] += 1);
        scan.classes = (0..=255).zip(counts).filter(|&(_, count)| count > 0).collect();
        scan
    }

    pub fn merge(&mut self, other: Self) {
        for (name, theirs) in other.columns {
            self.columns.entry(name).and_modify(|ours| *ours = ours.merged(theirs)).or_insert(theirs);
        }
        other.classes.into_iter().for_each(|(class, count)| *self.classes.entry(class).or_default() += count);
    }
}

impl Measured {
    /// The statistics of `values`, which must be finite. `None` if there are none.
    pub fn of(values: &[f64]) -> Option<Self> {
        let ([min, max], count) = (min_max(values), values.len() as u64);
        (count > 0).then(|| Self { count, stats: ColumnStats { min, max, mean: mean(values, min) } })
    }

    pub fn merged(self, other: Self) -> Self {
        let (ours, theirs, count) = (self.stats, other.stats, self.count + other.count);
        let share = other.count as f64 / count as f64;
        let mean = 2.0 * (ours.mean / 2.0 + (theirs.mean / 2.0 - ours.mean / 2.0) * share);
        Self {
            count,
            stats: ColumnStats { min: ours.min.min(theirs.min), max: ours.max.max(theirs.max), mean },
        }
    }
}

/// The mean of `values`. Summing offsets from a nearby `base` keeps the digits that large
/// coordinates would swamp, scaling each term avoids overflow, and eight lanes let the loop
/// vectorise.
fn mean(values: &[f64], base: f64) -> f64 {
    let share = 1.0 / values.len() as f64;
    let part = |value: f64| (value / 2.0 - base / 2.0) * share;
    let (groups, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    groups.iter().for_each(|group| (0..8).for_each(|lane| lanes[lane] += part(group[lane])));
    2.0 * (base / 2.0 + lanes.into_iter().chain(rest.iter().copied().map(part)).sum::<f64>())
}

/// Measures every column of each piece.
#[derive(Clone, Serialize, Deserialize)]
pub struct ScanColumns;

impl Sink for ScanColumns {
    const KIND: &'static str = "scan";
    type Partial = Scan;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, piece: Arrived) -> Result<(Scan, Option<Chunk>)> {
        Ok((Scan::of(&piece.chunk), None))
    }
}

impl Fold for Scan {
    type Sink = ScanColumns;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, partial: Option<Self>, _: &Tally) -> Result<()> {
        partial.into_iter().for_each(|partial| self.merge(partial));
        Ok(())
    }

    fn scratch(&self) -> Self {
        Self::default()
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.merge(scratch);
        Ok(())
    }
}
