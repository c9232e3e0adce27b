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
    worker_type!(AddClasses as dyn Step),
    worker_type!(CheckLatitudes as dyn Step),
    worker_type!(ClassFilter as dyn Step),
    worker_type!(Clip as dyn Step),
    worker_type!(Constant as dyn Step),
    worker_type!(Correct as dyn Step),
    worker_type!(DropWeightless as dyn Step),
    worker_type!(Filter<Always> as dyn Step),
    worker_type!(Filter<InRange> as dyn Step),
    worker_type!(Filter<Within> as dyn Step),
    worker_type!(KeepColumns as dyn Step),
    worker_type!(Move as dyn Step),
    worker_type!(Sample as dyn Step),
    worker_type!(ScaleHeights as dyn Step),
    worker_type!(ShiftHeights as dyn Step),
    worker_type!(Weigh as dyn Step),
    worker_type!(Wrap as dyn Step),
];
