//! Zonal jobs for a front end that speaks JSON.

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::{Value, json};
use swathe_core::{Arguments, Host, Result, Warning};
use swathe_job::{
    job::Job,
    observer::{Observer, SharedObserver, Watcher},
};
use swathe_raster::zone::Figure;
use swathe_remote::Remote;

use crate::{
    job::ZonalJob, options::ZonalRules, schedule::ResultTaker, table::figure_json, tallies::PairResult,
};

struct Lines<'a>(&'a ZonalRules, &'a dyn Watcher);

/// Prepares a job, and returns its `sources` and `warnings`.
pub async fn zonal_sources(host: &impl Host, job: &Job) -> Result<Value> {
    let job = ZonalJob::prepare(host, job).await?;
    Ok(json!({ "sources": job.sources, "warnings": job.warnings }))
}

/// Prints a line of JSON with each pair's `stats` or `error`, and returns the `warnings` and `remarks`.
pub async fn zonal_results<H: Host>(
    host: &H,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Value> {
    let job = ZonalJob::prepare(host, job).await?;
    let watcher = SharedObserver::new(observer);
    let warnings = Warning::texts(
        &job.compute(&Remote::new(host, &job.access)?, &mut Lines(&job.rules, &watcher), &watcher).await?,
    );
    Ok(json!({ "warnings": warnings, "remarks": job.remarks() }))
}

impl ResultTaker for Lines<'_> {
    fn take(&mut self, _: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>> {
        let names = &self.0.names;
        let of_subject = |(subject, figures): (String, &[Figure])| {
            let stats: Arguments = names.iter().cloned().zip(figures.iter().map(figure_json)).collect();
            (subject, Value::from(stats))
        };
        let line = match measured {
            Ok(figures) => {
                let stats: Value =
                    self.0.subjects().into_iter().zip(figures.chunks(names.len())).map(of_subject).collect();
                format!("{{\"stats\":{stats}}}")
            }
            Err(error) => json!({ "advice": error.advice(), "error": *error }).to_string(),
        };
        std::future::ready(self.1.print(&line)).boxed_local()
    }
}
