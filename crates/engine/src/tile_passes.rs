//! The early pass of operations on tiles, and the statistics that the tasks of a plan need of it.

use std::{ops::Range, rc::Rc};

use futures::future::LocalBoxFuture;
use swathe_core::{Host, Result};
use swathe_formats::original::RECORD;
use swathe_job::observer::Observer;
use swathe_tiling::{GroundSought, JoinedValues, KeptRecords, PieceId, Scheme, Statistics, Tiles};

use crate::{
    pipeline::Pipeline,
    planner::Planner,
    portable::encode,
    tiles::{SortPoints, Sorting, TilePass},
    work::{EarlyPass, PieceResults, PlannedStep},
};

/// The values of one source's points.
struct SourceValues<'a, H: Host> {
    values: Rc<JoinedValues<'a, H>>,
    kept: Option<Rc<KeptRecords<'a, H>>>,
    source: usize,
}

impl<H: Host> PieceResults for SourceValues<'_, H> {
    fn of_piece(&self, key: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move { encode(&self.values.of_piece(PieceId { source: self.source, key }).await?) })
    }

    fn records(&self, key: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move {
            let Some(kept) = &self.kept else { return Ok(Vec::new()) };
            kept.of_piece(PieceId { source: self.source, key }).await
        })
    }
}

impl<'a> Planner<'a> {
    /// Computes the values of the points of the sources in `scope`.
    pub(crate) async fn compute_tiles<H: Host>(
        &mut self,
        host: &'a H,
        scope: Range<usize>,
        pass: &TilePass,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Vec<Rc<dyn PieceResults + 'a>>> {
        let sink = self.sink_for(pass)?;
        let (sought, sorting) = match self.given_ground(&scope) {
            Some(given) => (given, None),
            None => {
                let sorting = self.sort_for(host, scope.clone(), &sink, observer).await?;
                (self.choose_ground(host, &pass.scheme, scope.clone(), &sorting).await?, Some(sorting))
            }
        };
        let marking = sink.marking(&sought);
        let sorting = match sorting.filter(|_| marking.is_none()) {
            Some(sorting) => sorting,
            None => self.sort_for(host, scope.clone(), marking.as_ref().unwrap_or(&sink), observer).await?,
        };
        let progress = &mut |progress| observer.progress(progress);
        let tiles = Tiles::new(self.settle(&pass.scheme, &sink, sought), sorting.points, progress).await?;
        let (values, findings) = tiles.join(progress).await?;
        self.notes.remarks.extend(findings.remarks);
        self.keep_statistics(findings.statistics, &scope);
        self.held_by_results += values.memory() + sorting.kept.as_ref().map_or(0, |kept| kept.memory);
        self.kept_records += sorting.kept.as_ref().map_or(0, |kept| kept.length);
        let values = Rc::new(values);
        Ok((0..scope.len())
            .map(|source| {
                Rc::new(SourceValues { values: values.clone(), kept: sorting.kept.clone(), source }) as _
            })
            .collect())
    }

    /// The next scheme as it is to run, with the statistics of the whole run if those were given.
    pub fn settle(&self, scheme: &Scheme, sink: &SortPoints, sought: GroundSought) -> Scheme {
        let statistics = self.given_statistics.get(self.tile_statistics.len()).cloned();
        Scheme { statistics, counted: sink.counted, ..scheme.settled(sought) }
    }

    /// Records the statistics of a pass over the sources in `scope`.
    fn keep_statistics(&mut self, statistics: Statistics, scope: &Range<usize>) {
        let sought = statistics.sought.renumbered(|place| Some(scope.start + place));
        self.tile_statistics.push(Statistics { sought, ..statistics });
    }

