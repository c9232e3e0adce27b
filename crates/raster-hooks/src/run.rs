//! Running a raster hook: finding its DEMs, writing the output of each, and recording those in the
//! run.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
};

use futures::{StreamExt, TryStreamExt};
use serde_json::Value;
use swathe_core::{HookStage, Host, Limits, Result, deferred, fail, out_of_line, paths};
use swathe_entries::{
    context::Context,
    item::Item,
    recipe::{READER_FIELDS, REWRITTEN},
};
use swathe_formats::table::csv_line;
use swathe_job::{job::Input, secrets::shown, summary::Summary, target::Target};
use swathe_products::dem::{
    operation::{Layer, ReportSums, Table},
    patches::EncodedPatches,
    unit::EncodedLayer,
    zones::Sums,
};
use swathe_products::write_raster::Destination;
use swathe_spill::budget::Budget;

use super::{
    dem::is_outside_region,
    format::Format,
    hook::{AnyRasterHook, STEM},
    labels::relabel_made,
    prepared::{Prepared, RasterJob, SharedFiles},
    taken::{dem_of, dems_of, made_dems, raster_input, second_input, settle_rasters},
    targets::settle_targets,
    whole::WholeRun,
};

/// The extensions of DEMs. Where there are several entries, the others are taken for metadata or
/// points.
const RASTER_ENDINGS: [&str; 12] =
    ["tif", "tiff", "gtif", "cog", "bag", "nc", "nc4", "grd", "img", "vrt", "hgt", "asc"];
/// Two DEMs at a time keep the workers busy while one of them is opened or committed.
const SIDE_BY_SIDE: usize = 2;

/// The results that the tasks of a plan have stored, for its merge. Each DEM is known by the name of its output.
pub trait StoredPatches {
    /// The range of heights that the tasks were given.
    fn height_range(&self, output: &str) -> Option<[f32; 2]>;
    /// Every stored patch in order, or `None` if the DEM had no tasks. `is_rounded` is set if a
    /// task met a height that `f32` cannot hold.
    fn patches<'a>(&'a self, output: &'a str, is_rounded: &'a Cell<bool>) -> Option<EncodedPatches<'a>>;
}

/// The DEMs that a hook takes.
pub struct RasterJobs {
    pub jobs: Vec<RasterJob>,
    /// Whether the DEMs are the entries themselves, as opposed to grids made from their points.
    are_entries: bool,
}

/// One use of a hook.
pub struct RasterRun<'a, 'run, H: Host> {
    pub cx: &'a Context<'run, H>,
    pub hook: &'a (dyn AnyRasterHook + 'static),
    /// In a plan's merge, the tasks' results, which are used instead of computing the patches.
    pub stored: Option<&'a dyn StoredPatches>,
}

/// The tables that wait to be reported, by the name of their output, since DEMs may finish in any order.
type Reports = RefCell<BTreeMap<String, (ReportSums, Sums)>>;

impl<H: Host> RasterRun<'_, '_, H> {
    /// Runs the hook on each DEM. `items` includes the entries that have failed.
    pub async fn apply(&self, items: &mut Vec<Item>) -> Result<()> {
        let files = out_of_line(SharedFiles::load(self.cx, self.hook)).await?;
        let (RasterJobs { jobs, are_entries }, reports) =
            (out_of_line(self.jobs(items)).await?, Reports::default());
        if are_entries {
            out_of_line(self.apply_to_entries(items, &jobs, &files, &reports)).await?;
        } else {
            for job in &jobs {
                let written = out_of_line(self.write(job, &files, Budget::of(self.cx.host), &reports)).await;
                written.map_err(|error| error.in_file(&job.dem))?;
                self.cx.outputs.borrow_mut().push(job.target.name.clone());
            }
            self.record_made(items, &jobs);
        }
        let mut summary = Summary::default();
        reports.into_inner().into_values().try_for_each(|(report, sums)| report(sums, &mut summary))?;
        self.cx.reported.borrow_mut().add_reported(summary);
        Ok(())
    }

