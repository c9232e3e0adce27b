//! The steps that the planner adds itself, and those that several hooks share.

mod classes;
mod columns;
mod coordinates;
mod filter;
mod heights;
mod predicates;
mod sample;
mod shift;
mod weights;

pub use self::{
    classes::ClassFilter,
    columns::{AddClasses, Constant, KeepColumns},
    coordinates::{CheckLatitudes, Clip, Move, Wrap},
    filter::{Filter, Test, Verdict},
    heights::{Correct, ScaleHeights},
    predicates::{Always, InRange, PolygonClip, Within},
    sample::Sample,
    shift::{Amount, Carried, ShiftHeights, gap_error},
    weights::{DropWeightless, Weigh},
};
use crate::{portable::WorkerType, step::Step, worker_type};

pub const WORKER_TYPES: &[WorkerType] = &[
    worker_type!(common AddClasses as dyn Step),
    worker_type!(common CheckLatitudes as dyn Step),
    worker_type!(common ClassFilter as dyn Step),
    worker_type!(common Clip as dyn Step),
    worker_type!(common Constant as dyn Step),
    worker_type!(common Correct as dyn Step),
    worker_type!(common DropWeightless as dyn Step),
    worker_type!(common Filter<Always> as dyn Step),
    worker_type!(common Filter<InRange> as dyn Step),
    worker_type!(common Filter<Within> as dyn Step),
    worker_type!(common KeepColumns as dyn Step),
    worker_type!(common Move as dyn Step),
    worker_type!(common Sample as dyn Step),
    worker_type!(common ScaleHeights as dyn Step),
    worker_type!(ShiftHeights as dyn Step),
    worker_type!(common Weigh as dyn Step),
    worker_type!(common Wrap as dyn Step),
];
