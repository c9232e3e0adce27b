//! Early passes: extra reads of the points that steps such as thinning need before the final pass.

use std::{ops::Range, rc::Rc};

use swathe_core::{Host, Result, deferred, fail, out_of_line};
use swathe_job::observer::Observer;

use crate::{
    pipeline::Pipeline,
    planner::Planner,
    sink::Sink,
    thinning::{BestPoints, Nominate, Thinning},
    work::{EarlyPass, PieceResults, PlannedStep, Work},
};

impl<'a> Planner<'a> {
    /// Makes each step's early pass, in the order of the steps.
    pub async fn run_early_passes<H: Host>(
        &mut self,
        host: &'a H,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        if !self.early_passes.is_empty() && self.options.preview.is_some() {
            fail!(
                InvalidArgument,
                "a hook that thins or classifies has to see every point, so it cannot follow `preview`"
            );
        }
        for scope in self.early_passes.clone() {
            self.run_early_pass(host, scope, observer).await?;
        }
        Ok(())
    }

    /// Makes the next early pass of the sources in `scope`.
    pub(crate) async fn run_early_pass<H: Host>(
        &mut self,
        host: &'a H,
        scope: Range<usize>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        let Some((_, pass)) = self.pipelines[scope.start].next_early_pass() else { return Ok(()) };
        let found = match pass.clone() {
            EarlyPass::Thin(thinning) => {
                deferred(|| self.thin(host, scope.clone(), thinning, observer)).await?
            }
            EarlyPass::Tiles(pass) => {
                deferred(|| self.compute_tiles(host, scope.clone(), &pass, observer)).await?
            }
            EarlyPass::Survey(_) => deferred(|| self.survey_each(host, scope.clone(), observer)).await?,
        };
        for (pipeline, found) in self.pipelines[scope].iter_mut().zip(found) {
            if let Some(PlannedStep::Prepared { results, .. }) =
                pipeline.steps.iter_mut().find(|step| step.pending_pass().is_some())
            {
                *results = Some(found);
            }
        }
        Ok(())
    }

    /// Plans the work of an early pass: the `wanted` columns go through the steps ahead of the one
    /// that waits for it, and then to `sink`.
    pub fn work_ahead_of_pass<S: Sink>(
        &self,
        pipeline: &Pipeline<'a>,
        wanted: &[String],
        sink: S,
    ) -> Result<Work<'a, S>> {
        let Some((steps, _)) = pipeline.next_early_pass() else {
            fail!(Internal, "no step waits for a pass")
        };
        pipeline.fuse(steps, &[wanted, &self.survey_columns(pipeline)].concat(), sink)
    }

    /// Chooses the points that thinning keeps, among the sources in `scope`.
    async fn thin<H: Host>(
        &self,
        host: &H,
        scope: Range<usize>,
        thinning: Thinning,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Vec<Rc<dyn PieceResults + 'a>>> {
        let mut best = BestPoints::new(host, self.held_by_fold(host)?);
        if let Some(stated) = out_of_line(self.stated_counts(host, scope.clone(), thinning)).await? {
            stated.into_iter().for_each(|(source, key, points)| best.add_count(source, key, points));
        } else {
            let pipelines = self.pipelines[scope.clone()].iter().enumerate();
            let works = pipelines.map(|(source, pipeline)| {
                self.work_ahead_of_pass(pipeline, &[], Nominate { thinning, source })
            });
            let works = works.collect::<Result<_>>()?;
            self.survey_of(&self.sources[scope.clone()], host, works, &mut best, observer).await?;
        }
        let picks = out_of_line(best.finish(thinning, scope.len())).await?;
        Ok(picks.into_iter().map(|picks| Rc::new(picks) as _).collect())
    }

    /// Each piece's source, key and number of points, if `thinning` needs no more and the files state them all.
    async fn stated_counts(
        &self,
        host: &impl Host,
        scope: Range<usize>,
        thinning: Thinning,
    ) -> Result<Option<Vec<(usize, u64, usize)>>> {
        let pipelines = &self.pipelines[scope];
        let is_first = |pipeline: &Pipeline| matches!(pipeline.next_early_pass(), Some((0, _)));
        let takes_all =
            pipelines.iter().all(is_first) && self.bounds.is_none() && !self.notes.ignore_failures;
        if !(takes_all && matches!(thinning, Thinning::Every(_))) {
            return Ok(None);
        }
        let mut all = Vec::new();
        for (index, Pipeline { source, .. }) in pipelines.iter().enumerate() {
            let counts = source.reader.piece_counts(&source.file(host)).await;
            let Some(counts) = counts.map_err(|error| error.in_file(source.name()))? else { return Ok(None) };
            all.extend(counts.into_iter().map(|(key, points)| (index, key, points)));
        }
        Ok(Some(all))
    }
}
