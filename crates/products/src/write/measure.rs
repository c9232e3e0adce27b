//! The range and decimals of the coordinates, which a LAS header needs before any point is written.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Host, Result};
use swathe_engine::{
    pipeline::Pipeline,
    planner::Planner,
    sink::{Arrived, Destination, Fold, Sink},
    tally::Tally,
};
use swathe_formats::precision::{Measure, Precision};
use swathe_job::observer::Observer;

/// Measures x, y and z in each piece.
#[derive(Serialize, Deserialize)]
pub struct MeasureAxes {
    /// Marks the axes whose decimals must be counted.
    is_unknown: [bool; 3],
}

struct Measures([Measure; 3]);

/// The range and decimals of x, y and z. LAS headers give them, and other sources need a pass over
/// their points.
pub async fn measure<'a, H: Host>(
    host: &H,
    planner: &Planner<'a>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<[Measure; 3]> {
    let mut measures = Measures([Measure::EMPTY; 3]);
    let claimed =
        |pipeline: &Pipeline| pipeline.claimed_ranges().filter(|_| pipeline.source.reader.las().is_some());
    let occupied = planner
        .pipelines
        .iter()
        .filter(|pipeline| pipeline.source.reader.las().is_none_or(|las| las.header.count > 0));
    if let Some(claims) = occupied.map(claimed).collect::<Option<Vec<_>>>() {
        for ranges in claims {
            measures.absorb(Measures(ranges.map(|range| Measure { range, decimals: 0 }))).await?;
        }
        return Ok(measures.0);
    }
    let work = |pipeline: &Pipeline<'a>| {
        pipeline.finish(
            &planner.survey_columns(pipeline),
            MeasureAxes { is_unknown: pipeline.precision.map(|axis| axis == Precision::Unknown) },
        )
    };
    planner
        .survey(host, planner.pipelines.iter().map(work).collect::<Result<_>>()?, &mut measures, observer)
        .await?;
    Ok(measures.0)
}

impl Sink for MeasureAxes {
    const KIND: &'static str = "measure";
    type Partial = [Measure; 3];

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, mut piece: Arrived) -> Result<([Measure; 3], Option<Chunk>)> {
        let axes = piece.chunk.floats(["x", "y", "z"])?;
        Ok(([0, 1, 2].map(|axis| Measure::of(axes[axis], self.is_unknown[axis])), None))
    }
}

impl Fold for Measures {
    type Sink = MeasureAxes;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, partial: Option<[Measure; 3]>, _: &Tally) -> Result<()> {
        let Some(more) = partial else { return Ok(()) };
        self.absorb(Self(more)).await
    }

    fn scratch(&self) -> Self {
        Self([Measure::EMPTY; 3])
    }

    async fn absorb(&mut self, more: Self) -> Result<()> {
        self.0 = [0, 1, 2].map(|axis| self.0[axis].union(more.0[axis]));
        Ok(())
    }
}
