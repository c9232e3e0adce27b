//! A piece's way through custom stream hooks: from a worker to the driver for each hook, and back to a worker.

use std::rc::Rc;

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, Extent, Host, Limits, Result, Task, deferred, fail, ordered};
use swathe_formats::{Decoder, Detail, Span, custom::Packed};

use crate::{
    custom::{Custom, Handover},
    point_unit::{PieceWork, PointUnit, WorkerSteps},
    portable::Shared,
    sink::{Arrived, Destination, Sink},
    tally::Tally,
    work::{PlannedStep, Work},
};

/// One source's work, cut at each custom hook.
pub struct Segments<'a, S> {
    /// There is one more segment than there are hooks, and each hook runs between two segments.
    segments: Vec<Segment<'a>>,
    hooks: Vec<Handover>,
    sink: Shared<S>,
}

/// Steps that one unit applies.
struct Segment<'a> {
    steps: Shared<WorkerSteps>,
    /// The same steps, with what the driver gives each for a piece.
    planned: Vec<PlannedStep<'a>>,
}

/// A piece that has come back from a worker.
pub struct PieceResult<'a, H: Host, S: Sink> {
    segments: Rc<Segments<'a, S>>,
    key: u64,
    pub span: Option<Span>,
    pub tally: Tally,
    /// The piece's points, while they wait for a custom hook.
    waiting: Option<Packed>,
    pub partial: Option<S::Partial>,
    /// The points that go to the caller.
    pub chunk: Option<H::Chunk>,
}

/// The results of all pieces in order. `None` marks the end of a source.
pub type PieceResultStream<'a, H, S> = LocalBoxStream<'a, Option<Result<PieceResult<'a, H, S>>>>;

/// Hands a piece's points back to the driver, for a custom hook.
#[derive(Serialize, Deserialize)]
pub struct ToHook;

/// A piece as the input of one segment.
struct SegmentInput {
    segment: usize,
    detail: Detail,
    bytes: Vec<u8>,
}

impl Sink for ToHook {
    const KIND: &'static str = "hook";
    type Partial = Packed;

    fn destination(&self) -> Destination {
        Destination::Hook
    }

    fn reduce(&self, piece: Arrived) -> Result<(Packed, Option<Chunk>)> {
        Ok((Packed::new(&piece.chunk, piece.texts), None))
    }
}

impl<'a, S: Sink> Segments<'a, S> {
    pub fn new(work: Work<'a, S>) -> Self {
        let (segments, hooks) = cut(work.decoder, &work.steps);
        Self { segments, hooks, sink: Shared::new(work.sink) }
    }

    pub fn hooks(&self) -> usize {
        self.hooks.len()
    }

    /// Takes a piece of the source through the first segment.
    pub async fn begin<H: Host>(
        self: Rc<Self>,
        host: &H,
        key: u64,
        span: Option<Span>,
        detail: Detail,
        mut bytes: Vec<u8>,
    ) -> Result<PieceResult<'a, H, S>> {
        // Only a source's first pass over tiles keeps records.
        for step in &self.segments[0].planned {
            if let PlannedStep::Prepared { results: Some(results), .. } = step {
                bytes.append(&mut results.records(key).await?);
            }
        }
        let tally = Tally::default();
        let mut piece =
            PieceResult { segments: self, key, span, tally, waiting: None, partial: None, chunk: None };
        piece.tally = piece.run(host, SegmentInput { segment: 0, detail, bytes }).await?;
        Ok(piece)
    }
}

fn cut<'a>(decoder: Decoder, steps: &[PlannedStep<'a>]) -> (Vec<Segment<'a>>, Vec<Handover>) {
    let mut decoder = Some(decoder);
    let segment = |steps: &[PlannedStep<'a>]| Segment {
        steps: Shared::new(WorkerSteps {
            decoder: decoder.take().unwrap_or_else(Packed::decoder),
            steps: steps.iter().filter_map(PlannedStep::for_worker).cloned().collect(),
        }),
        planned: steps.to_vec(),
    };
    let hook =
        |step: &PlannedStep| if let PlannedStep::Custom(hook) = step { Some((**hook).clone()) } else { None };
    (
        steps.split(|step| step.for_worker().is_none()).map(segment).collect(),
        steps.iter().filter_map(hook).collect(),
    )
}

impl Segment<'_> {
    async fn work(&self, key: u64, detail: Detail) -> Result<PieceWork> {
        let mut prepared = Vec::new();
        for step in &self.planned {
            prepared.push(match step {
                PlannedStep::Prepared { results: Some(results), .. } => results.of_piece(key).await?.into(),
                PlannedStep::Supplied { supply, .. } => supply.likely().await?.into(),
                _ => Default::default(),
            });
        }
        Ok(PieceWork { steps: self.steps.clone(), key, detail, prepared })
    }
}

