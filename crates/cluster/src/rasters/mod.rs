//! A raster hook, split into bands of rows.
//!
//! A raster hook needs its whole DEM before it starts, so its tasks are a round of their own. `swathe plan` makes
//! such a round for a recipe that reads no points, and `swathe merge --next` makes one after any other round. A task
//! stores the encoded patches of its band, and the merge writes them with the code of a single run.

mod rounds;
mod stored;

use std::cell::Cell;

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{Host, Result, fail, out_of_line};
use swathe_engine::portable::encode;
use swathe_entries::{context::Context, item::Item};
use swathe_hooks::{
    call::Call,
    rasters::{
        dem::is_outside_region,
        hook::AnyRasterHook,
        prepared::{PatchSource, Prepared, RasterJob, SharedFiles},
        run::RasterRun,
    },
};
use swathe_job::{
    fingerprint::fingerprint,
    job::HookCall,
    notes::Notes,
    observer::{Progress, Stage},
    summary::Summary,
};
use swathe_products::dem::patches::EncodedPatches;
use swathe_recipes::recipe::READ_LATER;
use swathe_remote::Remote;
use swathe_sources::identity::{changed, identity};
use swathe_spill::budget::Budget;

use self::stored::Record;
pub use self::{
    rounds::{Round, Sharing, run_late_hooks},
    stored::DoneTasks,
};
use crate::{
    results::Results,
    task::{Band, PlanTask, Share, check_task_count},
};

/// The raster hook that a run's tasks stand in for.
#[derive(Serialize, Deserialize)]
pub struct RasterPlan {
    hook: HookCall,
    /// The index of the module that the hook belongs to. `None` for a global hook.
    module: Option<usize>,
    /// How many of the hooks after the stream come before it. Those have run already.
    position: usize,
    /// The DEM that the run had made last.
    latest_dem: Option<String>,
    outputs: Vec<PlannedOutput>,
}

#[derive(Serialize, Deserialize)]
struct PlannedOutput {
    name: String,
    /// Every file that its patches are made from.
    files: Vec<PlannedFile>,
    /// The DEM's least and greatest height, if the hook needs them.
    height_range: Option<[f32; 2]>,
}

#[derive(Clone, Serialize, Deserialize)]
struct PlannedFile {
    path: String,
    identity: String,
}

impl RasterPlan {
    /// Opens the DEMs that `call` takes among `items`, and divides each into bands of about `tile_size` squared cells.
    async fn new<H: Host>(
        cx: &Context<'_, H>,
        call: &Call,
        position: usize,
        items: &[Item],
        tile_size: u32,
    ) -> Result<(Self, Vec<(Share, String)>)> {
        let hook = raster_hook(call)?;
        let mut plan = Self {
            hook: HookCall { name: call.name.clone(), args: json!(call.settled().args) },
            module: cx.module.get(),
            position,
            latest_dem: cx.latest_dem.borrow().clone(),
            outputs: Vec::new(),
        };
        let (files, mut shares, mut named) = (SharedFiles::load(cx, hook).await?, Vec::new(), Vec::new());
        let jobs = plan.jobs(cx, hook, items).await?;
        for path in READ_LATER.iter().filter_map(|name| call.settled().args.get(*name)?.as_str()) {
            // The argument may be the text of a GeoJSON object, or the name of a colour ramp.
            if let Ok(Some(entry)) =
                cx.host.inspect(path).await.map(|found| found.filter(|entry| !entry.directory))
            {
                named.push(PlannedFile { identity: identity(cx.host, &entry).await?, path: entry.location });
            }
        }
        for job in &jobs {
            let Prepared { patches, height_range, .. } =
                match out_of_line(job.prepare(cx, hook, &files, None)).await {
                    Ok(prepared) => prepared,
                    // The merge opens it again, and reports it as a single run would.
                    Err(error)
                        if cx.options.ignore_failures || jobs.len() > 1 && is_outside_region(&error) =>
                    {
                        continue;
                    }
                    Err(error) => return Err(error.in_file(&job.dem)),
                };
            let dem = &patches.sources[0].entry;
            let own = PlannedFile { path: dem.location.clone(), identity: identity(cx.host, dem).await? };
            let output = PlannedOutput {
                name: job.target.name.clone(),
                files: [vec![own], named.clone()].concat(),
                height_range,
            };
            let (digest, height) = (digest(&plan.hook, job, &output, &patches)?, patches.work.size[1]);
            let step = band_height(&patches, tile_size);
            shares.extend((0..height).step_by(step as usize).map(|top| {
                let band = Band {
                    hook: position,
                    output: plan.outputs.len(),
                    rows: top..height.min(top.saturating_add(step)),
                };
                let key = fingerprint(format!("{digest} {:?}", band.rows).as_bytes());
                (Share::Band(band), key)
            }));
            check_task_count(shares.len() as f64)?;
            plan.outputs.push(output);
        }
        Ok((plan, shares))
    }

