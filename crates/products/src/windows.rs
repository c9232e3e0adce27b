//! Streaming rasters to the caller, a window at a time.

use schemars::JsonSchema;
use serde::Serialize;
use swathe_core::{Host, Result, fail, out_of_line};
use swathe_engine::{
    cells::{CellPurpose, read_cells},
    run::Run,
};
use swathe_job::{job::Job, observer::Observer, options, summary::Skipped};
use swathe_remote::Remote;

/// What a finished stream of windows did.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WindowSummary {
    /// Files read.
    pub files: u64,
    /// Cells streamed, in each band.
    pub cells: u64,
    /// Files passed over under `ignoreFailures`.
    pub skipped: Vec<Skipped>,
    /// Oddities that did not stop the run.
    pub warnings: Vec<String>,
}

/// Gives [`Observer::window`] every cell of a job's rasters that its region touches. A window's chunk has two
/// columns for each band: the values as stored, then 1 for each that is valid.
pub async fn read_raster<H: Host>(
    host: &H,
    job: &Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<WindowSummary> {
    if !job.hooks.is_empty() {
        fail!(InvalidArgument, "hooks take points, so a stream of windows can have none");
    }
    let (options, others) = options::split("option", &job.options)?;
    let job = Job { options: others, ..job.clone() };
    let host = &Remote::new(host, &job)?;
    let mut run = out_of_line(Run::open(host, &job, observer)).await?;
    let read = out_of_line(read_cells(host, &mut run, CellPurpose::Deliver(&options), observer)).await?;
    Ok(WindowSummary {
        files: read.len() as u64,
        cells: read.iter().map(|source| source.cells).sum(),
        warnings: run.notes.warnings(),
        skipped: run.notes.skipped,
    })
}
