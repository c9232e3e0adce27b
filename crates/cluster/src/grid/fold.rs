//! A task's sums, and the grid that all of them make.

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Extent, Host, Result, fail, out_of_line};
use swathe_engine::{outcome::Outcome, planner::Planner, reading::ChunkCrs, tally::Tally, work::PlannedStep};
use swathe_job::{
    distinct::Distinct,
    notes::Notes,
    observer::{Observer, Progress, Stage},
    summary::{PassedOver, SourceCount, Summary},
};
use swathe_products::{
    grid_parts::{CellValues, Finished},
    gridder::{GridFold, GridWorks, KeepCells, write_grid},
    sums::Sums,
};
use swathe_recipes::recipe::Program;
use swathe_remote::{Entered, Remote};
use swathe_sources::source::Source;
use swathe_spill::{budget::Budget, checksummed::FrameWriter};

use super::{Arranged, GridPlan, reach::Tiling, treated_otherwise};
use crate::{
    results::{Results, frames_of},
    task::{Task, Tile},
};

/// What a task stores ahead of its sums.
#[derive(Serialize, Deserialize)]
struct Report {
    tally: Tally,
    /// The points read and used, of each of its sources.
    counts: Vec<[u64; 2]>,
    /// The digest of what was done to each of them.
    works: Vec<String>,
    warnings: Vec<String>,
}

