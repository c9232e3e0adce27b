//! What a run makes: grids, stacks, point files and descriptions.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod blocks;
pub mod compressed_tiles;
pub mod dem;
pub mod grid_definition;
pub mod grid_parts;
pub mod gridder;
pub mod gridding;
pub mod index;
pub mod info;
pub mod longitudes;
pub mod meridian;
pub mod mosaic;
pub mod pyramid;
pub mod state;
pub mod strategy;
pub mod sums;
pub mod surfaces;
mod waiting_tiles;
pub mod windows;
pub mod write;
pub mod write_raster;

use swathe_engine::{point_unit::PointUnit, portable::WorkerType, step::Step, worker_type};

/// What this crate sends to workers.
pub const WORKER_TYPES: &[WorkerType] = &[
    WorkerType::common_unit::<PointUnit<gridder::Bin>>(),
    worker_type!(common gridder::KeepCells as dyn Step),
    WorkerType::unit::<PointUnit<write::Encode>>(),
    WorkerType::unit::<PointUnit<write::MeasureAxes>>(),
    WorkerType::unit::<write::CompressUnit>(),
    WorkerType::unit::<PointUnit<write::EncodeByTile>>(),
    WorkerType::unit::<write::SortUnit>(),
    WorkerType::unit::<write::SubtreeUnit>(),
    WorkerType::unit::<write::NodeUnit>(),
    WorkerType::unit::<blocks::HeightsUnit>(),
    WorkerType::unit::<dem::warp::WarpUnit>(),
    WorkerType::common_unit::<compressed_tiles::CogTilesUnit>(),
    WorkerType::unit::<dem::unit::PatchUnit>(),
];