    /// Finds the DEMs, and checks that their outputs can be told apart.
    pub async fn jobs(&self, items: &[Item]) -> Result<RasterJobs> {
        let Self { cx, hook, .. } = *self;
        if cx.options.discover_only || items.iter().all(Item::has_failed) {
            return Ok(RasterJobs { jobs: Vec::new(), are_entries: false });
        }
        // Ahead of the stream nothing is gridded yet, and the entries that are not rasters go on as they are.
        let is_early = cx.step.get().0 == HookStage::File;
        let (second, made) = (hook.other_inputs()?.second_raster, made_dems(cx, items).filter(|_| !is_early));
        let target_for = |dem: &str| cx.target(&hook.output_for(dem), hook.options().overwrite);
        let (are_entries, mut jobs) = (made.is_none(), Vec::new());
        for dem in made.into_iter().flatten() {
            let target = match hook.options().output {
                Some(_) => target_for(&dem),
                None => Target { name: hook.output_beside(&dem), ..target_for(&dem) },
            };
            let [input, second] = [Some(dem.clone()), second.clone()]
                .map(|path| Some(Input { path: path?, ..Input::default() }));
            jobs.push(RasterJob { dem, input: input.unwrap_or_default(), is_made: true, second, target });
        }
        if are_entries {
            let second = second.map(|path| second_input(cx, path)).transpose()?;
            let is_dem = |item: &&Item| {
                let ending = paths::extension(item.name());
                RASTER_ENDINGS.contains(&&*ending) || !is_early && items.len() == 1
            };
            for item in items.iter().filter(is_dem).filter(|item| !item.has_failed()) {
                let (dem, is_made) = (item.path().to_owned(), dems_of(&cx.recipe, item).next().is_some());
                let (input, target) = (raster_input(cx, item)?, target_for(&dem));
                jobs.push(RasterJob { dem, input, is_made, second: second.clone(), target });
            }
            if jobs.is_empty() && !is_early {
                fail!(NoData, "there is no DEM; put `grid` or `multi_stack` before it, or give it rasters");
            }
            out_of_line(settle_targets(cx, hook, items, &mut jobs)).await?;
            check_targets(cx, &jobs).await?;
            let found = jobs.iter().filter(|job| !job.is_made).map(|job| job.input.clone()).chain(second);
            let settled = out_of_line(settle_rasters(cx, &Vec::from_iter(found))).await?;
            for input in jobs.iter_mut().flat_map(|job| job.second.iter_mut().chain([&mut job.input])) {
                *input = settled.input(std::mem::take(input));
            }
        } else {
            out_of_line(settle_targets(cx, hook, items, &mut jobs)).await?;
            check_targets(cx, &jobs).await?;
        }
        Ok(RasterJobs { jobs, are_entries })
    }

    async fn apply_to_entries(
        &self,
        items: &mut Vec<Item>,
        jobs: &[RasterJob],
        files: &SharedFiles,
        reports: &Reports,
    ) -> Result<()> {
        let (cx, hook, side_by_side) = (self.cx, self.hook, jobs.len().clamp(1, SIDE_BY_SIDE));
        let (budget, by_path) = (
            Budget::of(cx.host).shared(side_by_side as u64),
            HashMap::<_, _>::from_iter(jobs.iter().map(|job| (&*job.dem, job))),
        );
        let (outside, is_early) = (Cell::new(0), cx.step.get().0 == HookStage::File && cx.recipe.streams);
        let work = async |item: &mut Item| {
            let Some(job) = by_path.get(item.path()) else { return Ok(None) };
            match out_of_line(self.write(job, files, budget, reports)).await {
                // The stream passes over it, and says so if nothing else is inside.
                Err(error) if is_early && is_outside_region(&error) => return Ok(None),
                Err(error)
                    if is_outside_region(&error) && outside.replace(outside.get() + 1) + 1 < jobs.len() =>
                {
                    cx.warn(&job.dem, "it is outside the region, so nothing is made of it");
                    return Ok(None);
                }
                written => written?,
            }
            let old = shown(item.location());
            if hook.kind().is_dem {
                *item = item.derive(&paths::absolute(cx.host, &job.target.name).await?);
            }
            if is_early || hook.other_inputs()?.warp.is_some() {
                item.fields.retain(|key, _| !READER_FIELDS.contains(&key.as_str()));
                // Rules name the file that the entry was at first.
                item.fields.entry(REWRITTEN).or_insert(old.into());
            }
            hook.record(item, &job.target.name);
            Ok(None)
        };
        cx.each_within(Limits { tasks: side_by_side, bytes: u64::MAX }, items, work).await?;
        let made = items.iter().filter(|item| !item.has_failed()).flat_map(Item::artifacts);
        cx.outputs
            .borrow_mut()
            .extend(made.filter(|(name, _)| *name == hook.name()).map(|(_, path)| path.to_owned()));
        Ok(())
    }

    /// Records the outputs as artifacts of the entries that were gridded, and updates the run's
    /// latest DEM.
    fn record_made(&self, items: &mut [Item], jobs: &[RasterJob]) {
        let only = if let [only] = jobs { Some(only) } else { None };
        let by_path = HashMap::<_, _>::from_iter(jobs.iter().map(|job| (&*job.dem, job)));
        for item in items.iter_mut().filter(|item| !item.has_failed()) {
            if let Some(job) = only.or_else(|| by_path.get(dem_of(&self.cx.recipe, item)?).copied()) {
                self.hook.record(item, &job.target.name);
            }
        }
        if let (Some(latest), Some(only), true) =
            (&mut *self.cx.latest_dem.borrow_mut(), only, self.hook.kind().is_dem)
        {
            latest.clone_from(&only.target.name);
        }
    }

