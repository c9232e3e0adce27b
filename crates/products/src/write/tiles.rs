//! Writing a file for each tile. Encoded points wait in a journal, and go to the format's writer a tile at a time.

use std::collections::{BTreeMap, HashSet};

use futures::{SinkExt, StreamExt, channel::mpsc, future::try_join, lock::Mutex, stream};
use swathe_core::{Host, Increment, Output, Result, Task, counted, fail, ordered, paths};
use swathe_engine::{planner::Planner, sink::Fold, tally::Tally};
use swathe_formats::las::write::Totals;
use swathe_job::{
    observer::{Observer, Progress, Stage},
    summary::Summary,
    target::{Appender, Target},
};
use swathe_laz::RecordFormat;
use swathe_spill::scratch::Journal;

use super::{
    FillFile, Writer, Writing, describe,
    encode::{Batch, Encoder},
    plan, read,
    relay::{Relay, writing_limits},
    split::{EncodeByTile, TilePart},
    tile_size::{TileKey, TileSize, check_tile_count},
};

/// More memory for waiting points would save few writes.
const JOURNAL_BYTES: u64 = 96 << 20;
/// What a format's writer takes however few its points.
const WRITER_BYTES: u64 = 8 << 20;
/// A tile's names, and its entries in the journal and in the run's record of files.
const TILE_BYTES: u64 = 1 << 10;

/// Every tile's parts in input order, each after its length as a `u32`.
struct Tiles<'a, H: Host> {
    host: &'a H,
    allowance: u64,
    journal: Journal<'a, H>,
    bytes: BTreeMap<TileKey, u64>,
}

impl<'a, H: Host> Tiles<'a, H> {
    fn new(host: &'a H, allowance: u64) -> Self {
        Self { host, allowance, journal: Journal::new(host, allowance), bytes: BTreeMap::new() }
    }

    fn push(&mut self, key: TileKey, bytes: &[u8]) {
        *self.bytes.entry(key).or_default() += bytes.len() as u64;
        self.journal.buckets.push(key, bytes);
    }

    async fn settle(&mut self) -> Result<()> {
        check_tile_count(self.bytes.len())?;
        self.journal.settle().await
    }
}

impl<H: Host> Fold for Tiles<'_, H> {
    type Sink = EncodeByTile;
    const WINDOW_BYTES: u64 = Relay::<H>::WINDOW_BYTES;

    async fn add(&mut self, parts: Option<Vec<TilePart>>, _: &Tally) -> Result<()> {
        for TilePart { key, bytes } in parts.unwrap_or_default() {
            self.push(key, &(bytes.len() as u32).to_le_bytes());
            self.push(key, &bytes);
        }
        self.settle().await
    }

    fn scratch(&self) -> Self {
        Self::new(self.host, self.allowance)
    }

    async fn absorb(&mut self, mut scratch: Self) -> Result<()> {
        scratch.journal.write_all().await?;
        for key in scratch.bytes.into_keys() {
            for run in scratch.journal.written_runs(key).await? {
                self.push(key, &scratch.journal.read(run).await?);
                self.settle().await?;
            }
        }
        Ok(())
    }
}

pub async fn write<'a, H: Host>(
    host: &'a H,
    mut planner: Planner<'a>,
    writing: &Writing,
    side: Increment,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let size = TileSize::new(side, &planner)?;
    let Writer { format, encoders, plane, fill } = plan(host, &mut planner, writing, observer).await?;
    let records = match &encoders[0] {
        Encoder::Las(maker) => Some(maker.format),
        _ => None,
    };
    let mut tiles = Tiles::new(host, (planner.held_by_fold(host)? / 2).min(JOURNAL_BYTES));
    let sink_of = |encode| EncodeByTile { encode, size, plane };
    let outcome = read(host, &mut planner, encoders, sink_of, &mut tiles, observer).await?;
    tiles.journal.write_all().await?;

    let (pattern, total) = (&writing.target, tiles.bytes.len() as u64);
    planner.budget(host)?.check_held(total * TILE_BYTES, &counted(total, "tile"))?;
    let target =
        |&key: &TileKey| Target { name: size.name(&pattern.name, key), overwrite: pattern.overwrite };
    let targets: Vec<_> = tiles.bytes.keys().map(target).collect();
    prepare_places(host, &targets).await?;

    let files = TileFiles { host, journal: Mutex::new(tiles.journal), records, fill };
    let tasks = tiles.bytes.iter().zip(&targets).map(|((&key, &bytes), target)| Task {
        bytes: WRITER_BYTES + 4 * bytes,
        future: files.write(key, target),
    });
    let (mut lengths, mut bytes) = (ordered(stream::iter(tasks), writing_limits(host)), 0);
    for done in 0..total {
        observer.progress(Progress { stage: Stage::Writing, done, total })?;
        bytes += lengths.next().await.transpose()?.unwrap_or(0);
    }
    planner.notes.remarks.push(format!("divided the points into {}", counted(total, "tile")));
    Ok(Summary {
        points: Some(describe(&planner, &pattern.name, format, bytes)),
        outputs: targets.iter().map(|target| target.name.clone()).collect(),
        ..outcome.into_summary()
    })
}

/// Makes the folders, and fails now for any tile that could not be put in place later.
async fn prepare_places(host: &impl Host, targets: &[Target]) -> Result<()> {
    let (mut names, mut folders) = (HashSet::new(), HashSet::new());
    for target in targets {
        if !names.insert(&target.name) {
            fail!(
                InvalidArgument,
                "two tiles would be named {}; put `_` between {{x}} and {{y}}",
                target.name
            );
        }
        if host.inspect(&target.name).await?.is_some() {
            target.create(host).await?;
        }
    }
    for target in targets {
        let folder = paths::split(&target.name).0;
        if folders.insert(folder) {
            host.create_folder(folder).await.map_err(|error| error.in_file(folder))?;
            target.create(host).await?;
        }
    }
    Ok(())
}

/// What the writers of several tiles share.
struct TileFiles<'a, H: Host> {
    host: &'a H,
    journal: Mutex<Journal<'a, H>>,
    /// The layout of the points, if they are LAS records.
    records: Option<RecordFormat>,
    fill: FillFile<'a, H::Output>,
}

impl<H: Host> TileFiles<'_, H> {
    /// Puts one tile's file in place, and returns its length.
    async fn write(&self, key: TileKey, target: &Target) -> Result<u64> {
        let file = Appender::new(target.create(self.host).await?);
        let (sender, batches) = mpsc::channel(1);
        let written = async {
            let ((), file) = try_join(self.send(key, sender), (self.fill)(file, batches)).await?;
            file.file.commit().await.map(|()| file.length)
        };
        written.await.map_err(|error| error.in_file(&target.name))
    }

    async fn send(&self, key: TileKey, mut writer: mpsc::Sender<Batch>) -> Result<()> {
        let runs = self.journal.lock().await.written_runs(key).await?;
        for run in runs {
            let run = self.journal.lock().await.read(run).await?;
            let mut rest = &run[..];
            while let Some((length, after)) = rest.split_first_chunk() {
                let part;
                (part, rest) = after.split_at(u32::from_le_bytes(*length) as usize);
                let totals = self.records.map(|format| Totals::of(part, format)).unwrap_or_default();
                if writer
                    .send(Batch { bytes: part.to_vec(), totals: totals.into(), ready: Vec::new() })
                    .await
                    .is_err()
                {
                    fail!(Internal, "the writer ended early");
                }
            }
        }
        Ok(())
    }
}
