//! The observer of a built job, which passes what it is told to the user's closures and iterators.

use std::ops::{Deref, DerefMut};

use swathe_core::{Chunk, Result};
use swathe_job::observer::{ChunkOrigin, Observer, Progress, WindowOrigin};

use crate::{run_iter::Queue, window::RasterWindow};

/// Some points, and where they came from. It dereferences to its [`Chunk`] of columns.
#[derive(Clone, Debug)]
pub struct PointChunk {
    /// The columns.
    pub chunk: Chunk,
    /// The file and the CRS.
    pub origin: ChunkOrigin,
}

impl Deref for PointChunk {
    type Target = Chunk;

    fn deref(&self) -> &Chunk {
        &self.chunk
    }
}

impl DerefMut for PointChunk {
    fn deref_mut(&mut self) -> &mut Chunk {
        &mut self.chunk
    }
}

type LineCallback<'a> = Box<dyn FnMut(&str) + 'a>;

#[derive(Default)]
pub struct Callbacks<'a> {
    pub on_progress: Option<Box<dyn FnMut(Progress) + 'a>>,
    pub on_line: Option<LineCallback<'a>>,
    pub chunks: Option<Queue<PointChunk>>,
    pub windows: Option<Queue<RasterWindow>>,
}

impl Observer<Chunk> for Callbacks<'_> {
    fn wants_chunks(&self) -> bool {
        self.chunks.is_some()
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        self.on_progress.iter_mut().for_each(|report| report(progress));
        Ok(())
    }

    fn print(&mut self, line: &str) -> Result<()> {
        self.on_line.iter_mut().for_each(|take| take(line));
        Ok(())
    }

    async fn chunk(&mut self, chunk: Chunk, origin: ChunkOrigin) -> Result<()> {
        if let Some(queue) = &self.chunks {
            queue.hand_over(PointChunk { chunk, origin }).await;
        }
        Ok(())
    }

    async fn window(&mut self, cells: Chunk, origin: WindowOrigin) -> Result<()> {
        if let Some(queue) = &self.windows {
            queue.hand_over(RasterWindow::new(cells, origin)?).await;
        }
        Ok(())
    }
}
