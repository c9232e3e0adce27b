//! Stream hooks, which work on points.

mod block_thin;
mod decimate;
mod drop_class;
mod filter_field;
mod filtering;
mod grid;
mod keep_class;
mod las_write;
mod multi_stack;
mod parquet_write;
mod points2pixels;
mod range_z;
mod spatial_crop;
mod stream_init;
mod stream_reproject;
mod vector_crop;
mod write;
mod xyz_write;

pub use self::{
    block_thin::BlockThinArgs, decimate::DecimateArgs, drop_class::DropClassArgs,
    filter_field::FilterFieldArgs, grid::GridArgs, keep_class::KeepClassArgs, las_write::LasWriteArgs,
    multi_stack::MultiStackArgs, parquet_write::ParquetWriteArgs, points2pixels::PointsToPixelsArgs,
    range_z::RangeZArgs, spatial_crop::SpatialCropArgs, stream_init::StreamInitArgs,
    stream_reproject::StreamReprojectArgs, vector_crop::VectorCropArgs, write::WriteArgs,
    xyz_write::XyzWriteArgs,
};
