//! Running the hooks that follow the stream, as far as the next raster hook that is worth a round of tasks.

use swathe_core::{Host, Result, out_of_line};
use swathe_entries::item::Item;
use swathe_hooks::rasters::run::RasterRun;
use swathe_job::summary::Summary;
use swathe_recipes::stages::{Running, apply_in_scope, conclude_with};

use super::{RasterPlan, raster_hook, stored::DoneTasks};
use crate::task::Share;

/// When a raster hook is left to tasks.
#[derive(Clone, Copy)]
pub struct Sharing {
    pub tile_size: u32,
    /// A hook that would have fewer tasks than this is run directly.
    pub least_tasks: usize,
}

/// The tasks of a raster hook, and the state that the run resumes from once they are done.
pub struct Round {
    pub plan: RasterPlan,
    /// The share and key of each task.
    pub shares: Vec<(Share, String)>,
    pub entries: Vec<Item>,
}

/// Goes on from the hook whose tasks are `done`, or else from the first. It runs to the end of the recipe, unless
/// `sharing` makes a round of a raster hook on the way.
pub async fn run_late_hooks<H: Host>(
    cx: &Running<'_, H>,
    items: Vec<Item>,
    so_far: Result<Summary>,
    done: Option<DoneTasks<'_, '_, H>>,
    sharing: Option<Sharing>,
) -> Result<(Summary, Option<Round>)> {
    let (first, mut round) = (done.as_ref().map_or(0, |done| done.plan.position), None);
    let hooks = async |items: &mut Vec<Item>| {
        for (position, (module, call)) in cx.program.late_calls().enumerate().skip(first) {
            if let Some(done) = done.as_ref().filter(|_| position == first) {
                cx.latest_dem.replace(done.plan.latest_dem.clone());
                let run = RasterRun { cx, hook: raster_hook(call)?, stored: Some(done) };
                out_of_line(apply_in_scope(cx, module, call, items, async |own| run.apply(own).await))
                    .await?;
                continue;
            }
            if let Some(sharing) = sharing.filter(|_| call.has_patches()) {
                cx.step.set((call.stage, &call.name));
                cx.module.set(module);
                // The hook gives its warnings when it writes its outputs.
                let notes = cx.notes.borrow().clone();
                let planned =
                    out_of_line(RasterPlan::new(cx, call, position, items, sharing.tile_size)).await;
                cx.notes.replace(notes);
                let (plan, shares) = planned.map_err(|error| error.within(&call.name))?;
                if shares.len() >= sharing.least_tasks {
                    let entries =
                        items.iter().map(|item| Item { fields: item.for_log(), ..item.clone() }).collect();
                    round = Some(Round { plan, shares, entries });
                    break;
                }
            }
            out_of_line(apply_in_scope(cx, module, call, items, async |own| call.apply(cx, own).await))
                .await?;
        }
        Ok(())
    };
    let summary = out_of_line(conclude_with(cx, items, so_far, hooks)).await?;
    Ok((summary, round))
}
