//! The patches that the tasks of a raster hook have stored.

use std::cell::Cell;

use futures::{FutureExt, SinkExt, StreamExt, channel::mpsc, stream};
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Host, Result};
use swathe_hooks::rasters::run::StoredPatches;
use swathe_products::dem::{patches::EncodedPatches, unit::EncodedPatch};

use super::RasterPlan;
use crate::{
    results::{Results, frames_of},
    task::{PlanTask, Share},
};

/// A frame of a task's result.
#[derive(Serialize, Deserialize)]
pub enum Record {
    Patch(EncodedPatch),
    End { is_rounded: bool },
}

/// The finished tasks of one run, each with its number.
pub struct DoneTasks<'a, 'host, H: Host> {
    pub plan: &'a RasterPlan,
    pub tasks: &'a [(usize, &'a PlanTask)],
    pub results: &'a Results<'host, H>,
}

impl<H: Host> StoredPatches for DoneTasks<'_, '_, H> {
    fn height_range(&self, output: &str) -> Option<[f32; 2]> {
        self.plan.outputs.iter().find(|planned| planned.name == output)?.height_range
    }

    fn patches<'a>(&'a self, output: &'a str, is_rounded: &'a Cell<bool>) -> Option<EncodedPatches<'a>> {
        let output = self.plan.outputs.iter().position(|planned| planned.name == output)?;
        // A reader of frames borrows its file, so a future holds both, and passes on one patch at a time.
        let (mut sender, patches) = mpsc::channel(0);
        let read = async move {
            for &(number, task) in self.tasks {
                if matches!(&task.share, Share::Band(band) if band.output == output) {
                    self.read(task, &mut sender, is_rounded).await.map_err(|error| match error.code {
                        ErrorCode::Damaged => error.within(format_args!("task {number}")),
                        _ => error,
                    })?;
                }
            }
            Ok(())
        };
        let failure = read.into_stream().filter_map(async |ended: Result<()>| ended.err().map(Err));
        Some(stream::select(patches.map(Ok), failure).boxed_local())
    }
}

impl<H: Host> DoneTasks<'_, '_, H> {
    async fn read(
        &self,
        task: &PlanTask,
        patches: &mut mpsc::Sender<EncodedPatch>,
        is_rounded: &Cell<bool>,
    ) -> Result<()> {
        let entry = self.results.find(task).await?;
        let read = async {
            let file = self.results.file(&entry);
            let mut frames = frames_of(&file, task).await?;
            loop {
                match frames.value().await? {
                    // The receiver is dropped only together with this future.
                    Record::Patch(patch) => drop(patches.send(patch).await),
                    Record::End { is_rounded: own } => return Ok(is_rounded.get() || own),
                }
            }
        };
        read.await
            .map(|any| is_rounded.set(any))
            .map_err(|error: swathe_core::Error| error.in_file(&entry.name))
    }
}
