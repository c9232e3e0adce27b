//! Swathe for Rust programs: the pipeline on this machine's files and threads.
//!
//! ```
//! use serde_json::json;
//! use swathe_native::{Job, Swathe};
//!
//! # let folder = tempfile::tempdir()?;
//! # let dem = folder.path().join("dem.tif");
//! # std::env::set_current_dir("../..")?;
//! let job = Job::read(["examples/survey.laz"]).pipe("grid", json!({ "inc": 2, "output": dem }));
//! let summary = Swathe::default().run(&job, &mut ())?;
//! assert_eq!(summary.grid.unwrap().size, [100, 75]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this crate is the way out")]

mod cancel;
mod host;
mod http;
mod output;
mod window;

use std::{num::NonZero, sync::Arc};

pub use swathe_core::{
    Chunk, CustomReader, Error, ErrorCode, File, Grouped, Outline, Result, Values, counted,
};
pub use swathe_pipeline::{
    Arguments, ChunkOrigin, ColumnStats, GridSummary, HookCall, Indexed, Info, Input, Job, LeftOut, Observer,
    PassedOver, PointsSummary, Progress, Skipped, Stage, Summary, parse_arguments,
};
pub use swathe_pipeline::{
    BandInfo, BandStats, Dataset, Nodata, PointInfo, RasterInfo, WindowOrigin, WindowSummary,
};

pub use crate::cancel::Canceller;
use crate::host::NativeHost;
pub use crate::window::{RasterWindow, WindowBand};

/// Runs jobs on a pool of threads, which start when first needed.
pub struct Swathe {
    host: NativeHost,
}

/// One thread for each processor.
impl Default for Swathe {
    fn default() -> Self {
        Self::with_threads(std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN))
    }
}

impl Swathe {
    /// The number of threads changes the speed, and never the result.
    pub fn with_threads(threads: NonZero<usize>) -> Self {
        Self { host: NativeHost::new(threads.get()) }
    }

    /// Adds a reader of the user's own. It outranks those built in, and any added before.
    #[must_use]
    pub fn with_reader(mut self, reader: impl CustomReader + Send + Sync + 'static) -> Self {
        self.host.readers.push(Arc::new(reader));
        self
    }

    /// Something that another thread can end this engine's jobs with.
    pub fn canceller(&self) -> Canceller {
        self.host.canceller.clone()
    }

    /// Gives each of a job's inputs a sidecar.
    pub fn index(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<Indexed> {
        self.host.canceller.block_on(swathe_pipeline::index(&self.host, job, observer))
    }

    /// Runs a job to its end. Pass `&mut ()` to watch nothing.
    pub fn run(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<Summary> {
        self.host.canceller.block_on(swathe_pipeline::run(&self.host, job, observer))
    }

    /// Gives `take` the cells of a job's rasters, a window at a time and in order. An error from it ends the run.
    pub fn read_raster(
        &self,
        job: &Job,
        take: impl FnMut(RasterWindow) -> Result<()>,
    ) -> Result<WindowSummary> {
        self.host.canceller.block_on(swathe_pipeline::read_raster(&self.host, job, &mut window::Taker(take)))
    }

    /// Describes a job's inputs, from their metadata or with `scan` from every point or cell.
    pub fn info(&self, job: &Job, scan: bool, observer: &mut impl Observer<Chunk>) -> Result<Info> {
        self.host.canceller.block_on(swathe_pipeline::info(&self.host, job, scan, observer))
    }
}

fn io_error(action: &str, cause: &std::io::Error) -> Error {
    ErrorCode::Io.error(format!("cannot {action}: {cause}"))
}
