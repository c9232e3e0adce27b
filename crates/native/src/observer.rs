//! One type for every observer, so that the pipeline is compiled once, here, and not again in each program.

use futures::{FutureExt, future::LocalBoxFuture};
use swathe_core::{Chunk, Result};
use swathe_job::observer::{ChunkOrigin, Observer, Progress, WindowOrigin};

pub struct Erased<'a>(pub &'a mut dyn DynObserver);

/// [`Observer`] with its futures boxed, so that it can be a trait object.
pub trait DynObserver {
    fn wants_chunks(&self) -> bool;
    fn progress(&mut self, progress: Progress) -> Result<()>;
    fn print(&mut self, line: &str) -> Result<()>;
    fn print_lines(&mut self, lines: &str) -> Result<()>;
    fn confirm(&mut self, what: &str) -> bool;
    fn chunk(&mut self, chunk: Chunk, origin: ChunkOrigin) -> LocalBoxFuture<'_, Result<()>>;
    fn window(&mut self, cells: Chunk, origin: WindowOrigin) -> LocalBoxFuture<'_, Result<()>>;
}

impl<O: Observer<Chunk>> DynObserver for O {
    fn wants_chunks(&self) -> bool {
        Observer::wants_chunks(self)
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        Observer::progress(self, progress)
    }

    fn print(&mut self, line: &str) -> Result<()> {
        Observer::print(self, line)
    }

    fn print_lines(&mut self, lines: &str) -> Result<()> {
        Observer::print_lines(self, lines)
    }

    fn confirm(&mut self, what: &str) -> bool {
        Observer::confirm(self, what)
    }

    fn chunk(&mut self, chunk: Chunk, origin: ChunkOrigin) -> LocalBoxFuture<'_, Result<()>> {
        Observer::chunk(self, chunk, origin).boxed_local()
    }

    fn window(&mut self, cells: Chunk, origin: WindowOrigin) -> LocalBoxFuture<'_, Result<()>> {
        Observer::window(self, cells, origin).boxed_local()
    }
}

impl Observer<Chunk> for Erased<'_> {
    fn wants_chunks(&self) -> bool {
        DynObserver::wants_chunks(self.0)
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        DynObserver::progress(self.0, progress)
    }

    fn print(&mut self, line: &str) -> Result<()> {
        DynObserver::print(self.0, line)
    }

    fn print_lines(&mut self, lines: &str) -> Result<()> {
        DynObserver::print_lines(self.0, lines)
    }

    fn confirm(&mut self, what: &str) -> bool {
        DynObserver::confirm(self.0, what)
    }

    async fn chunk(&mut self, chunk: Chunk, origin: ChunkOrigin) -> Result<()> {
        DynObserver::chunk(self.0, chunk, origin).await
    }

    async fn window(&mut self, cells: Chunk, origin: WindowOrigin) -> Result<()> {
        DynObserver::window(self.0, cells, origin).await
    }
}
