//! Hooks that work on finished DEMs. Each is one file that implements [`RasterHook`], and one line in the list below.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

pub mod cut;
pub mod dem;
mod format;
pub mod hook;
mod labels;
mod limit;
pub mod prepared;
pub mod run;
pub mod step_down;
mod taken;
mod targets;
mod whole;

use schemars::SchemaGenerator;
use swathe_core::{Arguments, HookStage, Result};
use swathe_engine::{portable::WorkerType, worker_type};
use swathe_entries::registration::{Describe, Registration};
use swathe_products::dem::operation::RasterOperation;

use self::hook::{AnyRasterHook, RasterHook};

pub use self::{
    limit::FillLimit,
    raster_fill::fill,
    taken::{made_dems, raster_input, settle_rasters},
    whole::UNITS,
};

macro_rules! raster_hooks {
    ($($module:ident::$hook:ident,)+) => {
        $(mod $module; pub use self::$module::$hook;)+

        /// The structs that a Rust program passes as these hooks.
        pub mod arguments {
            pub use super::{$($hook,)+ FillLimit, hillshade::Light, hook::OutputOptions, raster_warp::Resampling};
            pub use super::{raster_diff::DiffMode, raster_morphology::MorphologyOp, viz_geoshade::BlendMode};
            pub use super::{ms_blend::SeamShape, step_down::SurfaceLimits};
        }

        pub const RASTER_HOOKS: &[Registration] = &[$(Registration {
            names: $hook::NAMES,
            stages: match $hook::MAY_PRECEDE_STREAM {
                true => &[HookStage::Collection, HookStage::File, HookStage::Finalize],
                false => &[HookStage::Collection, HookStage::Finalize],
            },
            synonyms: $hook::SYNONYMS,
        }),+];

        pub const SCHEMAS: &[Describe] = &[$(SchemaGenerator::subschema_for::<$hook>),+];

        /// The hooks' operations, as a WebAssembly worker decodes them.
        pub const WORKER_TYPES: &[WorkerType] =
            &[$(worker_type!(<$hook as RasterHook>::Operation as dyn RasterOperation)),+];

        /// Reads and checks the arguments of the raster hook that is called `name`, if there is one.
        pub fn parse(name: &str, arguments: &Arguments) -> Result<Option<Box<dyn AnyRasterHook>>> {
            $(if name == $hook::NAMES[0] {
                return hook::parse::<$hook>(arguments).map(Some);
            })+
            Ok(None)
        }

        /// Whether `name` is that of a hook whose output takes the place of the DEM that it was made from.
        fn makes_dem(name: &str) -> bool {
            [$(($hook::NAMES[0], $hook::OUTPUT.is_dem)),+].contains(&(name, true))
        }
    };
}

raster_hooks! {
    ms_binary_cudem::MsBinaryCudemArgs,
    ms_cudem::MsCudemArgs,
    ms_blend::MsBlendArgs,
    raster_write::RasterWriteArgs,
    raster_fill::RasterFillArgs,
    raster_warp::RasterWarpArgs,
    raster_flats::RasterFlatsArgs,
    raster_clip::RasterClipArgs,
    raster_cut::RasterCutArgs,
    raster_crop::RasterCropArgs,
    raster_limits::RasterLimitsArgs,
    raster_sieve::RasterSieveArgs,
    raster_morphology::RasterMorphologyArgs,
    raster_zscore::RasterZscoreArgs,
    raster_slope::RasterSlopeArgs,
    raster_diff::RasterDiffArgs,
    raster_metadata::RasterMetadataArgs,
    format_cog::FormatCogArgs,
    viz_geoshade::VizGeoshadeArgs,
    hillshade::HillshadeArgs,
    slope::SlopeArgs,
    aspect::AspectArgs,
    contours::ContoursArgs,
    diff::DiffArgs,
    color_relief::ColorReliefArgs,
}
