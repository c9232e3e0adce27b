//! Running a step on many tiles.

use futures::{StreamExt, future::LocalBoxFuture, lock::Mutex, stream};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, Host, Limits, Result, Task, Unit, Window, ordered};
use swathe_job::observer::{Progress, Stage};
use swathe_raster::mosaic::{Inputs, Made, Step, corner_of, parents, tile_at, widened};

use super::{
    gather::Gathered,
    sheet::{Sheet, Store},
};

/// About the most memory that a tile takes while it waits and is worked on.
pub const TILE_BYTES: u64 = 8 << 20;

/// One step on one tile.
#[derive(Serialize, Deserialize)]
pub struct StepUnit {
    step: Step,
    core: Window,
    domain: Window,
    inputs: Inputs,
}

impl Unit for StepUnit {
    const KIND: &'static str = "mosaic";
    type Report = Made;

    fn run(self, _: Vec<u8>) -> Result<(Made, Option<Chunk>)> {
        Ok((self.step.run(self.core, self.domain, &self.inputs), None))
    }
}

/// The sheets that steps read. See [`Inputs`].
#[derive(Clone, Copy)]
pub struct Reads<'s> {
    pub samples: &'s Sheet,
    pub are_finished: bool,
    pub parent: Option<&'s Sheet>,
    pub finished: Option<&'s Sheet>,
}

/// The sheets that steps make. See [`Made`].
#[derive(Default)]
pub struct Sheets {
    pub cells: Sheet,
    pub differences: Sheet,
}

/// Hands out steps to the workers, and stores what they make.
pub struct Steps<'a, 'p, H: Host> {
    pub host: &'a H,
    pub store: Store<'a, H>,
    pub limits: Limits,
    pub progress: &'p mut dyn FnMut(Progress) -> Result<()>,
    /// How many steps are done.
    pub done: u64,
}

type Pending<'s> = LocalBoxFuture<'s, Result<StepUnit>>;

impl<'s> Reads<'s> {
    pub fn of(samples: &'s Sheet) -> Self {
        Self { samples, are_finished: false, parent: None, finished: None }
    }
}

impl<H: Host> Steps<'_, '_, H> {
    /// The samples of one survey, with one to a cell.
    pub async fn merge(&mut self, gathered: &mut Gathered<'_, H>, rank: u32) -> Result<Sheet> {
        let (tiles, gathered) = (gathered.tiles(rank), &Mutex::new(gathered));
        let unit = |(corner, bucket)| -> Pending {
            Box::pin(async move {
                let (samples, core) = (gathered.lock().await.packs(corner, bucket).await?, tile_at(corner));
                Ok(StepUnit {
                    step: Step::Merge,
                    core,
                    domain: core,
                    inputs: Inputs { samples, ..Inputs::default() },
                })
            })
        };
        let count = tiles.len();
        let units = &mut tiles.into_iter().map(unit);
        let Self { host, store, limits, progress, done } = self;
        Ok(run_all(*host, store, *limits, units, &mut counting(*progress, done, count)).await?.cells)
    }

    /// Takes each of `cores` through the step that it is paired with.
    pub async fn run(
        &mut self,
        cores: Vec<(Step, Window)>,
        domain: Window,
        reads: Reads<'_>,
    ) -> Result<Sheets> {
        let Self { host, store, limits, progress, done } = self;
        let (store, count) = (&*store, cores.len());
        let unit = |(step, core): (Step, Window)| -> Pending {
            Box::pin(async move {
                let around = widened(core, step.halo());
                let samples = store.read(reads.samples, around).await?;
                let mut inputs = Inputs { samples, are_finished: reads.are_finished, ..Inputs::default() };
                if let Some(parent) = reads.parent.filter(|_| step.has_parent()) {
                    inputs.parent = store.read(parent, parents(around)).await?;
                }
                if let Some(finished) = reads.finished {
                    inputs.finished = store.read(finished, core).await?;
                }
                Ok(StepUnit { step, core, domain, inputs })
            })
        };
        let units = &mut cores.into_iter().map(unit);
        run_all(*host, store, *limits, units, &mut counting(*progress, done, count)).await
    }
}

/// What reports each of `count` more steps as done.
fn counting(
    progress: &mut dyn FnMut(Progress) -> Result<()>,
    done: &mut u64,
    count: usize,
) -> impl FnMut() -> Result<()> {
    let total = *done + count as u64;
    move || {
        *done += 1;
        progress(Progress { stage: Stage::Computing, done: *done, total })
    }
}

async fn run_all<H: Host>(
    host: &H,
    store: &Store<'_, H>,
    limits: Limits,
    units: &mut dyn Iterator<Item = Pending<'_>>,
    report: &mut dyn FnMut() -> Result<()>,
) -> Result<Sheets> {
    // The tasks store their own results. If this loop waited for the store, a task that held it would not be polled.
    let tasks = units.map(|unit| Task {
        bytes: TILE_BYTES,
        future: async move {
            let unit = unit.await?;
            let corner = corner_of(unit.core.first);
            let Made { cells, differences, is_off_centre } = host.run(unit, Vec::new()).await?.0;
            Ok::<_, Error>((
                store.put(cells).await?,
                store.put(differences).await?,
                is_off_centre.then_some(corner),
            ))
        },
    });
    let (mut results, mut made) = (ordered(stream::iter(tasks), limits), Sheets::default());
    while let Some((cells, differences, off_centre)) = results.next().await.transpose()? {
        made.cells.add(cells);
        made.cells.off_centre.extend(off_centre);
        made.differences.add(differences);
        report()?;
    }
    Ok(made)
}
