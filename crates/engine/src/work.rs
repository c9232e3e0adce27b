//! What the driver has planned for each piece of one source.

use std::{
    any::Any,
    collections::{HashMap, hash_map::Entry},
    rc::Rc,
    sync::Arc,
};

use futures::future::LocalBoxFuture;
use swathe_core::Result;
use swathe_formats::Decoder;
use swathe_job::fingerprint::fingerprint;

use crate::{
    bulky::{Known, by_digest},
    custom::Handover,
    polygons::Polygons,
    portable::{Portable, encode},
    sink::Sink,
    step::{Effects, Reach, Step},
    steps::{Filter, Within},
    survey::Survey,
    thinning::{Picks, Thinning},
    tiles::TilePass,
};

/// The work on each piece of a source: decode it, apply the steps, and reduce it in the sink.
pub struct Work<'a, S> {
    pub decoder: Decoder,
    pub steps: Vec<PlannedStep<'a>>,
    pub sink: S,
}

/// A step, with where it runs and what it waits for.
#[derive(Clone)]
pub enum PlannedStep<'a> {
    /// A step that needs only its own piece.
    Plain(Portable<dyn Step>),
    /// A step that needs an early pass over all the points that reach it. `results` is set once
    /// that pass has run.
    Prepared { step: Portable<dyn Step>, pass: EarlyPass, results: Option<Rc<dyn PieceResults + 'a>> },
    /// A step that shifts by grids, during a pass.
    Supplied { step: Portable<dyn Step>, supply: Rc<dyn Supply + 'a> },
    /// The points leave the workers for a user's hook on the driver.
    Custom(Box<Handover>),
}

/// A pass that must see every point before its step can be applied to any.
#[derive(Clone)]
pub enum EarlyPass {
    Thin(Thinning),
    Tiles(Rc<TilePass>),
    /// A pass over each source alone. `None` for a source whose step needs nothing from it.
    Survey(Option<Portable<dyn Survey>>),
}

/// What an early pass found for one source.
pub trait PieceResults {
    /// What the step is given as [`prepared`](crate::step::StepContext::prepared), for the piece with this key.
    fn of_piece(&self, key: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>>;
    /// The piece's records as that pass decoded them, for the decoder to reuse. Empty if they were not kept.
    fn records(&self, key: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>>;
}

/// Gives a step the parts of grids that it needs, as [`prepared`](crate::step::StepContext::prepared).
pub trait Supply {
    /// The parts that the next piece is likely to need.
    fn likely(&self) -> LocalBoxFuture<'_, Result<Vec<u8>>>;
    /// The parts for these columns of x and y.
    fn covering<'s>(&'s self, positions: &'s [Vec<f64>; 2]) -> LocalBoxFuture<'s, Result<Vec<u8>>>;
}

/// Computes digests of work, by which a stored plan detects that its sources would now be processed
/// differently.
#[derive(Default)]
pub struct Digests {
    /// Polygons may take megabytes, and all sources share them, so each set is hashed once.
    of_polygons: HashMap<*const Polygons, String>,
    of_bulky: Known,
}

impl<'a> PlannedStep<'a> {
    pub fn plain(step: impl Step) -> Self {
        Self::Plain(Portable::new(Arc::new(step)))
    }

    pub fn prepared(step: impl Step, pass: EarlyPass) -> Self {
        Self::Prepared { step: Portable::new(Arc::new(step)), pass, results: None }
    }

    /// The step that a worker runs. `None` for a custom hook.
    pub fn for_worker(&self) -> Option<&Portable<dyn Step>> {
        match self {
            Self::Plain(step) | Self::Prepared { step, .. } | Self::Supplied { step, .. } => Some(step),
            Self::Custom(_) => None,
        }
    }

    pub fn effects(&self) -> Effects {
        match self {
            Self::Plain(step) | Self::Prepared { step, .. } | Self::Supplied { step, .. } => step.effects(),
            Self::Custom(handover) => Effects {
                reads: handover.reads.clone(),
                writes: Vec::new(),
                reach: Reach::Unbounded(format!(
                    "`{}` cannot be split by tile: a custom hook may move points, or remember earlier ones",
                    handover.hook
                )),
            },
        }
    }

    /// The pass over tiles whose values this step joins to the points, if it has one.
    pub fn tile_pass(&self) -> Option<&Rc<TilePass>> {
        match self {
            Self::Prepared { pass: EarlyPass::Tiles(pass), .. } => Some(pass),
            _ => None,
        }
    }

    /// The early pass that this step still waits for.
    pub fn pending_pass(&self) -> Option<&EarlyPass> {
        match self {
            Self::Prepared { pass, results: None, .. } => Some(pass),
            _ => None,
        }
    }
}

impl Digests {
    /// The digest of `work`. `context` is whatever else decides how the source is read.
    pub fn of<S: Sink>(&mut self, work: &Work<S>, context: &str) -> Result<String> {
        let mut bytes = by_digest(&mut self.of_bulky, || encode(&(&work.decoder, &work.sink, context)))?;
        for step in work.steps.iter().filter_map(PlannedStep::for_worker) {
            let any: &dyn Any = &**step;
            bytes.extend(match any.downcast_ref() {
                Some(Filter { test: Within { placement, clip: Some(clip) }, verdict }) => {
                    let digest = match self.of_polygons.entry(Arc::as_ptr(&clip.polygons)) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(slot) => slot.insert(fingerprint(&encode(&clip.polygons)?)),
                    };
                    encode(&(placement, digest, verdict))?
                }
                _ => by_digest(&mut self.of_bulky, || encode(step))?,
            });
        }
        Ok(fingerprint(&bytes))
    }
}

impl PieceResults for Picks {
    fn of_piece(&self, key: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(std::future::ready(encode(&self.0.get(&key))))
    }

    fn records(&self, _: u64) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(std::future::ready(Ok(Vec::new())))
    }
}
