//! Reading a mosaic's points into samples, which wait by survey and by tile.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{Chunk, Extent, Host, Lattice, Output, Result, Values};
use swathe_engine::{
    portable::decode,
    sink::{Arrived, Destination, Fold, Sink},
    steps::ClassFilter,
    tally::Tally,
};
use swathe_raster::{
    Weighting,
    mosaic::{Pack, Points, corner_of, gather, merge, tile_at},
};
use swathe_spill::{
    checksummed::{FrameReader, FrameWriter},
    scratch::Journal,
};

/// A tile's samples are merged whenever they pass this size, which is several times that of a full tile.
const MERGED_FROM: usize = 6 << 20;

/// Makes samples of one survey's points.
#[derive(Serialize, Deserialize)]
pub struct Gather {
    pub lattice: Lattice,
    pub weighting: Weighting,
    /// Whether points that are labelled as ground are wanted in place of the others.
    pub prefers_ground: bool,
}

/// The samples of one piece.
#[derive(Serialize, Deserialize)]
pub struct PieceSamples {
    set: Set,
    packs: Vec<Pack>,
    /// The points that are not ground, whether or not they are in the packs.
    others: u64,
}

/// A survey's ground, or its other points. Only when all are read is it known whether it has any ground.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Set {
    rank: u32,
    is_ground: bool,
}

/// The samples of every survey.
pub struct Gathered<'a, H: Host> {
    host: &'a H,
    allowance: u64,
    journal: Journal<'a, H>,
    /// The journal's bucket for each set's tiles.
    buckets: BTreeMap<(Set, [i64; 2]), i64>,
    /// For each rank, the points that are not ground.
    others: BTreeMap<u32, u64>,
    /// If there is no region, the lattice and the extent so far, so that a grid fails as soon as it is too large.
    pub growing: Option<(Lattice, Extent)>,
}

impl Sink for Gather {
    const KIND: &'static str = "gather";
    type Partial = PieceSamples;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, Arrived { mut chunk, .. }: Arrived) -> Result<(PieceSamples, Option<Chunk>)> {
        let (mut indices, length) = (Vec::new(), chunk.length);
        if self.prefers_ground {
            let (ground, classes) = (ClassFilter::bare_earth(), chunk.bytes("classification")?);
            indices.extend((0..).zip(classes).filter(|(_, class)| ground.keeps(**class)).map(|(at, _)| at));
        }
        let set = Set { rank: self.weighting.rank, is_ground: !indices.is_empty() };
        let others = (length - indices.len()) as u64;
        if !set.is_ground {
            indices.extend(0..length as u32);
        }
        let own = ["w", "u"].map(|name| chunk.get(name).map(Values::to_f64));
        let [x, y, z] = chunk.floats(["x", "y", "z"])?;
        self.lattice.touching(&Extent::of(x, y))?;
        let points = Points {
            coordinates: [x, y, z],
            own: [own[0].as_deref(), own[1].as_deref()],
            source: self.weighting,
        };
        Ok((PieceSamples { set, packs: gather(&self.lattice, &points, &indices), others }, None))
    }
}

impl<'a, H: Host> Gathered<'a, H> {
    /// It holds about `allowance` bytes in memory.
    pub fn new(host: &'a H, allowance: u64) -> Self {
        Self {
            host,
            allowance,
            journal: Journal::in_memory_first(host, allowance),
            buckets: BTreeMap::new(),
            others: BTreeMap::new(),
            growing: None,
        }
    }

    /// How many points a survey leaves out in favour of its ground, if it has any.
    pub(super) fn passed_over(&self, rank: u32) -> Option<u64> {
        let has_ground = self.tiles_of(Set { rank, is_ground: true }).next().is_some();
        has_ground.then(|| self.others.get(&rank).copied().unwrap_or(0))
    }

    /// The corner and bucket of each tile in which a survey has samples.
    pub(super) fn tiles(&self, rank: u32) -> Vec<([i64; 2], i64)> {
        self.tiles_of(Set { rank, is_ground: self.passed_over(rank).is_some() }).collect()
    }

    fn tiles_of(&self, set: Set) -> impl Iterator<Item = ([i64; 2], i64)> {
        let tiles = self.buckets.range((set, [i64::MIN; 2])..=(set, [i64::MAX; 2]));
        tiles.map(|(&(_, corner), &bucket)| (corner, bucket))
    }

    /// The packs of a tile, which may share cells.
    pub(super) async fn packs(&mut self, corner: [i64; 2], bucket: i64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut take = |more: &[u8]| {
            if bytes.len() >= MERGED_FROM {
                bytes = merge(&bytes, tile_at(corner));
            }
            bytes.extend_from_slice(more);
        };
        self.journal.replay([bucket, 0], &mut take).await?;
        Ok(bytes)
    }

    fn push(&mut self, set: Set, corner: [i64; 2], packs: &[u8]) {
        let next = self.buckets.len() as i64;
        let bucket = *self.buckets.entry((set, corner)).or_insert(next);
        self.journal.buckets.push([bucket, 0], packs);
    }

    fn count(&mut self, others: impl IntoIterator<Item = (u32, u64)>) {
        others.into_iter().for_each(|(rank, points)| *self.others.entry(rank).or_default() += points);
    }

    /// Appends everything to a task's result.
    pub async fn store(&mut self, file: &mut FrameWriter<impl Output>) -> Result<()> {
        file.value(&self.others).await?;
        for ((set, corner), bucket) in self.buckets.clone() {
            let packs = merge(&self.packs(corner, bucket).await?, tile_at(corner));
            file.value(&(set, corner, ByteBuf::from(packs))).await?;
        }
        Ok(())
    }

    /// Adds the samples that fill the rest of a task's result.
    pub async fn restore(&mut self, mut file: FrameReader<'_>) -> Result<()> {
        self.count(file.value::<BTreeMap<_, _>>().await?);
        loop {
            let frame = file.frame().await?;
            if frame.is_empty() {
                return Ok(());
            }
            let (set, corner, packs): (Set, [i64; 2], ByteBuf) = decode(&frame)?;
            self.push(set, corner, &packs);
            self.journal.settle().await?;
        }
    }
}

impl<H: Host> Fold for Gathered<'_, H> {
    type Sink = Gather;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, piece: Option<PieceSamples>, tally: &Tally) -> Result<()> {
        let Some(PieceSamples { set, packs, others }) = piece else { return Ok(()) };
        if let Some((lattice, extent)) = &mut self.growing {
            *extent = extent.union(&tally.grid_extent);
            lattice.covering(extent)?;
        }
        self.count([(set.rank, others)]);
        packs.iter().for_each(|pack| self.push(set, corner_of(pack.window.first), &pack.bytes));
        self.journal.settle().await
    }

    fn scratch(&self) -> Self {
        Self { growing: self.growing, ..Self::new(self.host, self.allowance) }
    }

    async fn absorb(&mut self, mut scratch: Self) -> Result<()> {
        self.growing = scratch.growing;
        self.count(std::mem::take(&mut scratch.others));
        for ((set, corner), bucket) in std::mem::take(&mut scratch.buckets) {
            self.push(set, corner, &scratch.packs(corner, bucket).await?);
            self.journal.settle().await?;
        }
        Ok(())
    }
}
