//! A pass that hands the points on, or folds them, in their own coordinates.

use swathe_core::{Host, Result};
use swathe_formats::precision::Measure;
use swathe_job::{notes::Notes, observer::Observer};
use swathe_sources::heights::{check_directions, common_heights};

use crate::{
    drive::Fold,
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner, Purpose},
    run::Run,
    work::{Folded, Scan, Sink, Step, Tally},
};

impl Run {
    /// Whether the sources' coordinates can be compared as they are; if not, warns of it.
    pub fn check_comparable(&mut self) -> bool {
        check_comparable(&self.sources.iter().map(Pipeline::new).collect::<Vec<_>>(), &mut self.notes)
    }

    /// Passes the points to `sink` in their own coordinates. Returns the number of files read, and their tally.
    pub async fn points<H: Host>(
        &mut self,
        host: &H,
        sink: Sink,
        fold: &mut impl Fold,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(u64, Tally)> {
        let mut planner = Planner::new(self);
        planner.purpose = Purpose::Describe;
        planner.select_and_map(host, &Maps::NONE).await?;
        stream(host, planner, sink, fold, observer).await.map(|outcome| (outcome.files, outcome.tally))
    }
}

pub async fn stream<H: Host>(
    host: &H,
    mut planner: Planner<'_>,
    sink: Sink,
    fold: &mut impl Fold,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Outcome> {
    let first = &planner.pipelines[0];
    let epsg =
        planner.pipelines.iter().all(|pipeline| pipeline.has_same_crs(first)).then(|| first.crs()?.epsg());
    if matches!(sink, Sink::Deliver) {
        // A chunk names its own CRS, but nothing of its heights.
        planner.share_height_unit();
        match epsg {
            Some(_) => common_heights(planner.sources, false, planner.notes).map(drop)?,
            None => check_directions(planner.sources)?,
        }
        check_comparable(&planner.pipelines, planner.notes);
    }
    planner.thin(host, observer).await?;
    let chosen = planner.options.columns.as_deref();
    let work = |pipeline: &mut Pipeline| {
        let wanted = pipeline.streamed_columns(chosen);
        pipeline.steps.extend(chosen.is_some().then(|| Step::KeepColumns(wanted.clone())));
        pipeline.finish(&wanted, sink.clone())
    };
    let works = planner.pipelines.iter_mut().map(work).collect::<Result<_>>()?;
    let outcome = planner.read(host, (works, epsg), fold, observer).await?;
    outcome.check_used(outcome.missed_the_area).map(|()| outcome)
}

pub fn check_comparable(pipelines: &[Pipeline], notes: &mut Notes) -> bool {
    let first = &pipelines[0];
    let message =
        format!("the CRS or height unit differs from that of {}, and is not converted", first.name());
    let others = pipelines
        .iter()
        .filter(|pipeline| !pipeline.has_same_crs(first) || !pipeline.z_unit.same_as(&first.z_unit));
    others.inspect(|other| notes.warn(other.name(), &message)).count() == 0
}

impl Fold for Scan {
    async fn add(&mut self, folded: Folded, _: &Tally) -> Result<()> {
        if let Folded::Scan(scan) = folded {
            self.merge(scan);
        }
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

impl Fold for [Measure; 3] {
    async fn add(&mut self, folded: Folded, _: &Tally) -> Result<()> {
        let Folded::Measures(more) = folded else { return Ok(()) };
        self.absorb(more).await
    }

    fn scratch(&self) -> Self {
        [Measure::EMPTY; 3]
    }

    async fn absorb(&mut self, more: Self) -> Result<()> {
        *self = [0, 1, 2].map(|axis| self[axis].union(more[axis]));
        Ok(())
    }
}
