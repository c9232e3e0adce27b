//! A zonal job, split into blocks of areas and rasters.
//!
//! A task stores frames of its pairs' results, area by area. Its warnings come last.

use std::{ops::Range, rc::Rc};

use futures::{FutureExt, future::LocalBoxFuture};
use swathe_core::{Error, ErrorCode, File, Host, Output, Result, Warning, fail, out_of_line};
use swathe_job::{
    distinct::Distinct, fingerprint::fingerprint, observer::Watcher, options::RunOptions, summary::Summary,
};
use swathe_raster::zone::Figure;
use swathe_remote::{Entered, Remote};
use swathe_spill::checksummed::{FrameReader, FrameWriter};
use swathe_zonal::{PairResult, Replay, ResultTaker, StoredJob, tabulate};

use crate::{
    results::{Results, frames_of},
    task::{PairBlock, PlanTask, Share, check_task_count},
};

/// Frames are small because the merge holds one for each block in a row of blocks.
const PAIRS_IN_A_FRAME: usize = 256;

type Stored = Result<Box<[Figure]>>;

/// Cuts the table into blocks, with the key of each. They have many areas and few rasters, which
/// shares the most reading.
pub fn blocks(table: &StoredJob, pairs: u32) -> Result<Vec<(Share, String)>> {
    let [areas, rasters] = table.size();
    if areas == 0 || rasters == 0 {
        fail!(NoData, "there is no pair of an area and a raster to measure");
    }
    let height = areas.min(pairs as usize);
    let width = pairs as usize / height;
    check_task_count(areas.div_ceil(height) as f64 * rasters.div_ceil(width) as f64)?;
    let cuts = |count: usize, step: usize| {
        (0..count).step_by(step).map(move |start| start..count.min(start.saturating_add(step)))
    };
    let block = |(areas, rasters): (Range<usize>, Range<usize>)| {
        let key = fingerprint(format!("{areas:?} {}", table.describe(rasters.clone())).as_bytes());
        (Share::Pairs(PairBlock { areas, rasters }), key)
    };
    Ok(cuts(areas, height)
        .flat_map(|areas| cuts(rasters, width).map(move |rasters| (areas.clone(), rasters)))
        .map(block)
        .collect())
}

struct ResultWriter<'a, O> {
    table: &'a StoredJob,
    block: &'a PairBlock,
    file: &'a mut FrameWriter<O>,
    waiting: Vec<Stored>,
    check: &'a dyn Fn(u64, &Error) -> Result<()>,
}

impl<O: Output> ResultTaker for ResultWriter<'_, O> {
    fn take(&mut self, pair: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let raster = self.block.rasters.start + (pair % self.block.rasters.len() as u64) as usize;
            let measured = measured.map_err(|error| self.table.as_typed(raster, Rc::unwrap_or_clone(error)));
            measured.as_ref().err().map(|error| (self.check)(pair, error)).transpose()?;
            self.waiting.push(measured);
            if self.waiting.len() == PAIRS_IN_A_FRAME { self.flush().await } else { Ok(()) }
        })
    }
}

impl<O: Output> ResultWriter<'_, O> {
    async fn flush(&mut self) -> Result<()> {
        self.file.value(&std::mem::take(&mut self.waiting)).await
    }
}

/// Measures one block and stores its results. Returns `None` if it was done already.
pub async fn do_task<H: Host>(
    host: &Remote<'_, H>,
    table: &StoredJob,
    task: &PlanTask,
    block: &PairBlock,
    results: &Results<'_, H>,
    watcher: &dyn Watcher,
) -> Result<Option<Summary>> {
    let job = out_of_line(table.open(host, block.areas.clone(), block.rasters.clone())).await?;
    if results.is_done(task).await? {
        return Ok(None);
    }
    let measure = async |file: &mut FrameWriter<Entered<H::Output>>| {
        let check = &|pair, error: &Error| job.check_failure(pair, error).map(drop);
        let mut writer = ResultWriter { table, block, file, waiting: Vec::new(), check };
        let warnings = Warning::texts(&job.compute(host, &mut writer, watcher).await?);
        if !writer.waiting.is_empty() {
            writer.flush().await?;
        }
        out_of_line(table.check_rasters(host, &job, block.rasters.clone())).await?;
        file.value(&warnings).await.map(|()| warnings)
    };
    Ok(Some(Summary { warnings: results.store(task, measure).await?, ..Summary::default() }))
}

