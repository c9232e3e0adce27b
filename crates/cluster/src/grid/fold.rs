//! Running one task of a grid, and merging all tasks' sums or cells into the grid.

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Extent, Host, Lattice, Result, Window, fail, out_of_line};
use swathe_engine::{
    outcome::Outcome,
    planner::Planner,
    reading::ChunkCrs,
    tally::Tally,
    work::{PlannedStep, Work},
};
use swathe_job::{
    distinct::Distinct,
    notes::Notes,
    observer::{Observer, Progress, Stage},
    summary::{PassedOver, SourceCount, Summary},
};
use swathe_products::{
    grid_parts::{CellValues, Finished},
    gridder::{GridFold, GridWorks, KeepCells, mosaic, tiled::nothing_filled, write_grid},
    mosaic::Gathered,
    sums::Sums,
};
use swathe_recipes::recipe::Program;
use swathe_remote::{Entered, Remote};
use swathe_sources::source::Source;
use swathe_spill::{
    budget::Budget,
    checksummed::{FrameReader, FrameWriter},
};
use swathe_tiling::GridCells;

use super::{
    Arranged, GridPlan, Method,
    neighbours::{restore_cells, store_cells},
    processing_changed,
    reach::Tiling,
};
use crate::{
    results::{Results, frames_of},
    task::{GridTile, PlanTask},
};

/// What a task stores ahead of its sums or cells.
#[derive(Serialize, Deserialize)]
struct Report {
    tally: Tally,
    /// The points read and used from each of the task's sources.
    counts: Vec<[u64; 2]>,
    /// The digest of the work that was done on each source.
    works: Vec<String>,
    warnings: Vec<String>,
}

