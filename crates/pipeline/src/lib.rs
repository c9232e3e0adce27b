//! Turns a [`Job`] into units of work, drives them through a [`Host`](swathe_core::Host), and merges
//! what comes back in input order.

mod budget;
mod catalog;
mod cells;
mod checked;
mod classes;
mod copies;
mod dem;
mod drive;
mod edges;
mod findings;
mod flow;
mod frame;
mod geodesy;
mod grid_parts;
mod gridder;
mod gzipped;
mod heights;
mod hooks;
mod index;
mod info;
mod input;
mod job;
mod library;
mod limits;
mod meridian;
mod modules;
mod opening;
mod options;
mod outcome;
mod overrides;
mod place;
mod planner;
mod preview;
mod prj;
mod pyramid;
mod readers;
mod recipe;
mod region;
mod registry;
mod remote;
mod route;
mod run;
mod scratch;
mod sidecar;
mod source;
mod spacing;
mod split;
mod stac;
mod stages;
mod state;
mod summary;
mod sums;
mod thinning;
mod turns;
mod windows;
mod work;
mod write;
mod write_raster;
mod zonal;

use swathe_core::paths;

pub use catalog::{Catalog, Listed, Listing, catalog, recipe_schema};
pub use drive::{ChunkOrigin, Observer, Progress, Stage};
pub use geodesy::{CrsInfo, crs_info, ground_lengths, search_crs};
pub use hooks::HookStage;
pub use index::{Indexed, index};
pub use info::{BandInfo, BandStats, Dataset, Info, Nodata, PointInfo, RasterInfo, info};
pub use job::{HookCall, Input, Job, RecipeSource};
pub use library::is_yaml;
pub use options::{Arguments, parse_arguments};
pub use recipe::{explain, export};
pub use remote::{redacted, redacted_error, shown};
pub use split::{Division, Split, SplitSummary, split};
pub use stages::run;
pub use summary::{GridSummary, LeftOut, PassedOver, PointsSummary, Skipped, Summary, Tile};
pub use swathe_formats::table::csv as records_to_csv;
pub use windows::{WindowOrigin, WindowSummary, read_raster};
pub use work::{
    CellUnit, ColumnStats, CompressUnit, HashUnit, HeightsUnit, NodeUnit, PatchUnit, PointUnit, SortUnit,
    SubtreeUnit, UnpackUnit, ZoneUnit,
};
pub use zonal::{
    Figure, ZonalJob, ZonalOutcome, ZonalSource, ZonalSummary, ZonalTask, answer_zonal, default_asset, zonal,
};

/// JSON Schemas of every option and result, from which the TypeScript types and the reference are made.
pub fn schemas() -> serde_json::Value {
    let mut options = schemars::generate::SchemaSettings::draft07().into_generator();
    let (hooks, modules) = (hooks::describe(&mut options), modules::describe(&mut options));
    let readers: Vec<_> = readers::FORMATS.iter().map(|format| format.describe(&mut options)).collect();
    options.subschema_for::<options::RunOptions>();
    options.subschema_for::<options::ReaderArgs>();
    options.subschema_for::<windows::WindowOptions>();
    options.subschema_for::<zonal::ZonalOptions>();

    let mut results = schemars::generate::SchemaSettings::draft07().for_serialize().into_generator();
    results.subschema_for::<(Summary, Info, Indexed, Listing, Catalog, Progress, ChunkOrigin, swathe_core::ErrorCode)>();
    results.subschema_for::<(WindowOrigin, WindowSummary, ZonalSource, CrsInfo, swathe_core::Remedy)>();
    let mut definitions = options.take_definitions(true);
    definitions.extend(results.take_definitions(true));
    serde_json::json!({ "hooks": hooks, "modules": modules, "readers": readers, "definitions": definitions })
}
pub use overrides::is_override;