impl<H: Host, S: Sink> PieceResult<'_, H, S> {
    /// Runs one segment in a worker, and gives that segment's tally.
    async fn run(&mut self, host: &H, input: SegmentInput) -> Result<Tally> {
        let Segments { segments, hooks, sink } = &*self.segments;
        let segment = &segments[input.segment];
        let (mut piece, mut bytes) = (segment.work(self.key, input.detail).await?, input.bytes);
        let uses_grids = segment.planned.iter().any(|step| matches!(step, PlannedStep::Supplied { .. }));
        loop {
            let again = uses_grids.then(|| (piece.clone(), bytes.clone()));
            let tally: Tally;
            if input.segment < hooks.len() {
                ((tally, self.waiting), _) = deferred(|| run_to_hook(host, piece, bytes)).await?;
            } else {
                ((tally, self.partial), self.chunk) =
                    host.run(PointUnit { piece, sink: sink.clone() }, bytes).await?;
            }
            let Some((unserved, again)) = tally.unserved.as_ref().zip(again) else { return Ok(tally) };
            let PlannedStep::Supplied { supply, .. } = &segment.planned[unserved.step] else {
                fail!(Internal, "a step with no grids wants one")
            };
            (piece, bytes) = again;
            let patches = supply.covering(&unserved.positions).await?;
            if *piece.prepared[unserved.step] == patches {
                fail!(Internal, "a step wants more of a grid than its points need");
            }
            piece.prepared[unserved.step] = patches.into();
        }
    }

    /// Calls the hook that is `from_end` places from the end. Returns the next segment's input, or
    /// `None` if there is no such hook or no point is left.
    async fn call_hook(&mut self, host: &H, from_end: usize) -> Result<Option<SegmentInput>> {
        let Some(place) = self.segments.hooks.len().checked_sub(from_end) else { return Ok(None) };
        let Some(packed) = self.waiting.take() else { return Ok(None) };
        let mapped = deferred(|| map(host, &self.segments.hooks[place], packed, &mut self.tally)).await?;
        Ok(mapped.map(|(detail, bytes)| SegmentInput { segment: place + 1, detail, bytes }))
    }

    async fn resume(mut self, host: &H, input: SegmentInput) -> Result<Self> {
        let tally = self.run(host, input).await?;
        // The count and extent of the points read describe the file, so later segments do not add
        // to them.
        self.tally.add(&Tally { read: 0, source_extent: Extent::EMPTY, ..tally });
        Ok(self)
    }
}

async fn run_to_hook<H: Host>(
    host: &H,
    piece: PieceWork,
    bytes: Vec<u8>,
) -> Result<((Tally, Option<Packed>), Option<H::Chunk>)> {
    host.run(PointUnit { piece, sink: Shared::new(ToHook) }, bytes).await
}

/// Runs a hook, and packs the points that it keeps as a piece for a worker. `None` if it keeps
/// none.
async fn map(
    host: &impl Host,
    handover: &Handover,
    mut packed: Packed,
    tally: &mut Tally,
) -> Result<Option<(Detail, Vec<u8>)>> {
    let Some(hook) = Custom::find(host, &handover.hook) else { fail!(Internal, "a hook has gone") };
    let texts = std::mem::take(&mut packed.texts);
    let chunk = hook.map(packed.into_chunk(), handover).await?;
    tally.left_out.by_hooks += std::mem::take(&mut tally.used).saturating_sub(chunk.length as u64);
    (chunk.length > 0).then(|| Packed::new(&chunk, texts).into_piece()).transpose()
}

/// Takes pieces through their sources' custom hooks. No source has more than `most` hooks. Hooks
/// are counted from the end, where all sources have the same ones, so that each hook sees its
/// chunks in input order.
pub fn through_hooks<'a, H: Host, S: Sink>(
    host: &'a H,
    pieces: PieceResultStream<'a, H, S>,
    most: usize,
    limits: Limits,
) -> PieceResultStream<'a, H, S> {
    (1..=most).rev().fold(pieces, |pieces, from_end| {
        let tasks = stream::unfold((pieces, None), move |(mut pieces, mut failure)| async move {
            let mut next = pieces.next().await?;
            let mut input = None;
            if let Some(Ok(piece)) = &mut next {
                // The scheduler pulls tasks ahead of their results, so a hook that has failed must
                // be kept from being called again.
                let called: Result<_, Error> = match failure.take() {
                    Some(error) => Err(error),
                    None => piece.call_hook(host, from_end).await,
                };
                match called {
                    Ok(called) => input = called,
                    Err(error) => (failure, next) = (Some(error.clone()), Some(Err(error))),
                }
            }
            let bytes = input.as_ref().map_or(0, |input| 3 * input.bytes.len() as u64);
            let future = async move {
                match (next, input) {
                    (Some(Ok(piece)), Some(input)) => Some(piece.resume(host, input).await),
                    (next, _) => next,
                }
            };
            Some((Task { bytes, future }, (pieces, failure)))
        });
        ordered(tasks, limits).boxed_local()
    })
}
