//! A pass that hands the points on, or folds them, in their own coordinates.

use swathe_core::{Host, Result};
use swathe_job::{notes::Notes, observer::Observer};
use swathe_sources::heights::check_directions;

use crate::{
    datums::common_heights,
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner, Purpose},
    reading::ChunkCrs,
    run::Run,
    sink::{Destination, Fold, Sink},
    steps::KeepColumns,
    tally::Tally,
    work::PlannedStep,
};

impl Run {
    /// Whether the sources' coordinates can be compared as they are; if not, warns of it.
    pub fn check_comparable(&mut self) -> bool {
        check_comparable(&self.sources.iter().map(Pipeline::new).collect::<Vec<_>>(), &mut self.notes)
    }

    /// Passes the points through `maps` to `sink`. Returns the number of files read, and their tally.
    pub async fn points<H: Host, F: Fold<Sink: Clone>>(
        &mut self,
        host: &H,
        maps: &Maps,
        sink: F::Sink,
        fold: &mut F,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(u64, Tally)> {
        let mut planner = Planner::new(self);
        planner.purpose = Purpose::Describe;
        planner.select_and_map(host, maps).await?;
        stream(host, planner, sink, fold, observer).await.map(|outcome| (outcome.files, outcome.tally))
    }
}

/// Takes the points through the planner's steps into `sink`.
pub async fn stream<'a, H: Host, F: Fold<Sink: Clone>>(
    host: &'a H,
    mut planner: Planner<'a>,
    sink: F::Sink,
    fold: &mut F,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Outcome> {
    let first = &planner.pipelines[0];
    let epsg =
        planner.pipelines.iter().all(|pipeline| pipeline.has_same_crs(first)).then(|| first.crs()?.epsg());
    if sink.destination() == Destination::Caller {
        // A chunk tells the caller its CRS but nothing of its heights, so all sources' heights must
        // be made alike.
        planner.share_height_unit();
        match epsg {
            Some(_) => {
                planner.share_datum();
                common_heights(planner.sources, &planner.pipelines, false, planner.notes)?;
            }
            None => check_directions(planner.sources)?,
        }
        check_comparable(&planner.pipelines, planner.notes);
    }
    planner.run_early_passes(host, observer).await?;
    let chosen = planner.options.columns.as_deref();
    let work = |pipeline: &mut Pipeline<'a>| {
        let wanted = pipeline.streamed_columns(chosen);
        pipeline.steps.extend(chosen.is_some().then(|| PlannedStep::plain(KeepColumns(wanted.clone()))));
        pipeline.finish(&wanted, sink.clone())
    };
    let works = planner.pipelines.iter_mut().map(work).collect::<Result<_>>()?;
    let outcome =
        planner.read(host, works, epsg.map_or(ChunkCrs::OfSource, ChunkCrs::Shared), fold, observer).await?;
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
