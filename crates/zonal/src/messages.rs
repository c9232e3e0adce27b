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

use crate::{job::ZonalJob, rows::figure_json, schedule::ResultTaker, tallies::PairResult};

struct Lines<'a>(&'a ZonalJob, &'a dyn Watcher);

/// Prepares a job, and returns its `sources` and `warnings`, and each area's label and kept properties.
pub async fn zonal_sources(host: &impl Host, job: &Job) -> Result<Value> {
    let job = ZonalJob::prepare(host, job).await?;
    let area = |(area, label)| json!({ "id": label, "properties": job.areas.kept.of(area) });
    // A caller that packed the areas has them already.
    let areas: Vec<_> =
        job.areas.labels.iter().enumerate().filter(|_| !job.areas.is_packed).map(area).collect();
    Ok(json!({ "sources": job.sources, "areas": areas, "warnings": job.warnings }))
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
        &job.compute(&Remote::new(host, &job.access)?, &mut Lines(&job, &watcher), &watcher).await?,
    );
    Ok(json!({ "warnings": warnings, "remarks": job.remarks() }))
}

impl ResultTaker for Lines<'_> {
    fn take(&mut self, pair: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>> {
        let names = &self.0.rules.names;
        let of_subject = |(subject, figures): (String, &[Figure])| {
            let stats: Arguments = names.iter().cloned().zip(figures.iter().map(figure_json)).collect();
            (subject, Value::from(stats))
        };
        let line = match measured {
            Ok(figures) => {
                let stats: Value = self
                    .0
                    .rules
                    .subjects()
                    .into_iter()
                    .zip(figures.chunks(names.len()))
                    .map(of_subject)
                    .collect();
                let kept = Value::from(self.0.areas.kept.of(self.0.task(pair).aoi));
                format!("{{\"stats\":{stats},\"kept\":{kept}}}")
            }
            Err(error) => json!({ "advice": error.advice(), "error": *error }).to_string(),
        };
        std::future::ready(self.1.print(&line)).boxed_local()
    }
}
