//! Fetching and reading what hooks' arguments name: the land mask, and reference rasters.

use std::collections::HashMap;

use serde_json::json;
use swathe_core::{Arguments, Extent, HookStage, Host, Remedy, Result, fail, out_of_line, paths};
use swathe_crs::Crs;
use swathe_engine::handed::Basis;
use swathe_entries::{item::Item, readable::readable, recipe::input_of};
use swathe_filters::{
    barrier::{LANDMASK, raster_digest, read_raster},
    reference::{Origin, Request, with_margin},
};
use swathe_hooks::{
    call::Call,
    references::{BARRIER, Wanted},
};
use swathe_job::{fingerprint::fingerprint, job::Input, notes::Notes, options::RunOptions};
use swathe_modules::Modules;
use swathe_sources::region::Area;
use swathe_spill::budget::Budget;

use super::{fetch::fetch, running::Running};
use crate::recipe::{ModuleCall, Program};

/// What has been fetched for the hooks of one box.
struct References<'r, 'a, H: Host> {
    cx: &'r Running<'a, H>,
    /// The files of each module, by its name and arguments.
    fetched: HashMap<String, Vec<Input>>,
    /// The memory that rasters take.
    held: u64,
}

/// Fetches and reads what each hook names, unless none of `items` will reach that hook.
pub async fn provide<H: Host>(cx: &Running<'_, H>, items: &[Item]) -> Result<()> {
    let mut references = References { cx, fetched: HashMap::new(), held: 0 };
    let keeps_state =
        cx.program.calls().any(|call| call.args.get("state").is_some_and(|path| !path.is_null()));
    for (module, call) in cx.program.scoped_calls() {
        let is_own = |item: &&Item| !item.has_failed() && module.is_none_or(|module| item.module == module);
        if let Some(first) = items.iter().find(is_own) {
            let folder = paths::split(&cx.program.modules[first.module].folder).0;
            let provided = out_of_line(references.provide(call, folder)).await;
            provided.map_err(|error| error.within(&call.name))?;
            if keeps_state && call.needs_entries() {
                out_of_line(keep_basis(cx, call)).await?;
            }
        }
    }
    Ok(())
}

/// Stores the [`Basis`] of a hook that has been provided for, by which a stack's state tells that it has changed.
async fn keep_basis<H: Host>(cx: &Running<'_, H>, call: &Call) -> Result<()> {
    let Some(key) = call.for_stream().as_ref().map(Basis::key) else { return Ok(()) };
    if cx.store.get::<Basis>(&key).is_some() {
        return Ok(());
    }
    let digest = match (call.wanted()?, cx.store.get::<String>(LANDMASK)) {
        (Some(Wanted::Heights(request)), _) => request.digest(&cx.store)?,
        (Some(Wanted::Mask(path)), _) => raster_digest(&path, &cx.store)?,
        (Some(Wanted::Landmask(_)), Some(path)) => {
            cx.host.read_whole(&path, Budget::of(cx.host).total()).await?.as_deref().map(fingerprint)
        }
        _ => None,
    };
    cx.store.keep(key, call.basis(digest)?);
    Ok(())
}

impl<H: Host> References<'_, '_, H> {
    /// Modules download into their own folders within `folder`.
    async fn provide(&mut self, call: &Call, folder: &str) -> Result<()> {
        let (cx, mut notes) = (self.cx, Notes::new(false));
        match call.wanted()? {
            Some(Wanted::Landmask(arguments)) => {
                let region = self.region("the land")?;
                // The cells along the edges of a map reach a little beyond its extent in degrees.
                let is_in_degrees = region.crs.as_ref().is_none_or(Crs::is_geographic);
                let extent =
                    if is_in_degrees { region.in_degrees()? } else { with_margin(region).in_degrees()? };
                let [Input { path, .. }] = self.fetch(LANDMASK, &arguments, extent, folder).await? else {
                    fail!(NotFound, "`{LANDMASK}` gave no file of the land");
                };
                match call.stage {
                    HookStage::Stream => drop(cx.store.keep(LANDMASK.into(), path.clone())),
                    _ => out_of_line(call.settle(cx.host, BARRIER, path)).await?,
                }
            }
            Some(Wanted::Mask(path)) => {
                let read =
                    out_of_line(read_raster(cx.host, &path, cx.region.as_ref(), &cx.store, &mut notes)).await;
                read.map_err(|error| error.within(BARRIER))?;
            }
            Some(Wanted::Heights(request)) if !request.is_in(&cx.store) => {
                let (inputs, budget) =
                    (self.inputs(&request, folder).await?, Budget::of(cx.host).beside(self.held));
                let reading =
                    request.read(cx.host, &inputs, cx.region.as_ref(), budget, &cx.store, &mut notes);
                self.held += out_of_line(reading).await?;
            }
            _ => {}
        }
        notes.warnings().iter().for_each(|warning| cx.warn(&call.name, warning));
        Ok(())
    }

