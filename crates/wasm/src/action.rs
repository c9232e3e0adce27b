//! Everything that JavaScript can ask a driver to do. The TypeScript type `Action` is generated from the enum here.

use futures::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_cluster::{Split, split};
use swathe_core::{Result, deferred, out_of_line};
use swathe_hooks::registry::{load, with_own_maps};
use swathe_job::job::Job;
use swathe_products::{index::index, info::info, windows::read_raster};
use swathe_recipes::{
    catalog::{Catalog, catalog, check_modules, recipe_schema},
    recipe::{explain, export},
    regions::regions,
    stages::run,
};
use swathe_zonal::{default_asset, zonal, zonal_results, zonal_sources};

use crate::{convert::internal, host::JsHost, observer::JsObserver, session::Session};

/// What to do with a job.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Action {
    /// Runs it, and with `stream` delivers the chunks that leave its last hook.
    Run { stream: bool },
    /// Describes its sources, and with `scan` decodes all of them.
    Info { scan: bool },
    /// Writes sidecars for its sources.
    Index,
    /// Delivers the cells of its rasters, a window at a time.
    ReadRaster,
    /// Returns its plan as YAML.
    Explain,
    /// Writes it as a recipe.
    Export { path: String },
    /// Lists the hooks, presets or the like that its options make available.
    Catalog { kind: Catalog },
    /// Makes a small search with each data module that its inputs name.
    CheckModules,
    /// Returns the JSON Schema of recipes.
    RecipeSchema,
    /// Does one step of a run that is divided into tasks.
    Split { step: Value },
    /// Returns what `swathe regions` prints of its region.
    Regions { step: Value },
    /// Writes the tables of its zonal statistics.
    Zonal,
    /// Returns the rasters that its zonal statistics would read.
    ZonalSources,
    /// Prints a line of JSON for each pair of an area and a raster.
    ZonalResults,
    /// Returns the key of the default STAC asset in its option `assets`.
    DefaultAsset,
}

impl Action {
    /// Each action gets a future of its own, so that an engine compiles only the code of the one in use.
    pub fn start(self, job: Job, session: Session) -> LocalBoxFuture<'static, Result<Value>> {
        let wants_chunks = matches!(self, Self::Run { stream: true });
        let mut observer = JsObserver { session: session.clone(), wants_chunks };
        let host = JsHost::new(session);
        match self {
            Self::Run { .. } => as_json(async move { run(&host, &job, &mut observer).await }),
            Self::Info { scan } => in_part(async move || {
                load(&|name| job.inputs.iter().flat_map(|input| &input.hooks).any(|hook| hook.name == name))
                    .await;
                info(&host, &job, &with_own_maps(Vec::new()), scan, &mut observer).await
            }),
            Self::Catalog { kind } => in_part(async move || catalog(&host, kind, &job.options).await),
            Self::CheckModules => in_part(async move || check_modules(&host, &job).await),
            Self::Index => in_part(async move || index(&host, &job, &mut observer).await),
            Self::ReadRaster => in_part(async move || read_raster(&host, &job, &mut observer).await),
            Self::Explain => in_part(async move || explain(&host, &job).await),
            Self::Export { path } => in_part(async move || export(&host, &job, &path).await),
            Self::RecipeSchema => in_part(async || Ok(recipe_schema())),
            Self::Split { step } => in_part(async move || {
                // A plan's hooks are not known until it is read.
                load(&|_| true).await;
                let step = Split::deserialize(step).map_err(internal)?;
                split(&host, &step, &job, &mut observer).await
            }),
            Self::Regions { step } => in_part(async move || {
                regions(&host, &job, &Deserialize::deserialize(step).map_err(internal)?).await
            }),
            Self::Zonal => in_part(async move || zonal(&host, &job, &mut observer).await),
            Self::ZonalSources => in_part(async move || zonal_sources(&host, &job).await),
            Self::ZonalResults => in_part(async move || zonal_results(&host, &job, &mut observer).await),
            Self::DefaultAsset => {
                in_part(async move || Ok(json!(job.options.get("assets").and_then(default_asset))))
            }
        }
    }
}

fn as_json<T: Serialize>(
    work: impl Future<Output = Result<T>> + 'static,
) -> LocalBoxFuture<'static, Result<Value>> {
    out_of_line(async move { Ok(json!(work.await?)) })
}

/// `as_json`, for work whose code stays out of the main module.
fn in_part<T: Serialize>(
    work: impl AsyncFnOnce() -> Result<T> + 'static,
) -> LocalBoxFuture<'static, Result<Value>> {
    out_of_line(deferred(async move || Ok(json!(work().await?))))
}
