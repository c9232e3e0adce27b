//! Outputs for each source that have no seams, because each borrows a halo from the sources of the others.

use swathe_core::{ErrorCode, Extent, ExtentTree, Host, Result, out_of_line};
use swathe_engine::run::{Neighbours, Run};
use swathe_hooks::registry::leave_classes_to;
use swathe_job::{job::Job, observer::Observer, summary::Summary};
use swathe_sources::{region::Area, source::Source};

use super::pass::{chain_of, run_opened};

/// Sources that share more than this much of the smaller's bounds may be surveys of different dates, which must not mix.
const MOST_OVERLAP: f64 = 0.25;

/// The open sources of each output, which together are the tiles of one survey.
pub struct SurveyTiles {
    runs: Vec<Result<Run>>,
    /// The extent of each output's sources.
    extents: Vec<Extent>,
    ignores_failures: bool,
}

impl SurveyTiles {
    /// Opens the sources of every job. `None` if they are not known to be tiles of one survey.
    pub async fn open<H: Host>(
        host: &H,
        jobs: &[Job],
        ignores_failures: bool,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Option<Self>> {
        let mut runs = Vec::new();
        for mut job in jobs.iter().cloned() {
            chain_of(&mut job)?;
            match out_of_line(Run::open_for(host, &job, &[], observer)).await {
                Err(error) if !ignores_failures && error.code != ErrorCode::NoData => return Err(error),
                opened => runs.push(opened),
            }
        }
        Ok(extents_of_tiles(&runs).map(|extents| Self { runs, extents, ignores_failures }))
    }

    /// Runs `job`, which is the one at `place` among those that were opened.
    pub async fn run<H: Host>(
        &mut self,
        host: &H,
        place: usize,
        mut job: Job,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        let (chain, (before, rest)) = (chain_of(&mut job)?, self.runs.split_at_mut(place));
        let (own, after) = rest.split_at_mut(1);
        let run = own[0].as_mut().map_err(|error| error.clone())?;
        let area = |extent| Area { extent, crs: run.sources[0].crs().cloned() };
        let survey = area(self.extents.iter().fold(Extent::EMPTY, |all, own| all.union(own)));
        let (own, own_sources) = (area(self.extents[place]), run.sources.len());
        run.neighbours = (!own.extent.is_empty()).then_some(Neighbours { own_sources, own, survey });
        run.notes.ignore_failures = self.ignores_failures;
        let mut lenders = Vec::new();
        let has_points = run.neighbours.is_some();
        for lender in before.iter_mut().chain(after).flatten().filter(|_| has_points) {
            let first = run.sources.len();
            run.sources.append(&mut lender.sources);
            lenders.push((lender, first));
        }

        leave_classes_to(&job.hooks, &mut run.sources);
        let result = out_of_line(run_opened(host, chain, run, observer)).await;

        let lent: Vec<_> = run.sources[own_sources..].iter().map(|source| source.name().to_owned()).collect();
        for (lender, first) in lenders.into_iter().rev() {
            lender.sources = run.sources.split_off(first);
            lender.sources.iter_mut().for_each(|source| drop(source.part.take()));
        }
        // A neighbour that fails is reported with its own output.
        let is_lent = |file: &str| lent.iter().any(|name| name == file);
        match result {
            Ok(mut summary) => {
                summary.skipped.retain(|skipped| !is_lent(&skipped.file));
                Ok(summary)
            }
            Err(error) => {
                let skipped = run.notes.skipped.iter().find(|skipped| !is_lent(&skipped.file));
                Err(skipped.filter(|_| error.file.is_none()).map_or(error, |skipped| skipped.error()))
            }
        }
    }
}

/// The extent of each run, if the sources are alike, state their bounds, and overlap little from one run to another.
fn extents_of_tiles(runs: &[Result<Run>]) -> Option<Vec<Extent>> {
    let (mut all, mut extents) = (Vec::<(usize, &Source, Extent)>::new(), vec![Extent::EMPTY; runs.len()]);
    for (place, run) in runs.iter().enumerate() {
        let sources = run.iter().flat_map(|run| &run.sources);
        for source in sources.filter(|source| source.metadata().count.get() > 0) {
            let extent = source.claimed_extent()?;
            extents[place] = extents[place].union(&extent);
            all.push((place, source, extent));
        }
    }
    let first = all.first()?.1;
    let is_alike = |source: &Source| {
        source.has_same_crs(first)
            && source.vertical_datum() == first.vertical_datum()
            && source.settings.shares_maps(&first.settings)
    };
    let tree = ExtentTree::new(all.iter().map(|own| own.2));
    let area =
        |extent: &Extent| (extent.east - extent.west).max(0.0) * (extent.north - extent.south).max(0.0);
    let is_apart = |(place, _, own): &(usize, &Source, Extent)| {
        let mut others = tree.meeting(own).into_iter().map(|at| &all[at]).filter(|other| other.0 != *place);
        others.all(|(.., other)| area(&own.intersection(other)) <= MOST_OVERLAP * area(own).min(area(other)))
    };
    let are_alike = runs.iter().flatten().flat_map(|run| &run.sources).all(is_alike);
    (are_alike && all.iter().all(is_apart)).then_some(extents)
}
