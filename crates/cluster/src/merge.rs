//! Checking that every task is done for the present inputs, and then finishing the run.

use std::{collections::HashMap, rc::Rc};

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{ErrorCode, HookStage, Host, Result, counted, ordered, out_of_line};
use swathe_hooks::collection::ZonalArgs;
use swathe_job::{
    job::Job,
    observer::{Observer, SharedObserver},
    options::RunOptions,
    summary::Summary,
};
use swathe_recipes::{
    recipe::Program,
    stages::{Boxes, Passes, Running, each_box, streaming},
};
use swathe_remote::{Ledger, Remote};
use swathe_sources::{identity::identity, input::LOOKUPS};

use crate::{
    division::Division,
    pairs,
    plan_file::{PlanFile, PlannedRun},
    rasters::{DoneTasks, Round, Sharing, run_late_hooks},
    results::{Results, Status},
    task::{PlanTask, Share},
};

const FILES_NAMED: usize = 5;

/// With a `next` plan, each run stops at a raster hook that is worth sharing, and adds that hook's tasks to it.
pub async fn merge<H: Host>(
    host: &H,
    plan: &PlanFile,
    results: &Results<'_, H>,
    job: &Job,
    ledger: &Rc<Ledger>,
    mut next: Option<&mut PlanFile>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let mut programs = Vec::new();
    for run in &plan.runs {
        programs.push(Program { ledger: ledger.clone(), ..run.recipe.for_merge(host, &job.options).await? });
    }
    out_of_line(check_ready(host, plan, results, &programs)).await?;
    let merge_box = async |index: usize| {
        let tasks: Vec<_> = plan.tasks.iter().enumerate().filter(|(_, task)| task.run == index).collect();
        let (run, program) = (&plan.runs[index], &programs[index]);
        let [tile_size, _] = Division { tile_size: run.tile_size, ..Division::default() }.sizes()?;
        let (host, sharing) =
            (program.host(host)?, next.is_some().then_some(Sharing { tile_size, least_tasks: 2 }));
        let (summary, round) =
            out_of_line(merge_run(&host, run, program, &tasks, results, sharing, observer)).await?;
        if let Some((next, round)) = next.as_mut().zip(round) {
            let (run, shares) = PlannedRun::of_round(run.recipe.clone(), round, tile_size);
            next.push(run, shares)?;
        }
        Ok(summary)
    };
    each_box(host, Boxes::of(&programs), ledger, merge_box).await
}

async fn check_ready<H: Host>(
    host: &H,
    plan: &PlanFile,
    results: &Results<'_, H>,
    programs: &[Program],
) -> Result<()> {
    let (mut statuses, mut changed) = (results.statuses(&plan.tasks).await?, HashMap::new());
    for (run, program) in plan.runs.iter().zip(programs) {
        let host = &program.host(host)?;
        let of_grids =
            run.grids.iter().flat_map(|grid| &grid.sources).map(|source| (&*source.path, &*source.file));
        let look = |(path, planned): (&str, &str)| {
            let (path, planned) = (path.to_owned(), planned.to_owned());
            let future = async move {
                let is_same = match host.inspect(&path).await? {
                    Some(entry) => identity(host, &entry).await? == planned,
                    None => false,
                };
                Ok::<_, swathe_core::Error>((!is_same).then_some(path))
            };
            swathe_core::Task { bytes: 0, future }
        };
        let of_rasters = run.raster.iter().flat_map(|raster| raster.files(None));
        let files = of_grids.chain(run.table.iter().flat_map(|table| table.files())).chain(of_rasters);
        let found: Vec<_> = ordered(stream::iter(files).map(look), LOOKUPS).try_collect().await?;
        let before = changed.len();
        changed.extend(found.into_iter().flatten().zip(before..));
    }
    for (task, status) in plan.tasks.iter().zip(&mut statuses) {
        if *status == Status::Done
            && paths_of(&plan.runs[task.run], task).any(|path| changed.contains_key(path))
        {
            *status = Status::Stale;
        }
    }
    let mut faults = Vec::new();
    for (wanted, word) in [(Status::Missing, "missing"), (Status::Stale, "stale")] {
        let numbers: Vec<_> = (0..statuses.len()).filter(|&number| statuses[number] == wanted).collect();
        let verb = if numbers.len() == 1 { "is" } else { "are" };
        let count = counted(statuses.len() as u64, "task");
        faults.extend(
            (!numbers.is_empty())
                .then(|| format!("{} of {count} {verb} {word}: {}", numbers.len(), ranges(&numbers))),
        );
    }
    let mut changed: Vec<_> = changed.into_iter().collect();
    changed.sort_by_key(|(_, order)| *order);
    let mut names: Vec<_> = changed.iter().take(FILES_NAMED).map(|(path, _)| path.clone()).collect();
    names.extend((changed.len() > FILES_NAMED).then(|| format!("{} more", changed.len() - FILES_NAMED)));
    faults.extend(
        (!names.is_empty()).then(|| format!("{} changed after planning, so plan again", names.join(", "))),
    );
    if faults.is_empty() { Ok(()) } else { Err(ErrorCode::NotFound.error(faults.join("; "))) }
}