/// What a task stores after its [`Report`].
#[allow(clippy::large_enum_variant, reason = "a task has one")]
enum Computed<'a, H: Host> {
    Sums(Sums<'a, H>),
    Cells(GridCells<'a, H>),
    Samples(Gathered<'a, H>),
}

impl GridPlan {
    /// Runs one task and stores its result. Returns `None` if it was done already.
    pub async fn do_task<H: Host>(
        &self,
        host: &Remote<'_, H>,
        program: &Program,
        task: &PlanTask,
        tile: &GridTile,
        results: &Results<'_, H>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Option<Summary>> {
        let is_own = |place: &usize| tile.sources.binary_search(place).is_ok();
        let places: Vec<_> =
            (0..self.sources.len()).filter(|at| self.sources[*at].is_model || is_own(at)).collect();
        let (mut run, hooks) = out_of_line(self.open(host, &program.options, &places)).await?;
        let mut planner = Planner::new(&mut run);
        let Arranged { definition, method, digests } =
            out_of_line(self.arrange(host, &hooks, &mut planner, &places)).await?;
        if results.is_done(task).await? {
            return Ok(None);
        }
        let digests = digests.into_iter().zip(&places);
        let digests = digests.filter(|(_, place)| is_own(place)).map(|(digest, _)| digest).collect();
        // The warnings so far were already given when planning.
        *planner.notes = Notes::new(planner.notes.ignore_failures);
        let bounds = planner.reading_bounds();
        let tiling = Tiling {
            definition: &definition,
            bounds: bounds.as_ref(),
            size: tile.cells.size[0],
            halo: self.halo,
        };
        for (source, place) in planner.sources.iter().zip(&places) {
            if let Some(part) =
                if is_own(place) { tiling.part(source, &tile.cells) } else { Some(Vec::new()) }
            {
                source.part.get_or_init(|| part);
            }
        }
        planner.run_early_passes(host, observer).await?;
        let (outcome, mut values) = match (method, &self.whole_run) {
            (Method::Mosaic(works), _) => {
                let works = within(works, &planner, definition.lattice, tile.cells);
                let mut gathered = Gathered::new(host, planner.held_by_fold(host)?);
                let outcome = planner.read(host, works, ChunkCrs::OfSource, &mut gathered, observer).await?;
                (outcome, Computed::Samples(gathered))
            }
            (Method::Sums(works), _) => {
                let works = within(works, &planner, definition.lattice, tile.cells);
                let sums = Sums::new(host, hooks.gridding.statistic, planner.held_by_fold(host)?);
                let mut fold = Some(GridFold { sums, growing: None });
                let outcome = planner.read(host, works, ChunkCrs::OfSource, &mut fold, observer).await?;
                let Some(GridFold { sums, .. }) = fold else { fail!(Internal, "a task's sums have gone") };
                (outcome, Computed::Sums(sums))
            }
            (Method::Tiled(grid), Some(whole_run)) => {
                let computing =
                    whole_run.compute(host, &mut planner, grid, &definition, tile.cells, observer);
                out_of_line(computing).await.map(|(outcome, cells)| (outcome, Computed::Cells(cells)))?
            }
            (Method::Tiled(_), None) => {
                fail!(Damaged, "the plan lacks the statistics of its run; plan again")
            }
        };
        if let Some(skipped) = planner.notes.skipped.first() {
            let remedy =
                "other tasks may have used it, so it cannot be skipped; leave it out, and plan again";
            return Err(skipped.code.error(format!("{}; {remedy}", skipped.reason)).in_file(&skipped.file));
        }
        let mut counts = Vec::new();
        for ((pipeline, seen), place) in planner.pipelines.iter().zip(&outcome.sources).zip(&places) {
            if !is_own(place) {
                continue;
            }
            counts.push([seen.read, seen.used]);
            if let Some(claimed) = self.sources[*place].claimed {
                let is_covered = |tiling: Tiling| {
                    let [planned, needed] =
                        [claimed, seen.extent].map(|extent| tiling.reached(pipeline, &[extent]));
                    needed.is_ok_and(|needed| planned.is_ok_and(|planned| needed.is_subset(&planned)))
                };
                if !is_covered(tiling) || self.whole_run.is_some() && !is_covered(tiling.without_halo()) {
                    return Err(outside_claimed_extent(claimed, seen.extent).in_file(pipeline.name()));
                }
            }
        }
        // A file that one task skips is read by another, so skips are not counted.
        let tally = Tally { passed_over: PassedOver::default(), ..outcome.tally };
        let report = Report { tally, counts, works: digests, warnings: planner.notes.warnings() };
        let store = async |file: &mut FrameWriter<Entered<H::Output>>| {
            file.value(&report).await?;
            match &mut values {
                Computed::Sums(sums) => sums.store(file).await,
                Computed::Cells(cells) => store_cells(cells, file).await,
                Computed::Samples(gathered) => gathered.store(file).await,
            }
        };
        results.store(task, store).await?;
        Ok(Some(Summary {
            warnings: report.warnings,
            ..report.tally.into_summary(tile.sources.len() as u64)
        }))
    }

    /// Merges the tasks and writes the grid. `number` is the grid's index in its run, and each task
    /// comes with its number in the plan.
    pub async fn merge<H: Host>(
        &self,
        host: &Remote<'_, H>,
        program: &Program,
        number: usize,
        tasks: &[(usize, &PlanTask)],
        results: &Results<'_, H>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        let places: Vec<_> = (0..self.sources.len()).collect();
        let (mut run, hooks) = out_of_line(self.open(host, &program.options, &places)).await?;
        let mut planner = Planner::new(&mut run);
        let Arranged { definition, method, digests } =
            out_of_line(self.arrange(host, &hooks, &mut planner, &places)).await?;

        if self.is_from_another_release() {
            let tiles: Vec<_> = tasks.iter().filter_map(|(_, task)| task.tile_of(number)).collect();
            out_of_line(self.check_still_covered(host, &mut planner, &definition, &tiles)).await?;
        }
        let (gridding, budget) = (&hooks.gridding, Budget::of(host).beside_sources(places.len())?);
        let Some(output) = &gridding.output else { fail!(Internal, "a plan's grid has no output") };
        let (mut sums, mut tally) = (Sums::new(host, gridding.statistic, budget.held()), Tally::default());
        let (mut counts, mut warnings) =
            (vec![[0; 2]; places.len()], Distinct::from_iter(planner.notes.warnings()));
        let mut gathered = Gathered::new(host, budget.held() / 2);
        for (done, &(task_number, task)) in (1..).zip(tasks) {
            let Some(tile) = task.tile_of(number) else { continue };
            let add_sums = async |frames: FrameReader<'_>| match method {
                Method::Sums(_) => sums.restore(frames, &Some).await,
                Method::Mosaic(_) => gathered.restore(frames).await,
                Method::Tiled(_) => Ok(()),
            };
            let report = read_result(results, task_number, task, add_sums).await?;
            let mut done_to = tile.sources.iter().zip(&report.works);
            if let Some((&place, _)) = done_to.find(|&(&place, work)| *work != digests[place]) {
                return Err(processing_changed(&self.sources[place].path));
            }
            tally.add(&report.tally);
            for (&place, [read, used]) in tile.sources.iter().zip(report.counts) {
                counts[place] = [counts[place][0] + read, counts[place][1] + used];
            }
            warnings.extend(report.warnings);
            observer.progress(Progress { stage: Stage::Opening, done, total: tasks.len() as u64 })?;
        }
        let mut remarks = self.whole_run.iter().flat_map(|whole| whole.remarks.clone()).collect::<Vec<_>>();
        Outcome::new(&[(&planner.sources[0], tally.clone())], None)
            .check_used(true)
            .map_err(|error| Error { file: None, ..error })?;

        let window = definition.window(&tally.grid_extent)?;
        let mut values = CellValues::Sums(sums);
        if let Method::Tiled(grid) = &method {
            // Cells are stored by their position in the grid, which is known only now.
            let bands: Vec<_> = grid.scheme.grid.iter().flat_map(|stage| stage.bands()).collect();
            let mut cells = GridCells::new(host, budget.held(), window, &bands);
            for &(task_number, task) in tasks.iter().filter(|(_, task)| task.tile_of(number).is_some()) {
                read_result(results, task_number, task, async |frames| {
                    restore_cells(&mut cells, frames).await
                })
                .await?;
            }
            if cells.filled_windows().is_empty() {
                return Err(nothing_filled(&tally, &remarks));
            }
            values = CellValues::Computed(cells);
        }
        let (raster, progress) = (Finished { values, window }, &mut |progress| observer.progress(progress));
        let written = if let Method::Mosaic(_) = method {
            let ranks = self.sources.iter().map(|source| source.rank).collect();
            let read = mosaic::Read { gathered, ranks, tally: &mut tally };
            let (written, own) =
                out_of_line(mosaic::finish(host, &planner, gridding, definition, read, progress)).await?;
            remarks.extend(own);
            written
        } else {
            let writing = write_grid(host, gridding, output, definition, raster, budget, progress);
            out_of_line(writing).await.map_err(|error| error.in_file(&output.name))?
        };
        let count = |(source, [read, used]): (&Source, [u64; 2])| SourceCount {
            transforms: Vec::new(),
            name: source.name().to_owned(),
            read,
            used,
            extent: Extent::EMPTY,
        };
        let mut sources: Vec<_> = planner.sources.iter().zip(counts).map(count).collect();
        sources.retain(|source| self.skipped.iter().all(|skipped| skipped.file != source.name));
        let files = sources.iter().filter(|source| source.read > 0).count() as u64;
        Ok(Summary {
            grid: Some(written),
            outputs: vec![output.name.clone()],
            skipped: self.skipped.clone(),
            sources,
            warnings: warnings.list,
            remarks,
            ..tally.into_summary(files)
        })
    }
}

/// The work of a whole grid, for only the points in a task's `cells`.
fn within<'a, S>(
    whole: GridWorks<'a, S>,
    planner: &Planner<'a>,
    lattice: Lattice,
    cells: Window,
) -> Vec<Work<'a, S>> {
    let GridWorks { mut works, placed } = whole;
    for ((work, pipeline), placed) in works.iter_mut().zip(&planner.pipelines).zip(placed) {
        // The pipeline's steps now hold what the early passes found.
        work.steps.clone_from(&pipeline.steps);
        work.steps.insert(placed, PlannedStep::plain(KeepCells { lattice, cells }));
    }
    works
}

/// Gives a task's report, after `take` has had the frames that follow it.
async fn read_result<H: Host>(
    results: &Results<'_, H>,
    task_number: usize,
    task: &PlanTask,
    take: impl AsyncFnOnce(FrameReader<'_>) -> Result<()>,
) -> Result<Report> {
    let entry = results.find(task).await?;
    let read = async {
        let file = results.file(&entry);
        let mut frames = frames_of(&file, task).await?;
        let report: Report = frames.value().await?;
        take(frames).await.map(|()| report)
    };
    read.await.map_err(|error| match error.code {
        ErrorCode::Damaged => error.within(format_args!("task {task_number}")).in_file(&entry.name),
        _ => error,
    })
}

fn outside_claimed_extent(claimed: Extent, seen: Extent) -> Error {
    ErrorCode::Damaged.error(format!(
        "its header says that its points span {claimed}, but they span {seen}, and the plan relied on the header; \
         give it a sidecar with `swathe index`, and plan again"
    ))
}
