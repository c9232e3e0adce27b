//! A piece's way through custom stream hooks: from a worker to the driver for each, and back to a worker.

use std::rc::Rc;

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Error, Extent, Host, Limits, Result, Task, fail, ordered};
use swathe_formats::{Decoder, Span, custom::Packed};

use crate::{
    custom::{Custom, Handover},
    work::{Folded, PointUnit, SharedWork, Sink, Step, Tally, Work},
};

/// One source's work, cut at each custom hook.
pub struct Route {
    pub first: SharedWork,
    /// Each hook, and the work that follows it.
    legs: Vec<(Box<Handover>, SharedWork)>,
}

/// A piece that has come back from a worker.
pub struct Passage<H: Host> {
    pub route: Rc<Route>,
    pub key: u64,
    pub span: Option<Span>,
    pub report: (Tally, Folded),
    pub chunk: Option<H::Chunk>,
}

/// `None` marks a source's end.
pub type Passages<'a, H> = LocalBoxStream<'a, Option<Result<Passage<H>>>>;

impl Route {
    pub fn new(Work { decoder, mut steps, mut sink }: Work) -> Self {
        let mut legs = Vec::new();
        while let Some(place) = steps.iter().rposition(Step::is_custom) {
            let (after, sink) = (steps.split_off(place + 1), std::mem::replace(&mut sink, Sink::Hand));
            if let Some(Step::Custom(handover)) = steps.pop() {
                let work = Work { decoder: Decoder::Packed, steps: after, sink };
                legs.insert(0, (handover, SharedWork::new(work)));
            }
        }
        Self { first: SharedWork::new(Work { decoder, steps, sink }), legs }
    }

    pub fn hooks(&self) -> usize {
        self.legs.len()
    }
}

/// Takes pieces through the hooks of their routes, of which there are at most `most`.
///
/// Hooks are counted from the end, where all routes have the same ones, so that each sees its chunks in input order.
pub fn through_hooks<'a, H: Host>(
    host: &'a H,
    passages: Passages<'a, H>,
    most: usize,
    limits: Limits,
) -> Passages<'a, H> {
    (1..=most).rev().fold(passages, |passages, from_end| {
        let tasks = stream::unfold((passages, None), move |(mut passages, mut failure)| async move {
            let mut next = passages.next().await?;
            let mut handed = None;
            if let Some(Ok(passage)) = &mut next {
                // The window reaches past a failure, but a hook that has failed is not called again.
                let called: Result<_, Error> = match failure.take() {
                    Some(error) => Err(error),
                    None => call(host, passage, from_end).await,
                };
                match called {
                    Ok(called) => handed = called,
                    Err(error) => (failure, next) = (Some(error.clone()), Some(Err(error))),
                }
            }
            let bytes = handed.as_ref().map_or(0, |(_, bytes)| 3 * bytes.len() as u64);
            let future = async move {
                match (next, handed) {
                    (Some(Ok(passage)), Some(handed)) => Some(resume(host, passage, handed).await),
                    (next, _) => next,
                }
            };
            Some((Task { bytes, future }, (passages, failure)))
        });
        ordered(tasks, limits).boxed_local()
    })
}

/// Gives the unit that takes the hook's points onward, unless the piece has no such hook or no points.
async fn call<H: Host>(
    host: &H,
    Passage { route, key, report: (tally, folded), .. }: &mut Passage<H>,
    from_end: usize,
) -> Result<Option<(PointUnit, Vec<u8>)>> {
    let Some(place) = route.legs.len().checked_sub(from_end) else { return Ok(None) };
    let Folded::Points(mut packed) = std::mem::replace(folded, Folded::Nothing) else { return Ok(None) };
    let (handover, work) = &route.legs[place];
    let Some(hook) = Custom::find(host, &handover.hook) else { fail!(Internal, "a hook has gone") };
    let texts = std::mem::take(&mut packed.texts);
    let chunk = hook.map(packed.into_chunk(), handover).await?;
    tally.left_out.by_hooks += std::mem::take(&mut tally.used).saturating_sub(chunk.length as u64);
    if chunk.length == 0 {
        return Ok(None);
    }
    let (detail, bytes) = Packed::new(&chunk, texts).into_piece()?;
    Ok(Some((PointUnit::new(work.clone(), *key, detail), bytes)))
}

async fn resume<H: Host>(
    host: &H,
    mut passage: Passage<H>,
    (unit, bytes): (PointUnit, Vec<u8>),
) -> Result<Passage<H>> {
    let ((tally, folded), chunk) = host.run(unit, bytes).await?;
    // What was read, and where, is the file's, whatever the hook made of it.
    passage.report.0.add(&Tally { read: 0, source_extent: Extent::EMPTY, ..tally });
    (passage.report.1, passage.chunk) = (folded, chunk);
    Ok(passage)
}
