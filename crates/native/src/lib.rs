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
mod file;
mod host;
mod http;
mod io_error;
mod observer;
mod program;
mod window;

use std::{num::NonZero, sync::Arc};

pub use swathe_core::{Arguments, HookStage};
pub use swathe_core::{
    Chunk, CustomReader, Error, ErrorCode, File, Grouped, Outline, Result, Values, counted, unknown_name,
};
pub use swathe_core::{CustomHook, Declaration, HookContext, HookFuture, NumberType, Remedy, RemedyKind};
pub use swathe_engine::work::ColumnStats;
pub use swathe_job::{
    band::{BandInfo, Nodata},
    observer::WindowOrigin,
};
pub use swathe_job::{
    job::{HookCall, Input, Job, RecipeSource},
    listing::{Listed, Listing},
    observer::{ChunkOrigin, Observer, Progress, Stage},
    options::parse_arguments,
    summary::{GridSummary, LeftOut, PassedOver, PointsSummary, Skipped, Summary, Tile},
};
pub use swathe_products::{index::Indexed, info::Info};
pub use swathe_products::{
    info::{BandStats, Dataset, PointInfo, RasterInfo},
    windows::WindowSummary,
};
pub use swathe_raster::zone::Figure;
pub use swathe_recipes::catalog::{Catalog, recipe_schema};
pub use swathe_zonal::{ZonalJob, ZonalOutcome, ZonalSource, ZonalSummary, ZonalTask, default_asset};

pub use swathe_cluster::{Division, Split, SplitSummary};
pub use swathe_core::{Batch, BatchFailure, BatchOptions, BatchStream, Errors, Settled, batch};
pub use swathe_formats::table::csv as records_to_csv;
pub use swathe_sources::geodesy::{CrsInfo, crs_info, ground_lengths, search_crs};

pub use crate::cancel::Canceller;
pub use crate::window::{RasterWindow, WindowBand};
use crate::{host::NativeHost, observer::Erased};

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

    /// Adds a hook of the user's own. It outranks any of its name that was added before.
    #[must_use]
    pub fn with_hook(mut self, hook: impl CustomHook + Send + Sync + 'static) -> Self {
        self.host.hooks.push(Arc::new(hook));
        self
    }

    /// Something that another thread can end this engine's jobs with.
    pub fn canceller(&self) -> Canceller {
        self.host.canceller.clone()
    }

    /// Gives each of a job's inputs a sidecar.
    pub fn index(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<Indexed> {
        self.host.index_job(job, Erased(observer))
    }

    /// Checks a job, and gives its plan as YAML.
    pub fn explain(&self, job: &Job) -> Result<String> {
        self.host.canceller.block_on(swathe_recipes::recipe::explain(&self.host, job))
    }

    /// Checks a job, and writes it as a recipe.
    pub fn export(&self, job: &Job, path: &str) -> Result<()> {
        self.host.canceller.block_on(swathe_recipes::recipe::export(&self.host, job, path))
    }

    /// Lists the hooks, presets, readers or other things that can be named. Of `options`, `config` matters.
    pub fn catalog(&self, kind: Catalog, options: &Arguments) -> Result<Listing> {
        self.host.canceller.block_on(swathe_recipes::catalog::catalog(&self.host, kind, options))
    }

    /// Runs a job to its end. Pass `&mut ()` to watch nothing.
    pub fn run(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<Summary> {
        self.host.run_job(job, Erased(observer))
    }

    /// Plans a job as tasks for many machines, does one task of a plan, or merges its tasks.
    pub fn split(
        &self,
        step: &Split,
        job: &Job,
        observer: &mut impl Observer<Chunk>,
    ) -> Result<SplitSummary> {
        self.host.split_job(step, job, Erased(observer))
    }

    /// Gives `take` the cells of a job's rasters, a window at a time and in order. An error from it ends the run.
    pub fn read_raster(
        &self,
        job: &Job,
        take: impl FnMut(RasterWindow) -> Result<()>,
    ) -> Result<WindowSummary> {
        self.host.read_raster_job(job, Erased(&mut window::Taker(take)))
    }

    /// Measures the areas in a job's input on the rasters that its options name, and writes or prints the table.
    pub fn zonal(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<ZonalSummary> {
        self.host.zonal_job(job, Erased(observer))
    }

    /// Checks the same kind of job and finds its rasters, but computes nothing.
    pub fn prepare_zonal(&self, job: &Job) -> Result<ZonalJob> {
        self.host.canceller.block_on(ZonalJob::prepare(&self.host, job))
    }

    /// Gives `take` each pair's outcome in order, and returns the warnings. An error from `take` ends the run.
    pub fn run_zonal(
        &self,
        job: &ZonalJob,
        take: &mut dyn FnMut(ZonalTask, ZonalOutcome) -> Result<()>,
    ) -> Result<Vec<String>> {
        self.host.canceller.block_on(job.run(&self.host, take))
    }

    /// Describes a job's inputs, from their metadata or with `scan` from every point or cell.
    pub fn info(&self, job: &Job, scan: bool, observer: &mut impl Observer<Chunk>) -> Result<Info> {
        self.host.info_job(job, scan, Erased(observer))
    }
}

/// These are not generic, which is what keeps their code in this crate.
impl NativeHost {
    fn run_job(&self, job: &Job, mut observer: Erased) -> Result<Summary> {
        self.canceller.block_on(swathe_recipes::stages::run(self, job, &mut observer))
    }

    fn split_job(&self, step: &Split, job: &Job, mut observer: Erased) -> Result<SplitSummary> {
        self.canceller.block_on(swathe_cluster::split(self, step, job, &mut observer))
    }

    fn info_job(&self, job: &Job, scan: bool, mut observer: Erased) -> Result<Info> {
        self.canceller.block_on(swathe_products::info::info(self, job, scan, &mut observer))
    }

    fn zonal_job(&self, job: &Job, mut observer: Erased) -> Result<ZonalSummary> {
        self.canceller.block_on(swathe_zonal::zonal(self, job, &mut observer))
    }

    fn index_job(&self, job: &Job, mut observer: Erased) -> Result<Indexed> {
        self.canceller.block_on(swathe_products::index::index(self, job, &mut observer))
    }

    fn read_raster_job(&self, job: &Job, mut observer: Erased) -> Result<WindowSummary> {
        self.canceller.block_on(swathe_products::windows::read_raster(self, job, &mut observer))
    }
}
