//! Passes a run's progress, lines and chunks to its session, which queues them for the user.

use swathe_core::Result;
use swathe_job::observer::{ChunkOrigin, Observer, Progress, WindowOrigin};
use wasm_bindgen::prelude::*;

use crate::{
    convert::{settled, to_js},
    session::Session,
};

pub struct JsObserver {
    pub session: Session,
    pub wants_chunks: bool,
}

impl Observer<JsValue> for JsObserver {
    fn wants_chunks(&self) -> bool {
        self.wants_chunks
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        self.session.progress(to_js(&progress));
        Ok(())
    }

    fn print(&mut self, line: &str) -> Result<()> {
        self.session.print(line);
        Ok(())
    }

    fn confirm(&mut self, what: &str) -> bool {
        self.session.confirm(what)
    }

    async fn chunk(&mut self, chunk: JsValue, origin: ChunkOrigin) -> Result<()> {
        settled(self.session.deliver(chunk, to_js(&origin))).await.map(drop)
    }

    async fn window(&mut self, cells: JsValue, origin: WindowOrigin) -> Result<()> {
        settled(self.session.deliver(cells, to_js(&origin))).await.map(drop)
    }
}