/// The files that a task reads.
fn paths_of<'a>(run: &'a PlannedRun, task: &'a PlanTask) -> Box<dyn Iterator<Item = &'a str> + 'a> {
    match &task.share {
        Share::Tile(tile) => {
            Box::new(tile.sources.iter().map(|&place| &*run.grids[tile.grid].sources[place].path))
        }
        Share::Band(band) => Box::new(
            run.raster.iter().flat_map(|raster| raster.files(Some(band.output))).map(|(path, _)| path),
        ),
        Share::Pairs(block) => {
            Box::new(run.table.iter().flat_map(|table| table.paths(block.rasters.clone())))
        }
    }
}

/// Ascending numbers as Slurm's `--array` takes them: `0,4-6`.
pub fn ranges(numbers: &[usize]) -> String {
    let show = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(show).collect::<Vec<_>>().join(",")
}

async fn merge_run<H: Host>(
    host: &Remote<'_, H>,
    run: &PlannedRun,
    program: &Program,
    tasks: &[(usize, &PlanTask)],
    results: &Results<'_, H>,
    sharing: Option<Sharing>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Summary, Option<Round>)> {
    let (options, _) = RunOptions::split(&program.options)?;
    if let Some(folder) = &options.outdir {
        host.create_folder(folder).await.map_err(|error| error.in_file(folder))?;
    }
    if let Some(plan) = &run.raster {
        let (shared, done) = (SharedObserver::new(observer), DoneTasks { plan, tasks, results });
        let (cx, items) =
            (&Running::new(host, program, &options, &shared).await?, run.entries.clone().unwrap_or_default());
        cx.note_inputs(items.iter())?;
        return out_of_line(run_late_hooks(cx, items, Ok(Summary::default()), Some(done), sharing)).await;
    }
    out_of_line(streaming::check_outputs(host, program, &options)).await?;
    let merged = async {
        let table = match &run.table {
            Some(table) => {
                out_of_line(pairs::merge(
                    host,
                    table,
                    &options,
                    tasks,
                    results,
                    &SharedObserver::new(observer),
                ))
                .await?
            }
            None => Summary::default(),
        };
        let mut all = Passes::new(program, table);
        for (index, grid) in run.grids.iter().enumerate() {
            all.add(
                grid.module(program),
                out_of_line(grid.merge(host, program, index, tasks, results, observer)).await,
            )?;
        }
        all.finish()
    };
    let mut merged = merged.await;
    let Some(mut items) = run.entries.clone() else { return Ok((merged?, None)) };
    let shared = SharedObserver::new(observer);
    let cx = &Running::new(host, program, &options, &shared).await?;
    cx.notes.borrow_mut().skipped.clone_from(&run.skipped);
    if run.table.is_none() {
        let (_, places) = streaming::inputs_among(cx, &items)?;
        merged = streaming::record(cx, &mut items, &places, merged);
    } else if let Ok(summary) = &mut merged {
        for table in std::mem::take(&mut summary.outputs) {
            ZonalArgs::record(cx, &mut items, &table, &std::mem::take(&mut summary.warnings));
        }
        cx.add_history(&mut items, "zonal", HookStage::Collection);
    }
    out_of_line(run_late_hooks(cx, items, merged, None, sharing)).await
}
