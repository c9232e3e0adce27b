//! Stream hooks, which work on points.

mod filtering;
mod grid_modes;
mod interpolating;
mod model;
mod recording;

use std::any::Any;

use schemars::SchemaGenerator;
use swathe_check::Checking;
use swathe_core::{Host, Result, deferred, fail, out_of_line};
use swathe_engine::{
    planner::Maps,
    product::{End, Product},
    run::Run,
};
use swathe_job::{observer::Observer, summary::Summary};
use swathe_products::{gridding::Gridding, write::Writing};
use swathe_provenance::traced::Traced;

use crate::{
    chain::{Hook, Registration},
    entry_hook::Describe,
};

/// The types within the hooks' arguments, which Rust programs name.
pub use self::{
    block_thin::ThinMode, classify_ground::Terrain, dynamic_weight::WeightMethod,
    dynamic_weight::WeightOptions, filtering::FilterOptions, grid::FillReach,
    interpolating::InterpolationOptions, las_write::LasOptions, model::ModelOptions,
    multi_stack::StrategyName, recording::MaskOptions, write::WriteOptions, xyz_write::TextOptions,
};

/// Each line names a hook's file and its struct of arguments. A hook that ends a chain names its
/// [`Product`] after `=>`, unless an earlier line has.
macro_rules! stream_hooks {
    ($($file:ident::$hook:ident $(=> $product:ty)?,)+) => {
        $(pub mod $file; pub use self::$file::$hook;)+

        #[doc(hidden)]
        pub const HOOKS: &[Registration] = &[$(Registration::of::<$hook>()),+];

        pub(crate) const SCHEMAS: &[Describe] = &[$(SchemaGenerator::subschema_for::<$hook>),+];

        /// Finds the concrete type of `end`, and makes that product.
        #[doc(hidden)]
        pub async fn make<H: Host>(
            end: &dyn End,
            host: &H,
            run: &mut Run,
            maps: &Maps,
            observer: &mut impl Observer<H::Chunk>,
        ) -> Result<Summary> {
            $($(if let Some(product) = (end as &dyn Any).downcast_ref::<$product>() {
                return match $hook::IS_COMMON {
                    true => out_of_line(product.make(host, run, maps, observer)).await,
                    false => deferred(|| product.make(host, run, maps, observer)).await,
                };
            })?)+
            fail!(Internal, "a hook's product is missing from the list of hooks")
        }
    };
}

stream_hooks! {
    stream_init::StreamInitArgs,
    stream_reproject::StreamReprojectArgs,
    spatial_crop::SpatialCropArgs,
    vector_crop::VectorCropArgs,
    range_z::RangeZArgs,
    filter_field::FilterFieldArgs,
    keep_class::KeepClassArgs,
    drop_class::DropClassArgs,
    point_raster_mask::PointRasterMaskArgs,
    vector_mask::VectorMaskArgs,
    water_surface_filter::WaterSurfaceFilterArgs,
    outlierz::OutlierZArgs,
    rq::RqArgs,
    diffz::DiffZFilterArgs,
    diff_z::DiffZArgs,
    claim_grid_filter::ClaimGridFilterArgs,
    dynamic_weight::DynamicWeightArgs,
    block_thin::BlockThinArgs,
    decimate::DecimateArgs,
    classify_noise::ClassifyNoiseArgs,
    classify_ground::ClassifyGroundArgs,
    normalize::NormalizeArgs,
    grid::GridArgs => Gridding,
    dtm::DtmArgs,
    dsm::DsmArgs,
    chm::ChmArgs,
    mosaic::MosaicArgs,
    points2pixels::PointsToPixelsArgs,
    multi_stack::MultiStackArgs,
    provenance::ProvenanceArgs => Traced,
    source_masks::SourceMasksArgs,
    stack_provenance::StackProvenanceArgs,
    write::WriteArgs => Writing,
    las_write::LasWriteArgs,
    xyz_write::XyzWriteArgs,
    parquet_write::ParquetWriteArgs,
    check::CheckArgs => Checking,
}
