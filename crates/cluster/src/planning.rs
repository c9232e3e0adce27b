//! From a recipe or a zonal job to a plan. The stages before the stream run here, once.

use std::rc::Rc;

use serde_json::json;
use swathe_core::{HookStage, Host, Result, fail, out_of_line};
use swathe_entries::item::Item;
use swathe_hooks::{call::Call, collection::ZonalArgs};
use swathe_job::{
    job::{Input, Job},
    notes::Notes,
    observer::{Observer, SharedObserver},
    options::{self, RunOptions},
    summary::Summary,
    target::Target,
};
use swathe_recipes::{
    recipe::{self, Program},
    stages::{Boxes, Passes, Running, each_box, gather, log_failure, streaming},
};
use swathe_remote::{Ledger, Remote};
use swathe_sources::identity::anchored;
use swathe_zonal::StoredJob;

use crate::{
    division::Division,
    frozen::Frozen,
    grid::{self, GridPlan},
    pairs,
    plan_file::{PlanFile, PlannedRun},
    rasters::{Sharing, run_late_hooks},
    task::Share,
};

/// The results of the stages before the stream.
#[derive(Default)]
struct Found {
    entries: Option<Vec<Item>>,
    inputs: Vec<(usize, Input)>,
    table: Option<StoredJob>,
    summary: Summary,
}

impl PlanFile {
    fn add(&mut self, mut run: PlannedRun, shares: Vec<(Share, String)>, job: &Job) -> Result<()> {
        // `overwrite` was given for the plan's own file, and the merge takes its own.
        if job.options.contains_key("overwrite") {
            run.recipe.options.shift_remove("overwrite");
        }
        self.push(run, shares)
    }
}

pub async fn of_zonal_job(
    host: &impl Host,
    job: &Job,
    division: &Division,
    ledger: &Rc<Ledger>,
) -> Result<(PlanFile, Summary)> {
    let ([_, pairs], mut plan) = (division.sizes()?, PlanFile::default());
    let (table, access, warnings) = out_of_line(StoredJob::of_request(host, job, ledger)).await?;
    let trusted = access.typed_urls().map(String::from).collect();
    let mut program = Program { trusted, options: access.options, ..Program::default() };
    anchor_folders(host, &mut program).await?;
    let shares = pairs::blocks(&table, pairs)?;
    let (recipe, table) = (Frozen::new(&program), Some(table));
    plan.add(
        PlannedRun {
            recipe,
            entries: None,
            grids: Vec::new(),
            table,
            skipped: Vec::new(),
            raster: None,
            tile_size: None,
        },
        shares,
        job,
    )?;
    Ok((plan, Summary { warnings, ..Summary::default() }))
}

