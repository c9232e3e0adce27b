//! Plans the steps that points go through, and drives them through a host as units of work.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

mod agreement;
pub mod bulky;
pub mod cell_unit;
pub mod cells;
pub mod copies;
pub mod custom;
pub mod custom_steps;
pub mod datums;
pub mod driver;
pub mod early_passes;
pub mod edges;
pub mod files;
pub mod handed;
pub mod heights;
pub mod limits;
pub mod metrics;
pub mod neighbours;
pub mod open;
pub mod outcome;
pub mod own_ground;
pub mod passes;
pub mod pipeline;
pub mod placement;
pub mod planner;
pub mod point_unit;
pub mod polygon_file;
pub mod polygons;
pub mod portable;
pub mod product;
pub mod read_report;
pub mod reading;
pub mod run;
pub mod scan;
pub mod sink;
pub mod spacing;
pub mod step;
pub mod steps;
pub mod stream;
pub mod supplies;
pub mod surface;
pub mod survey;
pub mod survey_pass;
pub mod tally;
pub mod thinning;
pub mod tile_passes;
pub mod tile_planning;
pub mod tiles;
pub mod work;

use self::{
    cell_unit::CellUnit,
    custom_steps::ToHook,
    point_unit::PointUnit,
    portable::WorkerType,
    scan::ScanColumns,
    sink::PassOn,
    step::Step,
    steps::Filter,
    thinning::{Nominate, Thinning},
};

/// The units and steps that this crate sends to workers, other than [`steps::WORKER_TYPES`].
pub const WORKER_TYPES: &[WorkerType] = &[
    WorkerType::common_unit::<PointUnit<PassOn>>(),
    WorkerType::unit::<PointUnit<ToHook>>(),
    WorkerType::unit::<PointUnit<ScanColumns>>(),
    WorkerType::unit::<PointUnit<Nominate>>(),
    WorkerType::unit::<PointUnit<survey::Measure>>(),
    WorkerType::unit::<CellUnit>(),
    WorkerType::unit::<surface::PatchesUnit>(),
    worker_type!(Filter<Thinning> as dyn Step),
    WorkerType::unit::<PointUnit<tiles::SortPoints>>(),
    WorkerType::unit::<swathe_tiling::TileUnit>(),
    worker_type!(tiles::Join as dyn Step),
];
