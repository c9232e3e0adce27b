//! Zonal statistics: every area against every raster, area by area.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod areas;
mod grid;
mod item;
mod messages;
mod naming;
mod opened;
mod options;
mod runs;
mod schedule;
mod sources;
mod stored;
mod sweep;
mod table;
mod tallies;
mod units;
mod zone;

use std::{cell::RefCell, rc::Rc};

use futures::{FutureExt, channel::oneshot, future::LocalBoxFuture};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Arguments, Error, Grouped, Host, Result, Warning, counted, fail, out_of_line};
use swathe_job::{
    job::{Input, Job},
    notes::Notes,
    observer::{Observer, Progress, Shared, Stage, Watcher},
    options::{RunOptions, names, parse, text_of},
    target::Target,
};
use swathe_raster::zone::Figure;
use swathe_remote::Remote;
use swathe_sources::{
    input::{Settings, check_singled},
    opening::Settled,
    registry::Readers,
};

use self::{areas::Areas, schedule::Schedule, sources::Wanted, table::Table};

pub use self::{
    item::default_asset,
    messages::{zonal_results, zonal_sources},
    options::{Errors, Measuring, Origin, PixelRule, Rules, ZonalOptions},
    schedule::Taker,
    sources::ZonalSource,
    stored::StoredJob,
    sweep::Measured,
    table::Format,
    units::ZoneUnit,
};

/// Options of other runs that would be ignored here.
const NOT_FOR_ZONES: [&str; 4] = ["region", "regionSrs", "ext", "columns"];
/// Reader arguments that place, weigh or choose the points which cells become, and would be ignored too.
const FOR_POINTS: &str = "x_band y_band w_band u_band w u weight_var unc_var weight uncertainty auto_weight \
                          min_weight uncertainty_scale classes classification class_var conf_var extra";

/// Areas and sources whose options have been checked. Nothing has been computed, and pairs are made on demand.
pub struct ZonalJob {
    areas: Areas,
    sources: Vec<ZonalSource>,
    rules: Rules,
    settings: Rc<Settings>,
    /// The run's options, and the URLs that its headers are for.
    access: Job,
    warnings: Vec<String>,
}

/// One area against one source.
#[derive(Clone, Copy)]
pub struct ZonalTask<'a> {
    /// The area's position in its file, from 0.
    pub aoi: usize,
    /// The area's label.
    pub label: &'a Value,
    /// The raster.
    pub source: &'a ZonalSource,
}

/// A figure for each of [`ZonalJob::columns`], or why there are none.
pub type ZonalOutcome = Result<Vec<Figure>>;

/// What a finished zonal job did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ZonalSummary {
    /// The areas read.
    pub areas: u64,
    /// The rasters that each was measured on.
    pub sources: u64,
    /// The pairs that failed, under `errors: return`.
    pub failed: u64,
    /// The file written.
    pub output: Option<String>,
    /// Oddities that did not stop the job.
    pub warnings: Vec<String>,
    /// The warnings that name a setting, with their remedies as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Warning>,
}

/// A [`Job`], taken apart. Its first input holds the areas.
struct Request {
    rules: Rules,
    wanted: Wanted,
    output: Option<Target>,
    reader_args: Arguments,
    access: Job,
}

