//! The way to build and run a job from Rust: read, pipe through hooks, and then run or iterate.

use futures::FutureExt;
use serde_json::Value;
use swathe_core::Result;
use swathe_job::{job::Job, observer::Progress, summary::Summary};
use swathe_products::{index::Indexed, info::Info, windows::WindowSummary};
use swathe_zonal::ZonalSummary;

use crate::{
    callbacks::{Callbacks, PointChunk},
    engine::Swathe,
    into_hook::IntoHook,
    run_iter::{Queue, RunIter},
    window::RasterWindow,
};

/// A job and the engine that will run it. Nothing is checked or read until it is run or iterated.
#[must_use = "a job does nothing until it is run or iterated"]
pub struct JobBuilder<'a> {
    engine: &'a Swathe,
    job: Job,
    callbacks: Callbacks<'a>,
}

impl Swathe {
    /// Starts a job that reads files, directories, globs, datalists or URLs.
    pub fn read(&self, paths: impl IntoIterator<Item: Into<String>>) -> JobBuilder<'_> {
        self.job(Job::read(paths))
    }

    /// Starts from an existing job, such as a recipe: `Job::from_words(["recipe.yaml"])`.
    pub fn job(&self, job: Job) -> JobBuilder<'_> {
        JobBuilder { engine: self, job, callbacks: Callbacks::default() }
    }

    /// Gives `take` the cells of a job's rasters, a window at a time and in order. An error from it ends the run.
    pub fn read_raster(
        &self,
        job: &Job,
        mut take: impl FnMut(RasterWindow) -> Result<()>,
    ) -> Result<WindowSummary> {
        let mut windows = self.job(job.clone()).windows();
        windows.by_ref().try_for_each(|window| take(window?))?;
        windows.finish()
    }
}

impl<'a> JobBuilder<'a> {
    /// Sets an option of the run, such as `region` or `memory`, or a reader argument for every input.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.job = self.job.option(name, value);
        self
    }

    /// Appends a hook, given as its struct from [`hooks`](crate::hooks) or as a string such as `"decimate:step=10"`.
    pub fn pipe<Kind>(mut self, hook: impl IntoHook<Kind>) -> Self {
        self.job.hooks.push(hook.into_hook());
        self
    }

    /// Calls `report` as the run advances.
    pub fn on_progress(mut self, report: impl FnMut(Progress) + 'a) -> Self {
        self.callbacks.on_progress = Some(Box::new(report));
        self
    }

    /// Calls `take` with each line that the command would print, such as a path from `pipe` or a row of a table.
    pub fn on_line(mut self, take: impl FnMut(&str) + 'a) -> Self {
        self.callbacks.on_line = Some(Box::new(take));
        self
    }

    /// The job so far, for [`Swathe::explain`], [`Swathe::export`] or [`Swathe::split`].
    pub fn as_job(&self) -> &Job {
        &self.job
    }

    /// Runs the job to its end.
    pub fn run(mut self) -> Result<Summary> {
        self.engine.run(&self.job, &mut self.callbacks)
    }

    /// Describes the inputs from their metadata.
    pub fn info(mut self) -> Result<Info> {
        self.engine.info(&self.job, false, &mut self.callbacks)
    }

    /// Describes the inputs from every point or cell.
    pub fn scan(mut self) -> Result<Info> {
        self.engine.info(&self.job, true, &mut self.callbacks)
    }

    /// Gives each input a sidecar.
    pub fn index(mut self) -> Result<Indexed> {
        self.engine.index(&self.job, &mut self.callbacks)
    }

    /// Takes the input as areas, and measures them on the rasters that the option `sources` or `search` names.
    pub fn zonal(mut self) -> Result<ZonalSummary> {
        self.engine.zonal(&self.job, &mut self.callbacks)
    }

    /// The points that leave the last hook, a chunk at a time and in input order.
    pub fn chunks(self) -> RunIter<'a, PointChunk, Summary> {
        let (Self { engine, job, mut callbacks }, queue) = (self, Queue::new());
        callbacks.chunks = Some(queue.clone());
        let run = async move { engine.start_run(&job, &mut callbacks).await };
        RunIter::new(engine.canceller(), queue, run.boxed_local())
    }

    /// The cells of the input rasters, a window at a time and in input order.
    pub fn windows(self) -> RunIter<'a, RasterWindow, WindowSummary> {
        let (Self { engine, job, mut callbacks }, queue) = (self, Queue::new());
        callbacks.windows = Some(queue.clone());
        let run = async move { engine.start_read_raster(&job, &mut callbacks).await };
        RunIter::new(engine.canceller(), queue, run.boxed_local())
    }
}
