//! The engine, with a method for each kind of job. [`Swathe::read`] is the simpler way in.

use std::{num::NonZero, sync::Arc};

use futures::{FutureExt, future::LocalBoxFuture};
use swathe_cluster::{Split, SplitSummary};
use swathe_core::{Arguments, Chunk, CustomHook, CustomReader, Result};
use swathe_hooks::registry::with_own_maps;
use swathe_job::{job::Job, listing::Listing, observer::Observer, summary::Summary};
use swathe_products::{index::Indexed, info::Info, windows::WindowSummary};
use swathe_recipes::catalog::{Catalog, ModuleCheck};
use swathe_zonal::{ZonalJob, ZonalOutcome, ZonalSummary, ZonalTask};

use crate::{
    cancel::Canceller,
    host::NativeHost,
    observer::{DynObserver, Erased},
};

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
    /// An engine with `threads` workers. Their number changes the speed, and never the result.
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

    /// A handle with which another thread can end this engine's jobs.
    pub fn canceller(&self) -> Canceller {
        self.host.canceller.clone()
    }

    /// Gives each of a job's inputs a sidecar.
    pub fn index(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<Indexed> {
        self.index_job(job, Erased(observer))
    }

    /// Checks a job, and gives its plan as YAML.
    pub fn explain(&self, job: &Job) -> Result<String> {
        self.host.canceller.block_on(swathe_recipes::recipe::explain(&self.host, job))
    }

    /// Checks a job, and writes it as a recipe.
    pub fn export(&self, job: &Job, path: &str) -> Result<()> {
        self.host.canceller.block_on(swathe_recipes::recipe::export(&self.host, job, path))
    }

    /// Prints, widens, tiles or reprojects the boxes of a job's region, as `swathe regions` does.
    #[doc(hidden)]
    pub fn regions(&self, job: &Job, task: &swathe_recipes::regions::RegionTask) -> Result<String> {
        self.host.canceller.block_on(swathe_recipes::regions::regions(&self.host, job, task))
    }

    /// Lists the hooks, presets, readers or other things that can be named. Of `options`, `config` matters.
    pub fn catalog(&self, kind: Catalog, options: &Arguments) -> Result<Listing> {
        self.host.canceller.block_on(swathe_recipes::catalog::catalog(&self.host, kind, options))
    }

    /// Makes a small search with each data module that the job's inputs name, or with all of them if it has none.
    pub fn check_modules(&self, job: &Job) -> Result<Vec<ModuleCheck>> {
        self.host.canceller.block_on(swathe_recipes::catalog::check_modules(&self.host, job))
    }

    /// Runs a job to its end, with an observer that can answer questions and stop it.
    pub fn run(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<Summary> {
        self.host.canceller.block_on(self.start_run(job, observer))
    }

    /// Plans a job as tasks for many machines, does one task of a plan, or merges its tasks.
    pub fn split(
        &self,
        step: &Split,
        job: &Job,
        observer: &mut impl Observer<Chunk>,
    ) -> Result<SplitSummary> {
        self.split_job(step, job, Erased(observer))
    }

    /// Measures the areas in a job's input on the rasters that its options name, and writes or prints the table.
    pub fn zonal(&self, job: &Job, observer: &mut impl Observer<Chunk>) -> Result<ZonalSummary> {
        self.zonal_job(job, Erased(observer))
    }

    /// Checks a zonal job and finds its rasters, but computes nothing.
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
        self.info_job(job, scan, Erased(observer))
    }
}

/// These methods are not generic, so the driver is compiled once, here, and not again in each program.
impl Swathe {
    pub(crate) fn start_run<'a>(
        &'a self,
        job: &'a Job,
        observer: &'a mut dyn DynObserver,
    ) -> LocalBoxFuture<'a, Result<Summary>> {
        async move { swathe_recipes::stages::run(&self.host, job, &mut Erased(observer)).await }.boxed_local()
    }

    pub(crate) fn start_read_raster<'a>(
        &'a self,
        job: &'a Job,
        observer: &'a mut dyn DynObserver,
    ) -> LocalBoxFuture<'a, Result<WindowSummary>> {
        async move { swathe_products::windows::read_raster(&self.host, job, &mut Erased(observer)).await }
            .boxed_local()
    }

    fn split_job(&self, step: &Split, job: &Job, mut observer: Erased) -> Result<SplitSummary> {
        self.host.canceller.block_on(swathe_cluster::split(&self.host, step, job, &mut observer))
    }

    fn info_job(&self, job: &Job, scan: bool, mut observer: Erased) -> Result<Info> {
        let maps = with_own_maps(Vec::new());
        self.host.canceller.block_on(swathe_products::info::info(&self.host, job, &maps, scan, &mut observer))
    }

    fn zonal_job(&self, job: &Job, mut observer: Erased) -> Result<ZonalSummary> {
        self.host.canceller.block_on(swathe_zonal::zonal(&self.host, job, &mut observer))
    }

    fn index_job(&self, job: &Job, mut observer: Erased) -> Result<Indexed> {
        self.host.canceller.block_on(swathe_products::index::index(&self.host, job, &mut observer))
    }
}