    /// The path and identity of each file that the tasks of one output read, or else those of all outputs.
    pub fn files(&self, output: Option<usize>) -> impl Iterator<Item = (&str, &str)> {
        let outputs = output.map_or(&self.outputs[..], |output| &self.outputs[output..=output]);
        outputs.iter().flat_map(|output| &output.files).map(|file| (&*file.path, &*file.identity))
    }

    async fn jobs<H: Host>(
        &self,
        cx: &Context<'_, H>,
        hook: &(dyn AnyRasterHook + 'static),
        items: &[Item],
    ) -> Result<Vec<RasterJob>> {
        cx.module.set(self.module);
        cx.latest_dem.replace(self.latest_dem.clone());
        let own = items.iter().filter(|item| self.module.is_none_or(|module| item.module == module));
        Ok(out_of_line(RasterRun { cx, hook, stored: None }.jobs(&Vec::from_iter(own.cloned()))).await?.jobs)
    }

    /// Computes and stores the patches of `band`. `None` if that was done already.
    pub async fn do_task<H: Host>(
        &self,
        cx: &Context<'_, H>,
        items: &[Item],
        task: &PlanTask,
        band: &Band,
        results: &Results<'_, H>,
    ) -> Result<Option<Summary>> {
        let output = &self.outputs[band.output];
        check_unchanged(cx.host, &output.files).await?;
        if results.is_done(task).await? {
            return Ok(None);
        }
        let call =
            Call::new(cx.host, &self.hook.name, self.hook.args.as_object().cloned().unwrap_or_default())
                .await?;
        let hook = raster_hook(&call)?;
        let Some(job) =
            self.jobs(cx, hook, items).await?.into_iter().find(|job| job.target.name == output.name)
        else {
            fail!(Unsupported, "this release would not write {}; plan again", output.name)
        };
        let compute = async {
            let files = SharedFiles::load(cx, hook).await?;
            let source = out_of_line(job.prepare(cx, hook, &files, output.height_range)).await?.patches;
            let (done, total) = (Cell::new(0), source.work.count_patches(&band.rows));
            let stored = results.store(task, async |file| {
                let store = async |mut patches: EncodedPatches<'_>| {
                    while let Some(patch) = patches.try_next().await? {
                        file.value(&Record::Patch(patch)).await?;
                        done.set(done.get() + 1);
                        cx.watcher.progress(Progress { stage: Stage::Writing, done: done.get(), total })?;
                    }
                    Ok(())
                };
                out_of_line(source.compute(cx.host, band.rows.clone(), Budget::of(cx.host), store)).await?;
                file.value(&Record::End { is_rounded: source.is_rounded.get() }).await
            });
            stored.await
        };
        compute.await.map_err(|error| error.in_file(&job.dem).within(&call.name))?;
        // The merge gives the warnings, once.
        cx.notes.replace(Notes::new(false));
        Ok(Some(Summary::default()))
    }
}

fn raster_hook(call: &Call) -> Result<&(dyn AnyRasterHook + 'static)> {
    let Some(hook) = call.raster_hook() else { fail!(Damaged, "`{}` is not a raster hook", call.name) };
    Ok(hook)
}

/// The height of a band, in whole rows of patches. It is at least as high as a search reaches, so that most of what it reads is its own.
fn band_height(source: &PatchSource, tile_size: u32) -> u32 {
    let ([width, height], reach) = (source.work.size, source.work.operation.halo().reach().unwrap_or(0));
    let rows = (u64::from(tile_size).pow(2) / u64::from(width)).min(height.into()) as u32;
    rows.max(reach).max(1).next_multiple_of(source.work.step()[1])
}

/// A digest of everything that the patches of one output depend on.
fn digest(hook: &HookCall, job: &RasterJob, output: &PlannedOutput, source: &PatchSource) -> Result<String> {
    let readers = job.second.iter().chain([&job.input]).map(|input| &input.args);
    let settings = source.sources.iter().map(|source| &source.settings.given);
    let given = json!([hook, output, Vec::from_iter(readers), Vec::from_iter(settings)]).to_string();
    Ok(fingerprint(&encode(&(given, &source.work.operation, &source.work.encoding, &source.work.region))?))
}

async fn check_unchanged<H: Host>(host: &Remote<'_, H>, files: &[PlannedFile]) -> Result<()> {
    for file in files {
        match host.inspect(&file.path).await? {
            Some(entry) if identity(host, &entry).await? == file.identity => {}
            _ => return Err(changed(&file.path)),
        }
    }
    Ok(())
}
