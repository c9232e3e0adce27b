//! Zonal jobs for a front end that speaks JSON.

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::{Value, json};
use swathe_core::{Arguments, Host, Result, Warning, out_of_line};
use swathe_job::{
    job::Job,
    observer::{Observer, Shared, Watcher},
};
use swathe_raster::zone::Figure;
use swathe_remote::Remote;

use crate::{
    ZonalJob, item::default_asset, options::Rules, schedule::Taker, sweep::Measured, table::figure_json,
    zonal,
};

struct Lines<'a>(&'a Rules, &'a dyn Watcher);

/// `asset` gives the default among the option `assets`, `sources` prepares the job, and `results` prints each pair's
/// `stats` or `error`. Any other action is [`zonal`].
pub async fn answer_zonal<H: Host>(
    host: &H,
    action: &str,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Value> {
    match action {
        "asset" => return Ok(job.options.get("assets").and_then(default_asset).into()),
        "sources" | "results" => {}
        _ => return Ok(json!(out_of_line(zonal(host, job, observer)).await?)),
    }
    let job = ZonalJob::prepare(host, job).await?;
    if action == "sources" {
        return Ok(json!({ "sources": job.sources, "warnings": job.warnings }));
    }
    let watcher = Shared::new(observer);
    let warnings = Warning::texts(
        &job.compute(&Remote::new(host, &job.access)?, &mut Lines(&job.rules, &watcher), &watcher).await?,
    );
    Ok(json!({ "warnings": warnings }))
}

impl Taker for Lines<'_> {
    fn take(&mut self, _: u64, measured: Measured) -> LocalBoxFuture<'_, Result<()>> {
        let Rules { bands, names, .. } = self.0;
        let of_band = |(band, figures): (&usize, &[Figure])| {
            let stats: Arguments = names.iter().cloned().zip(figures.iter().map(figure_json)).collect();
            (format!("band_{band}"), Value::from(stats))
        };
        let line = match measured {
            Ok(figures) => {
                let stats: Value = bands.iter().zip(figures.chunks(names.len())).map(of_band).collect();
                format!("{{\"stats\":{stats}}}")
            }
            Err(error) => json!({ "advice": error.advice(), "error": *error }).to_string(),
        };
        std::future::ready(self.1.print(&line)).boxed_local()
    }
}