    fn region(&self, what: &str) -> Result<&Area> {
        let Some(region) = &self.cx.region else {
            fail!(
                InvalidArgument,
                [Remedy::region("say where")],
                "it fetches {what} for the run's region, and there is none"
            )
        };
        Ok(region)
    }

    async fn inputs(&mut self, request: &Request, folder: &str) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        for origin in &request.origins {
            match origin {
                Origin::File(path) => inputs.push(Input { path: path.clone(), ..Input::default() }),
                Origin::Module(name) => {
                    let extent = self.region(&format!("`{name}`"))?.in_degrees()?;
                    let extent = with_margin(&Area { extent, crs: Some(Crs::wgs84()) }).extent;
                    let (cx, fetched) = (self.cx, self.fetch(name, &Arguments::new(), extent, folder).await);
                    let fetched = cx.notes.borrow_mut().unless_skipped(fetched, name)?;
                    inputs.extend_from_slice(fetched.unwrap_or_default());
                }
            }
        }
        Ok(inputs)
    }

    /// The files that a module has for `extent`, which is in degrees.
    async fn fetch(
        &mut self,
        name: &str,
        arguments: &Arguments,
        extent: Extent,
        folder: &str,
    ) -> Result<&[Input]> {
        let key = json!([name, arguments]).to_string();
        if !self.fetched.contains_key(&key) {
            let inputs = out_of_line(run_module(self.cx, name, arguments, extent, folder)).await;
            self.fetched.insert(key.clone(), inputs.map_err(|error| error.within(name))?);
        }
        Ok(&self.fetched[&key])
    }
}

/// Searches and downloads, as a recipe of only that module would.
async fn run_module<H: Host>(
    cx: &Running<'_, H>,
    name: &str,
    arguments: &Arguments,
    extent: Extent,
    folder: &str,
) -> Result<Vec<Input>> {
    let (name, finder) = out_of_line(Modules::load(cx.host)).await?.prepare(name, arguments)?;
    let folder = paths::join(folder, &name);
    let mut options = cx.program.options.clone();
    options.retain(|name, _| {
        !name.starts_with("region") && !["weight", "uncertainty", "ignoreFailures"].contains(&&**name)
    });
    // Edges go into the names of files, where the noise of arithmetic would show.
    let edges = extent.edges().map(|edge| (edge * 1e9).round() / 1e9);
    options.extend([("region".to_owned(), json!(edges)), ("regionSrs".to_owned(), json!("EPSG:4326"))]);
    let program = Program {
        options,
        modules: vec![ModuleCall { name, finder: Some(finder), folder, ..ModuleCall::default() }],
        is_fenced: cx.program.is_fenced,
        ledger: cx.program.ledger.clone(),
        ..Program::default()
    };
    let (options, _) = RunOptions::split(&program.options)?;
    let own = Running::new(cx.host, &program, &options, cx.watcher).await?;
    own.module.set(Some(0));
    let mut items = out_of_line(program.modules[0].find(&own)).await?;
    out_of_line(fetch(&own, &mut items)).await?;
    cx.note_inputs(items.iter())?;
    let inputs =
        readable(&own, &items).into_iter().map(|place| input_of(&own.recipe, &items[place])).collect();
    own.notes.borrow().warnings().iter().for_each(|warning| cx.warn(&program.modules[0].name, warning));
    Ok(inputs)
}