    /// Runs only as many early passes as are needed to learn
    /// [`tile_statistics`](Self::tile_statistics).
    pub async fn measure_tile_passes<H: Host>(
        &mut self,
        host: &'a H,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        let needs_statistics = |step: &PlannedStep| match step.pending_pass() {
            Some(EarlyPass::Tiles(pass)) => pass.uses_whole_run || pass.scheme.is_conditional(),
            _ => false,
        };
        for scope in self.early_passes.clone() {
            let waiting = self
                .pipelines
                .iter()
                .flat_map(|pipeline| &pipeline.steps)
                .filter(|step| needs_statistics(step));
            let (waiting, next) = (waiting.count(), self.pipelines[scope.start].next_early_pass());
            match next.map(|(_, pass)| pass.clone()) {
                _ if waiting == 0 => break,
                Some(EarlyPass::Tiles(pass))
                    if pass.scheme.is_conditional() && !pass.uses_whole_run && waiting == scope.len() =>
                {
                    let mut sink = self.sink_for(&pass)?;
                    sink.sorter.is_census_only = true;
                    let sorting = self.sort_for(host, scope.clone(), &sink, observer).await?;
                    let sought = self.choose_ground(host, &pass.scheme, scope.clone(), &sorting).await?;
                    let survey = sorting.points.survey();
                    self.keep_statistics(Statistics { survey, sought, totals: Vec::new() }, &scope);
                    break;
                }
                _ => self.run_early_pass(host, scope, observer).await?,
            }
        }
        Ok(())
    }

    fn sink_for(&self, pass: &TilePass) -> Result<SortPoints> {
        let within = self.reading_bounds().and_then(|bounds| bounds.envelope(pass.crs.as_ref()).ok());
        let mut sink = SortPoints::new(&pass.scheme, within)?;
        sink.counted =
            self.region.or(self.bounds.as_ref()).and_then(|area| area.envelope(pass.crs.as_ref()).ok());
        if let Some(neighbours) = &self.neighbours {
            let own = neighbours.own.envelope(pass.crs.as_ref())?;
            sink.counted = Some(sink.counted.map_or(own, |region| region.intersection(&own)));
        }
        Ok(sink)
    }

    async fn sort_for<H: Host>(
        &self,
        host: &'a H,
        scope: Range<usize>,
        sink: &SortPoints,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Sorting<'a, H>> {
        let mut sorting = sink.fold(host, self.budget(host)?);
        let read_again = self.pipelines[scope.clone()].iter().take(self.own_sources());
        let lengths: Vec<u64> = read_again.map(reusable_record_bytes).collect();
        let kept = KeptRecords::new(host, self.budget(host)?, &lengths, self.kept_records)
            .filter(|_| !sink.sorter.is_census_only);
        let kept_sources = kept.as_ref().map_or(0, |(_, sources)| *sources);
        sorting.kept = kept.map(|(kept, _)| Rc::new(kept));
        let work = |(source, pipeline): (usize, &Pipeline<'a>)| {
            let mut columns = stored_columns(sink, pipeline);
            columns.extend((source < kept_sources && lengths[source] > 0).then(|| RECORD.to_owned()));
            self.work_ahead_of_pass(pipeline, &columns, sink.for_source(source))
        };
        let works = self.pipelines[scope.clone()].iter().enumerate().map(work).collect::<Result<_>>()?;
        self.survey_of(&self.sources[scope], host, works, &mut sorting, observer).await?;
        Ok(sorting)
    }
}

/// The length of a source's records, if its first pass over tiles is next and a later read could reuse them. Else 0.
fn reusable_record_bytes(pipeline: &Pipeline) -> u64 {
    let has_run = |step: &PlannedStep| step.tile_pass().is_some() && step.pending_pass().is_none();
    let is_direct = !pipeline.has_custom_hook() && !pipeline.steps.iter().any(has_run);
    pipeline.source.reader.reusable_record_bytes().filter(|_| is_direct).unwrap_or(0)
}

/// The columns that `sink` stores, of those that the points have.
pub fn stored_columns(sink: &SortPoints, pipeline: &Pipeline) -> Vec<String> {
    sink.sorter.columns.iter().map(|column| column.name.clone()).filter(|name| pipeline.has(name)).collect()
}
