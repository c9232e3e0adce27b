//! The JSON Schemas from which the TypeScript types and the reference are made.

use swathe_engine::cells::WindowOptions;
use swathe_hooks::registry;
use swathe_job::{
    listing::Listing,
    observer::{ChunkOrigin, Progress, WindowOrigin},
    options,
    summary::Summary,
};
use swathe_modules as modules;
use swathe_products::{index::Indexed, info::Info, windows::WindowSummary};
use swathe_sources::{geodesy::CrsInfo, readers};
use swathe_zonal::{ZonalOptions, ZonalSource};

use crate::catalog::Catalog;

/// JSON Schemas of every option and result, from which the TypeScript types and the reference are made.
pub fn schemas() -> serde_json::Value {
    let mut options = schemars::generate::SchemaSettings::draft07().into_generator();
    let (hooks, modules) = (registry::describe(&mut options), modules::describe(&mut options));
    let readers = readers::describe(&mut options);
    options.subschema_for::<options::RunOptions>();
    options.subschema_for::<options::ReaderArgs>();
    options.subschema_for::<WindowOptions>();
    options.subschema_for::<ZonalOptions>();

    let mut results = schemars::generate::SchemaSettings::draft07().for_serialize().into_generator();
    results.subschema_for::<(Summary, Info, Indexed, Listing, Catalog, Progress, ChunkOrigin, swathe_core::ErrorCode)>();
    results.subschema_for::<(WindowOrigin, WindowSummary, ZonalSource, CrsInfo, swathe_core::Remedy)>();
    let mut definitions = options.take_definitions(true);
    definitions.extend(results.take_definitions(true));
    serde_json::json!({ "hooks": hooks, "modules": modules, "readers": readers, "definitions": definitions })
}