    async fn write(
        &self,
        job: &RasterJob,
        files: &SharedFiles,
        budget: Budget,
        reports: &Reports,
    ) -> Result<()> {
        let (cx, hook, name) = (self.cx, self.hook, &*job.target.name);
        if let Some(labels) = hook.other_inputs()?.labels.filter(|_| job.is_made)
            && out_of_line(relabel_made(cx, &job.input.path, &job.target, &labels)).await?
        {
            return Ok(());
        }
        if let Some(work) = hook.other_inputs()?.whole {
            let run = WholeRun { cx, hook, job, polygons: files.polygons.as_ref(), budget };
            return deferred(|| run.write(work)).await;
        }
        let known_range = self.stored.and_then(|stored| stored.height_range(name));
        let Prepared { patches: source, format, table, .. } =
            out_of_line(job.prepare(cx, hook, files, known_range)).await?;
        let (work, sums) = (&source.work, RefCell::new(Sums::new(&source.zones)));
        let (file, progress) =
            (job.target.create(cx.host).await?, &mut |progress| cx.watcher.progress(progress));
        let destination = Destination { host: cx.host, file, name, budget, progress };
        let (gives_lines, had_cells) = (matches!(format, Format::Lines(_)), Cell::new(false));
        let write = async |patches: EncodedPatches<'_>| {
            let patches = patches.inspect_ok(|patch| {
                sums.borrow_mut().add(&patch.sums);
                // A patch with no valid cell is passed over, and so has no tiles.
                had_cells.set(had_cells.get() || matches!(patch.layer, EncodedLayer::Tiles(_)));
            });
            let patches = patches.boxed_local();
            match format {
                Format::Cog(description) => out_of_line(destination.write_cog(description, patches)).await,
                Format::Png { is_in_color } => {
                    out_of_line(destination.write_png(work, is_in_color, patches)).await
                }
                Format::Lines(printer) => out_of_line(destination.write_lines(work, &printer, patches)).await,
                Format::Csv => {
                    let text = || table.iter().map(|table| csv(table, &sums.borrow())).collect();
                    out_of_line(destination.write_table(work, patches, text)).await
                }
            }
        };
        let written = match self.stored.and_then(|stored| stored.patches(name, &source.is_rounded)) {
            Some(patches) => write(patches).await?,
            None => out_of_line(source.compute(cx.host, 0..work.size[1], budget, write)).await?,
        };
        let dem = source.sources[0].name();
        if written.valid == 0 {
            let keeps_heights = matches!(work.operation.produces().layer, Some(Layer::Heights));
            let cause = match source.sources.get(1).filter(|_| !keeps_heights) {
                Some(second) => format!("it shares no valid cell with {}", second.name()),
                None if gives_lines => "no line crosses it".to_owned(),
                None if had_cells.get() => format!("`{}` leaves none of its cells", hook.name()),
                None => "it has no valid cell".to_owned(),
            };
            let place = if work.region.is_some() || cx.region.is_some() { " in the region" } else { "" };
            cx.warn(dem, &format!("{cause}{place}, so {name} is empty"));
        }
        if hook.kind().is_dem && source.is_rounded.get() {
            cx.warn(dem, &format!("its heights are rounded to float32 in {name}"));
        }
        let transform = source.alignment.as_ref().and_then(|alignment| alignment.transform.as_ref());
        let warping = source.warp.as_ref().map(|warp| warp.transform()).transpose()?.flatten();
        let mut transforms =
            Vec::from_iter(transform.or(warping.as_ref()).map(|own| own.description().to_owned()));
        if let Some(shift) = source.height_change.as_ref().and_then(|change| change.shift.as_ref()) {
            transforms.extend(shift.descriptions());
            shift.warnings().iter().for_each(|warning| cx.warn(dem, warning));
        }
        cx.reported.borrow_mut().add_reported(Summary { transforms, ..Summary::default() });
        if let Some(Table { finish_row, report, .. }) = table {
            let mut sums = sums.into_inner();
            sums.finish(finish_row);
            reports.borrow_mut().insert(name.to_owned(), (report, sums));
        }
        Ok(())
    }
}

/// The table as CSV: a row for each zone, and then one for the whole DEM.
fn csv(table: &Table, sums: &Sums) -> String {
    let whole = Value::from("all");
    let rows = sums.zones.iter().map(|zone| (&zone.label, &zone.sums)).chain([(&whole, &sums.whole)]);
    let line = |(label, sums): (&Value, &Vec<f64>)| {
        let figures = Vec::from_iter((table.finish_row)(sums).into_iter().map(Value::from));
        csv_line([label].into_iter().chain(&figures))
    };
    [format!("label,{}\n", table.columns.join(","))].into_iter().chain(rows.map(line)).collect()
}

/// Fails if an output would replace another output or an input.
async fn check_targets<H: Host>(cx: &Context<'_, H>, jobs: &[RasterJob]) -> Result<()> {
    let names: Vec<_> = jobs.iter().map(|job| job.target.name.clone()).collect();
    let Some([first, second]) = cx.host.reserve(&names).await? else { return Ok(()) };
    fail!(
        InvalidArgument,
        "{} and {} would both be written to {}; each DEM needs its own name, and `output` needs {STEM}",
        jobs[first].dem,
        jobs[second].dem,
        names[second]
    )
}