struct Blocks<'a, H: Host> {
    tasks: Vec<(usize, &'a PlanTask, &'a PairBlock)>,
    results: &'a Results<'a, H>,
}

/// Reads one task's results in order.
struct Cursor<'a> {
    frames: FrameReader<'a>,
    ready: std::vec::IntoIter<Stored>,
}

impl Cursor<'_> {
    async fn next(&mut self) -> Result<Stored> {
        if self.ready.len() == 0 {
            self.ready = self.frames.value::<Vec<Stored>>().await?.into_iter();
        }
        self.ready
            .next()
            .ok_or_else(|| ErrorCode::Damaged.error("its result has too few pairs; run it again"))
    }
}

impl<H: Host> Blocks<'_, H> {
    async fn feed(&self, taker: &mut dyn ResultTaker) -> Result<Vec<String>> {
        let (mut pair, mut warnings) = (0, Distinct::default());
        for row in self.tasks.chunk_by(|a, b| a.2.areas == b.2.areas) {
            let mut entries = Vec::new();
            for (_, task, _) in row {
                entries.push(self.results.find(task).await?);
            }
            let blame = |place: usize| {
                let (number, name) = (row[place].0, &entries[place].name);
                move |error: Error| error.within(format_args!("task {number}")).in_file(name)
            };
            let (files, mut cursors): (Vec<_>, _) =
                (entries.iter().map(|entry| self.results.file(entry)).collect(), Vec::new());
            for (place, (file, (_, task, _))) in files.iter().zip(row).enumerate() {
                let frames = frames_of(file as &dyn File, task).await.map_err(blame(place))?;
                cursors.push(Cursor { frames, ready: Vec::new().into_iter() });
            }
            for _ in row[0].2.areas.clone() {
                for (place, (cursor, (.., block))) in cursors.iter_mut().zip(row).enumerate() {
                    for _ in block.rasters.clone() {
                        taker.take(pair, cursor.next().await.map_err(blame(place))?.map_err(Rc::new)).await?;
                        pair += 1;
                    }
                }
            }
            for (place, cursor) in cursors.iter_mut().enumerate() {
                warnings.extend(cursor.frames.value::<Vec<String>>().await.map_err(blame(place))?);
            }
        }
        Ok(warnings.list)
    }
}

impl<H: Host> Replay for Blocks<'_, H> {
    fn replay<'a>(&'a self, taker: &'a mut dyn ResultTaker) -> LocalBoxFuture<'a, Result<Vec<String>>> {
        self.feed(taker).boxed_local()
    }
}

pub async fn merge<'a, H: Host>(
    host: &Remote<'_, H>,
    table: &StoredJob,
    options: &RunOptions,
    tasks: &[(usize, &'a PlanTask)],
    results: &'a Results<'a, H>,
    watcher: &dyn Watcher,
) -> Result<Summary> {
    let with_block = |&(number, task): &(usize, &'a PlanTask)| match &task.share {
        Share::Pairs(block) => Some((number, task, block)),
        Share::Tile(_) | Share::Band(_) => None,
    };
    let blocks = Blocks { tasks: tasks.iter().filter_map(with_block).collect(), results };
    let ([areas, rasters], output) =
        (table.size(), table.output.as_ref().map(|output| output.placed(options)));
    let job = out_of_line(async {
        table.open(host, 0..areas, 0..rasters).await.map(|job| table.name_as_typed(job))
    });
    let summary = out_of_line(tabulate(host, job, output, Some(&blocks), watcher)).await?;
    Ok(Summary {
        warnings: summary.warnings,
        advice: summary.advice,
        outputs: summary.output.into_iter().collect(),
        ..Summary::default()
    })
}
