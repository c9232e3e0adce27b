//! One run as many tasks, for many machines: planning them, doing one, and merging what they stored.
//!
//! A grid is split by tiles of its cells, a zonal job by blocks of areas and rasters, and a raster hook by bands of
//! rows. Everything that needs the whole, such as writing the GeoTIFF, is left to the merge, which does it with the
//! code of a single run.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod division;
mod frozen;
mod grid;
mod merge;
mod pairs;
mod plan_file;
mod planning;
mod rasters;
mod results;
mod task;

use serde::{Deserialize, Serialize};
use swathe_core::{Host, Result, fail, is_url, out_of_line};
use swathe_job::{
    job::Job,
    observer::{Observer, SharedObserver},
    options::RunOptions,
    summary::Summary,
};
use swathe_recipes::stages::Running;
use swathe_remote::Remote;

pub use self::division::Division;
use self::{plan_file::PlanFile, results::Results};
use crate::task::Share;

/// One step of a split run. Each names the plan's file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// Writes the plan of a recipe.
    Recipe(String, Division),
    /// Writes the plan of a zonal job.
    Zonal(String, Division),
    /// Does one task, counted from 0, unless it is done. Of the job, only the options matter.
    Task(String, usize),
    /// Makes the outputs from the results of all the tasks. Of the job, only the options matter.
    Merge(String),
    /// Merges as far as the next raster hook that is worth sharing, and replaces the plan by one of that hook's tasks.
    /// If there is none, it finishes the run and leaves the plan as it is.
    Next(String),
}

/// What one step of a split run did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SplitSummary {
    /// How many tasks the plan has.
    pub tasks: usize,
    /// After [`Split::Next`], how many tasks the plan now has to be done. With 0, the run is finished.
    pub next_tasks: Option<usize>,
    /// Whether the task had been done already.
    pub was_done: bool,
    /// A merge's counts are the totals of the tasks, some of which decode the same points.
    pub summary: Summary,
}

/// Plans a job, does one task of a plan, or merges its tasks.
pub async fn split<H: Host>(
    host: &H,
    step: &Split,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<SplitSummary> {
    let (Split::Recipe(path, _)
    | Split::Zonal(path, _)
    | Split::Task(path, _)
    | Split::Merge(path)
    | Split::Next(path)) = step;
    if is_url(path) {
        fail!(InvalidArgument, "a plan is a file on a filesystem that its tasks share, not a URL");
    }
    // The user named the plan, so no recipe's fence keeps it out.
    let own = &Remote::new(host, &Job::default())?;
    let mut next = matches!(step, Split::Next(_)).then(PlanFile::default);
    let (plan, summary) = match step {
        Split::Recipe(_, division) | Split::Zonal(_, division) => {
            let file = PlanFile::create(own, path, job).await?;
            own.reserve(std::slice::from_ref(path)).await?;
            let (plan, summary) = match step {
                Split::Zonal(..) => {
                    out_of_line(planning::of_zonal_job(host, job, division, &own.ledger)).await?
                }
                _ => out_of_line(planning::of_recipe(host, job, division, &own.ledger, observer)).await?,
            };
            let plan = out_of_line(plan.save(own, file)).await.map_err(|error| error.in_file(path))?;
            (plan, Some(summary))
        }
        Split::Task(_, number) => {
            let (plan, results) = out_of_line(PlanFile::load(own, path)).await?;
            let done = out_of_line(do_task(host, &plan, &results, *number, job, observer)).await?;
            (plan, done)
        }
        Split::Merge(_) | Split::Next(_) => {
            let (plan, results) = out_of_line(PlanFile::load(own, path)).await?;
            let summary =
                out_of_line(merge::merge(host, &plan, &results, job, &own.ledger, next.as_mut(), observer))
                    .await?;
            (plan, Some(summary))
        }
    };
    let next_tasks = next.as_ref().map(|next| next.tasks.len());
    if let Some(next) = next.filter(|next| !next.tasks.is_empty()) {
        out_of_line(next.replace(own, path)).await.map_err(|error| error.in_file(path))?;
    }
    Ok(SplitSummary {
        tasks: plan.tasks.len(),
        next_tasks,
        was_done: summary.is_none(),
        summary: summary.unwrap_or_default(),
    })
}

/// Runs task `number` of a plan. Returns `None` if it was done already.
async fn do_task<H: Host>(
    host: &H,
    plan: &PlanFile,
    results: &Results<'_, H>,
    number: usize,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Option<Summary>> {
    let Some(task) = plan.tasks.get(number) else {
        fail!(
            InvalidArgument,
            "there is no task {number}; the plan's tasks are 0 to {}",
            plan.tasks.len() - 1
        )
    };
    let run = &plan.runs[task.run];
    let program = match run.raster {
        Some(_) => run.recipe.for_raster_task(host, &job.options).await?,
        None => run.recipe.for_task(&job.options)?,
    };
    let host = &program.host(host)?;
    match (&task.share, &run.table) {
        (Share::Tile(tile), _) => {
            out_of_line(run.grids[tile.grid].do_task(host, &program, task, tile, results, observer)).await
        }
        (Share::Pairs(block), Some(table)) => {
            out_of_line(pairs::do_task(host, table, task, block, results, &SharedObserver::new(observer)))
                .await
        }
        (Share::Band(band), _) => {
            let Some((raster, items)) = run.raster.as_ref().zip(run.entries.as_ref()) else {
                fail!(Damaged, "task {number} belongs to no raster hook")
            };
            let (options, shared) = (RunOptions::split(&program.options)?.0, SharedObserver::new(observer));
            let cx = Running::new(host, &program, &options, &shared).await?;
            out_of_line(raster.do_task(&cx, items, task, band, results)).await
        }
        (Share::Pairs(_), None) => fail!(Damaged, "task {number} belongs to no table"),
    }
}
