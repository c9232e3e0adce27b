//! How a front end follows a run, and takes what it streams.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::Result;

use crate::band::BandInfo;

/// How far a run has come.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// What it is doing.
    pub stage: Stage,
    /// Bytes downloaded, entries taken through a hook, files opened, points or cells read, tiles of points
    /// computed, tiles written or zonal pairs measured.
    pub done: u64,
    /// How many there are in this stage.
    pub total: u64,
}

/// The stages of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "see `Progress::done`")]
pub enum Stage {
    Downloading,
    Processing,
    Opening,
    Reading,
    Computing,
    Writing,
    Measuring,
}

/// Where a streamed chunk came from.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChunkOrigin {
    /// The file's name.
    pub source: String,
    /// The EPSG code of its `x` and `y`, if there is one.
    pub epsg: Option<u32>,
}

/// Follows a run. An error from any method ends it, leaving no output.
#[allow(async_fn_in_trait, reason = "the driver runs on one thread")]
pub trait Observer<Chunk> {
    /// Whether to stream what leaves the last hook.
    fn wants_chunks(&self) -> bool {
        false
    }

    /// Called after each file opened, piece read and tile written.
    fn progress(&mut self, _: Progress) -> Result<()> {
        Ok(())
    }

    /// Takes a line of data from a hook such as `pipe` or `list`.
    fn print(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    /// Takes many lines of points from `xyz-write`, each with its newline.
    fn print_lines(&mut self, lines: &str) -> Result<()> {
        lines.lines().try_for_each(|line| self.print(line))
    }

    /// Whether the user agrees to what the sentence says is about to happen.
    fn confirm(&mut self, _: &str) -> bool {
        false
    }

    /// Takes the next chunk. No more work is handed out until it returns.
    async fn chunk(&mut self, _: Chunk, _: ChunkOrigin) -> Result<()> {
        Ok(())
    }

    /// Takes the next window of `read_raster`. No more work is handed out until it returns.
    async fn window(&mut self, _: Chunk, _: WindowOrigin) -> Result<()> {
        Ok(())
    }
}

/// Watches nothing.
impl<Chunk> Observer<Chunk> for () {}

/// Where a streamed window came from.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WindowOrigin {
    /// The file's name.
    pub source: String,
    /// The EPSG code of its geotransform, if there is one.
    pub epsg: Option<u32>,
    /// Its first column and row in the raster.
    pub first: [u32; 2],
    /// Its columns and rows.
    pub size: [u32; 2],
    /// GDAL's six numbers, from the outer corner of its own first cell.
    pub geotransform: Option<[f64; 6]>,
    /// The bands that it holds.
    pub bands: Vec<BandInfo>,
}

/// An [`Observer`] that tasks can share.
pub trait Watcher {
    fn progress(&self, progress: Progress) -> Result<()>;
    fn print(&self, line: &str) -> Result<()>;
}

impl<Chunk> Observer<Chunk> for &dyn Watcher {
    fn progress(&mut self, progress: Progress) -> Result<()> {
        Watcher::progress(*self, progress)
    }
}

pub struct SharedObserver<'a, O, Chunk>(pub RefCell<&'a mut O>, std::marker::PhantomData<Chunk>);

impl<'a, Chunk, O: Observer<Chunk>> SharedObserver<'a, O, Chunk> {
    pub fn new(observer: &'a mut O) -> Self {
        Self(RefCell::new(observer), std::marker::PhantomData)
    }

    pub fn confirm(&self, question: &str) -> bool {
        self.0.borrow_mut().confirm(question)
    }
}

impl<Chunk, O: Observer<Chunk>> Watcher for SharedObserver<'_, O, Chunk> {
    fn progress(&self, progress: Progress) -> Result<()> {
        self.0.borrow_mut().progress(progress)
    }

    fn print(&self, line: &str) -> Result<()> {
        self.0.borrow_mut().print(line)
    }
}
