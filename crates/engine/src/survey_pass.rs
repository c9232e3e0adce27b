//! The early pass that makes the sources' surveys. What it finds is kept for a recipe's later passes.

use std::{any::Any, cell::RefCell, ops::Range, rc::Rc, sync::Arc};

use futures::future::LocalBoxFuture;
use swathe_core::{Host, Result, out_of_line};
use swathe_job::observer::Observer;
use swathe_sources::region::Area;

use crate::{
    handed::Handed,
    pipeline::Pipeline,
    planner::Planner,
    sink::{Fold, PartialOf},
    steps::Clip,
    survey::{Findings, Measure},
    tally::Tally,
    work::{Digests, EarlyPass, PieceResults, PlannedStep, Work},
};

/// What was found for a source. Every piece is given all of it.
struct Found(Arc<Vec<u8>>);

/// A source's survey.
enum State {
    /// With the key that its result is kept under, if it may be kept.
    Open(Box<dyn Findings>, Option<String>),
    Done(Arc<Vec<u8>>),
}

/// One pass over some adjacent sources. Each source's part ends when the next one's begins, which frees its memory.
struct Pass<'s> {
    pipelines: &'s [Pipeline<'s>],
    states: &'s mut [State],
    ended: usize,
}

/// A source that fails needs no scratch fold, since its findings are its own.
#[derive(Clone, Copy)]
struct Surveying<'r, 's>(&'r RefCell<Pass<'s>>);

impl<'a> Planner<'a> {
    /// Makes the survey that each source in `scope` waits for, of its points in the run's region.
    pub(crate) async fn survey_each<H: Host>(
        &self,
        host: &H,
        scope: Range<usize>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Vec<Rc<dyn PieceResults + 'a>>> {
        let (pipelines, sources) = (&self.pipelines[scope.clone()], &self.sources[scope]);
        let bounds = self.region.and_then(|region| self.with_halos(region.clone()));
        let (memory, mut digests, mut states) = (self.budget(host)?.held(), Digests::default(), Vec::new());
        for pipeline in pipelines {
            let Some(work) = self.survey_work(pipeline, bounds.as_ref(), 0)? else {
                states.push(State::Done(Arc::default()));
                continue;
            };
            let key = key_of(pipeline, &work, &mut digests)?;
            let kept = key.as_ref().and_then(|key| Handed::of(pipeline.source)?.store.get(key));
            states
                .push(kept.map_or_else(|| State::Open(work.sink.survey.findings(memory), key), State::Done));
        }
        let is_open = |state: &State| matches!(state, State::Open(..));
        while let Some(first) = states.iter().position(is_open) {
            let open = first..first + states[first..].iter().take_while(|state| is_open(state)).count();
            let (pipelines, mut works) = (&pipelines[open.clone()], Vec::new());
            for (place, pipeline) in pipelines.iter().enumerate() {
                works.extend(self.survey_work(pipeline, bounds.as_ref(), place)?);
            }
            let pass = RefCell::new(Pass { pipelines, states: &mut states[open.clone()], ended: 0 });
            let fold = &mut Surveying(&pass);
            out_of_line(self.survey_within(&sources[open], bounds.as_ref(), host, works, fold, observer))
                .await?;
            pass.borrow_mut().end_before(pipelines.len())?;
        }
        let found =
            |state| if let State::Done(found) = state { Some(Rc::new(Found(found)) as _) } else { None };
        Ok(states.into_iter().filter_map(found).collect())
    }

    fn survey_work(
        &self,
        pipeline: &Pipeline<'a>,
        bounds: Option<&Area>,
        source: usize,
    ) -> Result<Option<Work<'a, Measure>>> {
        let Some((_, EarlyPass::Survey(Some(survey)))) = pipeline.next_early_pass() else { return Ok(None) };
        let mut work = self.work_ahead_of_pass(pipeline, &[], Measure { survey: survey.clone(), source })?;
        // A grid applies the region last, and the pieces that a reader gives reach past it.
        let mut steps = work.steps.iter().filter_map(PlannedStep::for_worker);
        let is_clipped = steps.any(|step| (&**step as &dyn Any).is::<Clip>());
        if let Some(bounds) = bounds.filter(|_| !is_clipped) {
            work.steps
                .insert(0, PlannedStep::plain(Clip(Pipeline::new(pipeline.source).placement_in(bounds))));
        }
        Ok(Some(work))
    }
}

/// Equal for the surveys of one box that must find the same. `None` if more than the work decides which points come.
fn key_of(pipeline: &Pipeline, work: &Work<Measure>, digests: &mut Digests) -> Result<Option<String>> {
    let source = pipeline.source;
    let needs_others = |step: &PlannedStep| {
        matches!(step, PlannedStep::Prepared { pass: EarlyPass::Thin(_) | EarlyPass::Tiles(_), .. })
    };
    let is_whole = source.surface.get().is_none() && source.part.get().is_none();
    if !is_whole || pipeline.has_custom_hook() || work.steps.iter().any(needs_others) {
        return Ok(None);
    }
    digests.of(work, &format!("{} {:?}", source.entry.location, source.settings.given)).map(Some)
}

impl Pass<'_> {
    fn end_before(&mut self, source: usize) -> Result<()> {
        for place in std::mem::replace(&mut self.ended, source)..source {
            if let State::Open(findings, key) = &mut self.states[place]
                && let Some(found) = findings.end_pass()?
            {
                let source = self.pipelines[place].source;
                let found = match key.take().zip(Handed::of(source)) {
                    Some((key, handed)) => handed.store.keep(key, found),
                    None => Arc::new(found),
                };
                self.states[place] = State::Done(found);
            }
        }
        Ok(())
    }
}

impl Fold for Surveying<'_, '_> {
    type Sink = Measure;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, partial: Option<PartialOf<Self>>, _: &Tally) -> Result<()> {
        let (Some((source, measured)), mut pass) = (partial, self.0.borrow_mut()) else { return Ok(()) };
        pass.end_before(source)?;
        if let State::Open(findings, _) = &mut pass.states[source] { findings.add(&measured) } else { Ok(()) }
    }

    fn scratch(&self) -> Self {
        *self
    }

    async fn absorb(&mut self, _: Self) -> Result<()> {
        Ok(())
    }
}

impl PieceResults for Found {
    fn of_piece(&self, _: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(std::future::ready(Ok(self.0.to_vec())))
    }

    fn records(&self, _: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(std::future::ready(Ok(Vec::new())))
    }
}