impl GridPlan {
    /// `None` if it was done already.
    pub async fn do_task<H: Host>(
        &self,
        host: &Remote<'_, H>,
        program: &Program,
        (task, tile): (&Task, &Tile),
        results: &Results<'_, H>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Option<Summary>> {
        let is_own = |place: &usize| tile.sources.binary_search(place).is_ok();
        let places: Vec<_> =
            (0..self.sources.len()).filter(|at| self.sources[*at].is_model || is_own(at)).collect();
        let (mut run, hooks) = out_of_line(self.open(host, &program.options, &places)).await?;
        let mut planner = Planner::new(&mut run);
        let Arranged { definition, works: GridWorks { mut works, placed }, digests } =
            out_of_line(self.arrange(host, &hooks, &mut planner, &places)).await?;
        if results.is_done(task).await? {
            return Ok(None);
        }
        let digests = digests.into_iter().zip(&places);
        let digests = digests.filter(|(_, place)| is_own(place)).map(|(digest, _)| digest).collect();
        // Planning has given the warnings so far.
        *planner.notes = Notes::new(planner.notes.ignore_failures);
        let bounds = planner.bounds.clone();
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
        for ((work, pipeline), placed) in works.iter_mut().zip(&planner.pipelines).zip(placed) {
            // The pipeline's steps now hold what the early passes found.
            work.steps.clone_from(&pipeline.steps);
            work.steps.insert(
                placed,
                PlannedStep::plain(KeepCells { lattice: definition.lattice, cells: tile.cells }),
            );
        }
        let sums = Sums::new(host, hooks.gridding.statistic, planner.held_by_fold(host)?);
        let mut fold = Some(GridFold { sums, growing: None });
        let outcome = planner.read(host, works, ChunkCrs::OfSource, &mut fold, observer).await?;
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
                let [planned, needed] =
                    [claimed, seen.extent].map(|extent| tiling.reached(pipeline, &[extent]));
                if !needed.is_ok_and(|needed| planned.is_ok_and(|planned| needed.is_subset(&planned))) {
                    return Err(strayed(claimed, seen.extent).in_file(pipeline.name()));
                }
            }
        }
        let Some(GridFold { mut sums, .. }) = fold else { fail!(Internal, "a task's sums have gone") };
        // What one task passes over, another reads.
        let tally = Tally { passed_over: PassedOver::default(), ..outcome.tally };
        let report = Report { tally, counts, works: digests, warnings: planner.notes.warnings() };
        let store = async |file: &mut FrameWriter<Entered<H::Output>>| {
            file.value(&report).await?;
            sums.store(file).await
        };
        results.store(task, store).await?;
        Ok(Some(Summary {
            warnings: report.warnings,
            ..report.tally.into_summary(tile.sources.len() as u64)
        }))
    }

    /// `number` is this grid's among those of its run, and each task comes with its own.
    pub async fn merge<H: Host>(
        &self,
        host: &Remote<'_, H>,
        (program, number): (&Program, usize),
        (tasks, results): (&[(usize, &Task)], &Results<'_, H>),
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        let places: Vec<_> = (0..self.sources.len()).collect();
        let (mut run, hooks) = out_of_line(self.open(host, &program.options, &places)).await?;
        let mut planner = Planner::new(&mut run);
        let Arranged { definition, digests, .. } =
            out_of_line(self.arrange(host, &hooks, &mut planner, &places)).await?;

        if self.is_carried_over() {
            let tiles: Vec<_> = tasks.iter().filter_map(|(_, task)| task.tile_of(number)).collect();
            out_of_line(self.check_still_covered(host, &mut planner, &definition, &tiles)).await?;
        }
        let (gridding, budget) = (&hooks.gridding, Budget::of(host).beside_sources(places.len())?);
        let Some(output) = &gridding.output else { fail!(Internal, "a plan's grid has no output") };
        let (mut sums, mut tally) = (Sums::new(host, gridding.statistic, budget.held()), Tally::default());
        let (mut counts, mut warnings) =
            (vec![[0; 2]; places.len()], Distinct::from_iter(planner.notes.warnings()));
        for (done, &(task_number, task)) in (1..).zip(tasks) {
            let Some(tile) = task.tile_of(number) else { continue };
            let entry = results.find(task).await?;
            let read = async {
                let file = results.file(&entry);
                let mut frames = frames_of(&file, task).await?;
                let report: Report = frames.value().await?;
                sums.restore(frames, &Some).await.map(|()| report)
            };
            let report = read.await.map_err(|error| match error.code {
                ErrorCode::Damaged => error.within(format_args!("task {task_number}")).in_file(&entry.name),
                _ => error,
            })?;
            let mut done_to = tile.sources.iter().zip(&report.works);
            if let Some((&place, _)) = done_to.find(|&(&place, work)| *work != digests[place]) {
                return Err(treated_otherwise(&self.sources[place].path));
            }
            tally.add(&report.tally);
            for (&place, [read, used]) in tile.sources.iter().zip(report.counts) {
                counts[place] = [counts[place][0] + read, counts[place][1] + used];
            }
            warnings.extend(report.warnings);
            observer.progress(Progress { stage: Stage::Opening, done, total: tasks.len() as u64 })?;
        }
        Outcome::new(&[(&planner.sources[0], tally.clone())], None)
            .check_used(true)
            .map_err(|error| Error { file: None, ..error })?;

        let window = definition.window(&tally.grid_extent)?;
        let (raster, mut progress) =
            (Finished { values: CellValues::Sums(sums), window }, |progress| observer.progress(progress));
        let written =
            out_of_line(write_grid(host, (gridding, output), definition, raster, budget, &mut progress))
                .await;
        let count = |(source, [read, used]): (&Source, [u64; 2])| SourceCount {
            name: source.name().to_owned(),
            read,
            used,
            extent: Extent::EMPTY,
        };
        let mut sources: Vec<_> = planner.sources.iter().zip(counts).map(count).collect();
        sources.retain(|source| self.skipped.iter().all(|skipped| skipped.file != source.name));
        let files = sources.iter().filter(|source| source.read > 0).count() as u64;
        Ok(Summary {
            grid: Some(written.map_err(|error| error.in_file(&output.name))?),
            outputs: vec![output.name.clone()],
            skipped: self.skipped.clone(),
            sources,
            warnings: warnings.list,
            ..tally.into_summary(files)
        })
    }
}

fn strayed(claimed: Extent, seen: Extent) -> Error {
    ErrorCode::Damaged.error(format!(
        "its header says that its points span {claimed}, but they span {seen}, and the planner relied on the header; \
         give it a sidecar with `swathe index`, and plan again"
    ))
}
