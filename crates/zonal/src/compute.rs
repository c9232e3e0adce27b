//! Runs a zonal job, for a table or for a caller that takes each result.

use std::{cell::RefCell, rc::Rc};

use futures::{FutureExt, channel::oneshot, future::LocalBoxFuture};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Error, Grouped, Host, Result, Warning, counted, out_of_line};
use swathe_job::{
    job::Job,
    notes::Notes,
    observer::{Observer, Progress, SharedObserver, Stage, Watcher},
    target::Target,
};
use swathe_remote::Remote;

use crate::{
    job::{ZonalJob, ZonalOutcome, ZonalTask},
    plots::measure_plots,
    request::ZonalRequest,
    rows::Rows,
    schedule::{ResultTaker, Schedule},
    table::{ResultTable, TableFormat},
    tallies::PairResult,
};

/// What a finished zonal job did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ZonalSummary {
    /// The areas read.
    pub areas: u64,
    /// The rasters that each area was measured on, or 1 for a cloud of points.
    pub sources: u64,
    /// For a cloud, the points in all the areas. One that is in two areas counts twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<u64>,
    /// Whether the sources are vector layers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub layers: bool,
    /// What was decided or found on the way, such as which ground was used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// The pairs that failed, under `errors: return`.
    pub failed: u64,
    /// The file written.
    pub output: Option<String>,
    /// Problems that did not stop the job.
    pub warnings: Vec<String>,
    /// The warnings that name a setting, with their remedies as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Warning>,
}

/// Writes a row for each pair to the job's `output`, or prints them as CSV. The job's input holds the areas, and its
/// options name the rasters.
pub async fn zonal<H: Host>(
    host: &H,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<ZonalSummary> {
    let mut request = ZonalRequest::new(job)?;
    let (remote, output) = (&Remote::new(host, &request.access)?, request.output.take());
    remote.check_config().await?;
    let prepared = out_of_line(request.prepare(remote, job));
    out_of_line(tabulate(remote, prepared, output, None, &SharedObserver::new(observer))).await
}

/// Results that were computed elsewhere.
pub trait Replay {
    /// Gives `taker` every pair's result in order, and returns the warnings.
    fn replay<'a>(&'a self, taker: &'a mut dyn ResultTaker) -> LocalBoxFuture<'a, Result<Vec<String>>>;
}

/// Writes a job's rows to `output`, or prints them. The output is checked before `prepared` makes any request.
pub async fn tabulate<H: Host>(
    host: &Remote<'_, H>,
    prepared: LocalBoxFuture<'_, Result<ZonalJob>>,
    output: Option<Target>,
    known: Option<&dyn Replay>,
    watcher: &dyn Watcher,
) -> Result<ZonalSummary> {
    let (mut format, mut file) = (TableFormat::Csv, None);
    if let Some(target) = &output {
        format = TableFormat::of(&target.name)?;
        file = Some(target.create(host).await?);
        host.reserve(std::slice::from_ref(&target.name)).await?;
    }
    let job = prepared.await?;
    let rows = Rows::new(&job);
    let name = output.as_ref().map_or("", |target| &target.name);
    let mut table = ResultTable::new(&job, &rows, format, name, file, watcher)?;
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
        points: job.cloud.as_ref().map(|cloud| cloud.findings.borrow().points),
        layers: job.rules.layers.is_some(),
        remarks: job.remarks(),
        failed: table.failed,
        output: output.map(|target| target.name),
        warnings: Warning::texts(&warnings),
        advice: Warning::advice(warnings),
    })
}

impl ZonalJob {
    /// Gives `take` each pair's outcome in order, whatever `errors` says, and returns the warnings. An error from
    /// `take` ends the run.
    pub async fn run(
        &self,
        host: &impl Host,
        take: &mut dyn FnMut(ZonalTask, ZonalOutcome) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut each = |pair, measured: PairResult| {
            take(self.task(pair), measured.map(Vec::from).map_err(Rc::unwrap_or_clone))
        };
        let remote = Remote::new(host, &self.access)?;
        Ok(Warning::texts(&self.compute(&remote, &mut each, &SharedObserver::<_, ()>::new(&mut ())).await?))
    }

    pub async fn compute(
        &self,
        host: &impl Host,
        taker: &mut dyn ResultTaker,
        watcher: &dyn Watcher,
    ) -> Result<Vec<Warning>> {
        let earlier = self.warnings.iter().cloned().map(Warning::from);
        if let Some(cloud) = &self.cloud {
            return Ok(earlier
                .chain(out_of_line(measure_plots(host, self, cloud, taker, watcher)).await?)
                .collect());
        }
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
        Ok(earlier.chain(notes.borrow().all_warnings()).collect())
    }
}