/// Writes a row for each pair to the job's `output`, or prints them as CSV. The job's input holds the areas, and its
/// options name the rasters.
pub async fn zonal<H: Host>(
    host: &H,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<ZonalSummary> {
    let mut request = Request::new(job)?;
    let (remote, output) = (&Remote::new(host, &request.access)?, request.output.take());
    let prepared = out_of_line(request.prepare(remote, job));
    out_of_line(tabulate(remote, prepared, output, None, &Shared::new(observer))).await
}

/// Results that were computed elsewhere.
pub trait Replay {
    /// Gives `taker` every pair in order, and returns the warnings.
    fn replay<'a>(&'a self, taker: &'a mut dyn Taker) -> LocalBoxFuture<'a, Result<Vec<String>>>;
}

/// The output is checked before `prepared` makes any request.
pub async fn tabulate<H: Host>(
    host: &Remote<'_, H>,
    prepared: LocalBoxFuture<'_, Result<ZonalJob>>,
    output: Option<Target>,
    known: Option<&dyn Replay>,
    watcher: &dyn Watcher,
) -> Result<ZonalSummary> {
    let (mut format, mut file) = (Format::Csv, None);
    if let Some(target) = &output {
        format = Format::of(&target.name)?;
        file = Some(target.create(host).await?);
        host.reserve(std::slice::from_ref(&target.name)).await?;
    }
    let job = prepared.await?;
    let mut table = Table::new(&job, format, file, watcher)?;
    let mut warnings = match known {
        Some(known) => known.replay(&mut table).await?.into_iter().map(Warning::from).collect(),
        None => job.compute(host, &mut table, watcher).await?,
    };
    table.finish().await?;
    let pairs = counted(job.request_count(), "pair");
    warnings.extend(table.first_failure.map(|first| {
        Warning::from(first).within(format!("{} of {pairs} failed, the first with", Grouped(table.failed)))
    }));
    if table.empty > 0 && table.empty + table.failed == job.request_count() {
        warnings.push(
            "no area has any data; check that the areas are in the CRS that they are taken to be in"
                .to_owned()
                .into(),
        );
    }
    let [areas, sources] = [job.areas.labels.len(), job.sources.len()].map(|count| count as u64);
    Ok(ZonalSummary {
        areas,
        sources,
        failed: table.failed,
        output: output.map(|target| target.name),
        warnings: Warning::texts(&warnings),
        advice: Warning::advice(warnings),
    })
}

impl Request {
    fn new(job: &Job) -> Result<Self> {
        if let Some(name) = NOT_FOR_ZONES
            .into_iter()
            .chain(FOR_POINTS.split(' '))
            .find(|name| job.options.contains_key(*name))
        {
            fail!(InvalidArgument, "`{name}` does not apply to zonal statistics");
        }
        if job.options.contains_key("skip_bad_lines") {
            fail!(
                InvalidArgument,
                [Origin::Job.go_on()],
                "`skip_bad_lines` does not apply to zonal statistics"
            );
        }
        let mut rest = job.options.clone();
        let mut take = |names: Vec<String>| -> Arguments {
            names.iter().filter_map(|name| rest.shift_remove_entry(name)).collect()
        };
        let mut options: ZonalOptions = parse("option", &take(names::<ZonalOptions>()))?;
        let wanted: Wanted = parse("option", &take(names::<Wanted>()))?;
        let run_options = take(names::<RunOptions>());
        let run: RunOptions = parse("option", &run_options)?;
        if run.ignore_failures {
            options.measuring.errors = Errors::Return;
        }
        let output = rest.shift_remove("output").map(|name| text_of(&name));
        let rules = Rules::new(options, Origin::Job)?;
        wanted.check()?;
        let named = job.inputs.iter().map(|input| input.path.as_str()).chain(wanted.named());
        Ok(Self {
            access: Job { options: run_options, ..Job::read(named) },
            output: output.map(|name| Target { name, overwrite: false }.placed(&run)),
            reader_args: rest,
            rules,
            wanted,
        })
    }

    async fn settings(&self, host: &impl Host) -> Result<Rc<Settings>> {
        let readers = Readers::new(host);
        let known = || [names::<ZonalOptions>(), names::<Wanted>(), names::<RunOptions>()].concat();
        readers.check_names("option", &self.reader_args, known)?;
        Settings::new(host, &readers, self.reader_args.clone()).await.map(Rc::new)
    }

    async fn prepare<H: Host>(self, host: &Remote<'_, H>, job: &Job) -> Result<ZonalJob> {
        let settings = self.settings(host).await?;
        let Self { rules, wanted, access, reader_args, .. } = self;
        let Some(Input { path, .. }) = job.inputs.first() else {
            fail!(InvalidArgument, "no file of areas was given")
        };
        let (areas, mut notes) = (Areas::read(host, path, &rules).await?, Notes::new(false));
        let around = wanted.is_search().then(|| areas.degrees(&rules)).flatten();
        let mut sources = wanted.resolve(host, (rules.given.asset.as_deref(), around), &mut notes).await?;
        let inputs = Job::read(sources.iter().map(|source| &source.url)).inputs;
        out_of_line(check_singled(host, &inputs, &access.options)).await?;
        let reading = (&RunOptions::split(&access.options)?.0, &reader_args);
        let settled = out_of_line(Settled::new(host, &inputs, reading, &mut notes)).await?;
        sources.iter_mut().for_each(|source| source.settle(&settled));
        Ok(ZonalJob { areas, sources, rules, settings, access, warnings: notes.warnings() })
    }
}

impl ZonalJob {
    /// Checks the options, reads the areas in the job's input, and finds the rasters that `url`, `sources` or `search`
    /// stands for.
    pub async fn prepare(host: &impl Host, job: &Job) -> Result<Self> {
        let request = Request::new(job)?;
        let remote = Remote::new(host, &request.access)?;
        out_of_line(request.prepare(&remote, job)).await
    }

    /// For rasters that a run has found or made.
    pub async fn of(host: &impl Host, areas: &str, sources: Vec<ZonalSource>, rules: Rules) -> Result<Self> {
        let settings = Settings::new(host, &Readers::new(host), Arguments::new()).await?.into();
        let areas = Areas::read(host, areas, &rules).await?;
        Ok(Self { areas, sources, rules, settings, access: Job::default(), warnings: Vec::new() })
    }

    /// Areas times sources.
    pub fn request_count(&self) -> u64 {
        self.areas.labels.len() as u64 * self.sources.len() as u64
    }

    /// In the order given.
    pub fn sources(&self) -> &[ZonalSource] {
        &self.sources
    }

    /// The name of each figure of a result, such as `band_1_mean`.
    pub fn columns(&self) -> Vec<String> {
        self.rules.columns().map(|(name, _)| name).collect()
    }

    /// Every pair: the first area with each source, then the second, and so on.
    pub fn tasks(&self) -> impl Iterator<Item = ZonalTask<'_>> {
        (0..self.request_count()).map(|pair| self.task(pair))
    }

    fn task(&self, pair: u64) -> ZonalTask<'_> {
        let sources = self.sources.len() as u64;
        let aoi = (pair / sources) as usize;
        ZonalTask { aoi, label: &self.areas.labels[aoi], source: &self.sources[(pair % sources) as usize] }
    }

    /// Gives a pair's failure its area's label. It is an error, unless failures are to be returned.
    pub fn check_failure(&self, pair: u64, error: &Error) -> Result<Error> {
        let label = text_of(self.task(pair).label);
        let labelled = error.clone().within(format_args!("area {label}"));
        if self.rules.given.measuring.errors == Errors::Raise {
            let is_faulty = self.areas.features[self.task(pair).aoi].fault.is_some();
            let remedy = is_faulty.then(|| self.rules.origin.go_on());
            Err(remedy.into_iter().fold(labelled, Error::with).in_file(&self.areas.name))
        } else {
            Ok(labelled)
        }
    }

    /// Gives `take` each pair's outcome in order, whatever `errors` says, and returns the warnings. An error from
    /// `take` ends the run.
    pub async fn run(
        &self,
        host: &impl Host,
        take: &mut dyn FnMut(ZonalTask, ZonalOutcome) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut each = |pair, measured: Measured| {
            take(self.task(pair), measured.map(Vec::from).map_err(Rc::unwrap_or_clone))
        };
        let remote = Remote::new(host, &self.access)?;
        Ok(Warning::texts(&self.compute(&remote, &mut each, &Shared::<_, ()>::new(&mut ())).await?))
    }

    pub async fn compute(
        &self,
        host: &impl Host,
        taker: &mut dyn Taker,
        watcher: &dyn Watcher,
    ) -> Result<Vec<Warning>> {
        let (notes, total) = (RefCell::new(Notes::new(false)), self.request_count());
        let (stop, stopped) = oneshot::channel::<Error>();
        let stop = std::cell::Cell::new(Some(stop));
        let on_progress = |done: u64| {
            let is_due = done.is_multiple_of(total.div_ceil(1000).max(1)) || done == total;
            if let Some(Err(error)) =
                is_due.then(|| watcher.progress(Progress { stage: Stage::Measuring, done, total }))
            {
                stop.take().map(|stop| stop.send(error));
            }
        };
        let schedule = Schedule::new(host, self, &notes, &on_progress);
        let refused = stopped.map(|error| error.map_or(Ok(()), Err));
        futures::future::select(refused, out_of_line(schedule.run(taker))).await.factor_first().0?;
        Ok(self.warnings.iter().cloned().map(Warning::from).chain(notes.borrow().all_warnings()).collect())
    }
}