pub async fn of_recipe<H: Host>(
    host: &H,
    job: &Job,
    division: &Division,
    ledger: &Rc<Ledger>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(PlanFile, Summary)> {
    let (sizes, mut plan) = (division.sizes()?, PlanFile::default());
    let mut programs = out_of_line(recipe::resolve(host, job, false, ledger)).await?;
    let boxes = Boxes::of(&programs);
    let plan_box = async |index: usize| {
        programs[index].saves_files = division.download;
        let (run, shares, summary) =
            out_of_line(of_program(host, &mut programs[index], sizes, observer)).await?;
        plan.add(run, shares, job).map(|()| summary)
    };
    let summary = each_box(host, boxes, ledger, plan_box).await?;
    Ok((plan, summary))
}

async fn of_program<H: Host>(
    host: &H,
    program: &mut Program,
    [tile_size, pairs]: [u32; 2],
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(PlannedRun, Vec<(Share, String)>, Summary)> {
    anchor_folders(host, program).await?;
    let options = RunOptions { outputs: program.outputs(), ..RunOptions::split(&program.options)?.0 };
    let starts_with_raster_hook = starts_with_raster_hook(program);
    let zonal = if starts_with_raster_hook { None } else { take_zonal_hook(program)? };
    let program = &*program;
    program.passes.iter().try_for_each(grid::check_divisible)?;
    if program.calls().any(|call| call.as_pipeline().is_some()) {
        fail!(InvalidArgument, "`pipeline` cannot be split; plan the child recipe on its own");
    }
    let host = &program.host(host)?;
    if options.discover_only || options.preview.is_some() || program.is_dry_run() {
        fail!(InvalidArgument, "a dry run or a preview has nothing to split");
    }
    if let Some(call) = program.calls().find(|call| call.needs_whole_run()) {
        fail!(
            InvalidArgument,
            "`{}` cannot be split by tile; divide the region into boxes instead",
            call.name
        );
    }
    host.create_folder(options.outdir.as_deref().unwrap_or_default()).await?;
    // Existing outputs are not refused here. The merge checks that, and loses no work by refusing.
    let replacing = RunOptions { overwrite: true, outdir: options.outdir.clone(), ..RunOptions::default() };
    out_of_line(streaming::check_outputs(host, program, &replacing)).await?;
    if starts_with_raster_hook {
        return out_of_line(of_raster_hook(host, program, &options, tile_size, observer)).await;
    }
    let Found { entries, inputs, table, mut summary } = match program.as_plain_inputs() {
        Some(inputs) => Found { inputs, ..Found::default() },
        None => out_of_line(find(host, program, &options, zonal.as_ref(), observer)).await?,
    };
    summary.warnings.splice(..0, program.warnings.clone());
    let (skipped, mut grids) = (summary.skipped.clone(), Vec::new());
    let mut shares = table.as_ref().map_or(Ok(Vec::new()), |table| pairs::blocks(table, pairs))?;
    let mut all = Passes::new(program, summary);
    out_of_line(streaming::check_per_file_rules_of(host, program, &inputs)).await?;
    for pass in &program.passes {
        let job = streaming::job_of(program, pass, &inputs);
        if !job.inputs.is_empty() {
            let planned =
                out_of_line(GridPlan::new(host, job, &options.outputs, grids.len(), tile_size, observer))
                    .await;
            let own = planned.map(|(grid, tiles, own)| {
                grids.push(grid);
                shares.extend(tiles);
                own
            });
            all.add(pass.module, own)?;
        }
    }
    let summary = all.finish()?;
    if shares.is_empty() {
        fail!(NoData, "no entry is left for the stream hooks to read");
    }
    Ok((
        PlannedRun {
            recipe: Frozen::new(program).trusting(host.private_buckets()),
            entries,
            grids,
            table,
            skipped,
            raster: None,
            tile_size: Some(tile_size),
        },
        shares,
        summary,
    ))
}

/// Whether the recipe reads no points, and comes to a raster hook before any `zonal`.
fn starts_with_raster_hook(program: &Program) -> bool {
    let mut calls = program.late_calls().map(|(_, call)| call).take_while(|call| call.as_zonal().is_none());
    !program.streams && calls.any(|call| call.has_patches())
}

/// Runs the recipe as far as its first raster hook, which the tasks stand in for.
async fn of_raster_hook<H: Host>(
    host: &Remote<'_, H>,
    program: &Program,
    options: &RunOptions,
    tile_size: u32,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(PlannedRun, Vec<(Share, String)>, Summary)> {
    let shared = SharedObserver::new(observer);
    let (cx, mut items) = (&Running::new(host, program, options, &shared).await?, Vec::new());
    let gathered = out_of_line(gather(cx, &mut items, &|question| shared.confirm(question))).await;
    let (so_far, sharing) = (gathered.map(|()| Summary::default()), Sharing { tile_size, least_tasks: 1 });
    let (mut summary, Some(round)) =
        out_of_line(run_late_hooks(cx, items, so_far, None, Some(sharing))).await?
    else {
        fail!(NoData, "no raster is left for the tasks to read")
    };
    summary.warnings.splice(..0, program.warnings.clone());
    let (run, shares) = PlannedRun::of_round(Frozen::new(program), round, tile_size);
    Ok((run, shares, summary))
}

async fn anchor_folders(host: &impl Host, program: &mut Program) -> Result<()> {
    let (RunOptions { outdir, shared_cache, config, grids, .. }, _) = RunOptions::split(&program.options)?;
    for (name, folder) in [("outdir", outdir.or(Some(".".to_owned()))), ("sharedCache", shared_cache)] {
        if let Some(folder) = folder {
            program.options.insert(name.to_owned(), anchored(host, &folder).await?.into());
        }
    }
    if let Some(grids) = grids {
        let mut folders = Vec::new();
        for folder in grids.parted_at(&[]) {
            folders.push(anchored(host, &folder).await?);
        }
        program.options.insert("grids".to_owned(), json!(folders));
    }
    for (index, folder) in config.iter().enumerate() {
        program.options["config"][index] = json!(anchored(host, folder).await?);
    }
    Ok(())
}

/// A recipe that reads no points is split at its `zonal` hook, which the tasks stand in for.
fn take_zonal_hook(program: &mut Program) -> Result<Option<ZonalArgs>> {
    if program.streams {
        return Ok(None);
    }
    let is_late = |call: &Call| call.stage > HookStage::Stream;
    let first = program.scoped_calls().filter(|(_, call)| is_late(call)).min_by_key(|(_, call)| call.stage);
    let Some(place) = program.hooks.iter().position(|call| call.as_zonal().is_some()) else {
        fail!(
            InvalidArgument,
            "only grids, raster tools and a global `zonal` can be split, and the recipe has none"
        )
    };
    if let Some((_, first)) = first.filter(|(_, first)| !std::ptr::eq(*first, &program.hooks[place])) {
        fail!(
            InvalidArgument,
            "`{}` would run in the merge, after the tasks; put it after `zonal`",
            first.name
        );
    }
    options::parse("argument", &program.hooks.remove(place).args).map(Some)
}

async fn find<H: Host>(
    host: &Remote<'_, H>,
    program: &Program,
    options: &RunOptions,
    zonal: Option<&ZonalArgs>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Found> {
    let shared = SharedObserver::new(observer);
    let (cx, mut items) = (&Running::new(host, program, options, &shared).await?, Vec::new());
    let found = async {
        out_of_line(gather(cx, &mut items, &|question| shared.confirm(question))).await?;
        let Some(zonal) = zonal else {
            return Ok(Found { inputs: streaming::inputs_among(cx, &items)?.0, ..Found::default() });
        };
        let target = zonal.target(cx);
        Target { overwrite: true, ..target.clone() }.create(host).await?;
        let target = Target { overwrite: zonal.overwrite, ..target };
        let table =
            StoredJob::new(host, zonal.job(cx, &items, None).await?, &zonal.aois, Some(target)).await?;
        Ok::<_, swathe_core::Error>(Found { table: Some(table), ..Found::default() })
    };
    match found.await {
        Ok(found) => {
            let notes = cx.notes.replace(Notes::new(false));
            let (warnings, outputs) = (notes.warnings(), cx.outputs.take());
            let entries = items.into_iter().map(|item| Item { fields: item.for_log(), ..item }).collect();
            let summary = Summary {
                warnings,
                advice: notes.advice(),
                outputs,
                skipped: notes.skipped,
                ..Summary::default()
            };
            Ok(Found { entries: Some(entries), summary, ..found })
        }
        Err(error) => {
            out_of_line(log_failure(cx, &error, items)).await;
            Err(error)
        }
    }
}
