//! The sink that finds each plot's points, and the fold that keeps their values until all have been read.

use std::{cell::Cell, collections::BTreeMap, rc::Rc, sync::Arc};

use futures::lock::Mutex;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Host, Result};
use swathe_engine::{
    point_unit::PointUnit,
    sink::{Arrived, Destination, Fold, Sink},
    steps::ClassFilter,
    tally::Tally,
};
use swathe_points::metrics::{Cover, PlotPoints, PointIndex, Sampling, Summariser};
use swathe_spill::scratch::Journal;

use super::{hull::Hull, shapes::Shape};

/// The unit that reads one piece of points for plots.
pub type PlotUnit = PointUnit<FindPlots>;

#[derive(Clone, Serialize, Deserialize)]
pub struct FindPlots {
    pub sampling: Sampling,
    pub shapes: Arc<Vec<PlotShape>>,
    /// Set if each plot's hull is wanted. The hull is of every class, so the points are then filtered only here.
    pub late_filter: Option<ClassFilter>,
}

#[derive(Serialize, Deserialize)]
pub struct PlotShape {
    /// The area's position in its file.
    pub plot: u32,
    pub shape: Shape,
}

/// One plot's points in one piece.
#[derive(Serialize, Deserialize)]
pub struct PlotPart {
    plot: u32,
    points: PlotPoints,
    hull: Option<Hull>,
}

impl Sink for FindPlots {
    const KIND: &'static str = "find-plots";
    type Partial = Vec<PlotPart>;

    fn destination(&self) -> Destination {
        Destination::Fold
    }

    fn reduce(&self, Arrived { mut chunk, .. }: Arrived) -> Result<(Vec<PlotPart>, Option<Chunk>)> {
        let [x, y] = chunk.floats(["x", "y"])?;
        let piece = Extent::of(x, y);
        let near: Vec<_> = self.shapes.iter().filter(|own| own.shape.extent().meets(&piece)).collect();
        if near.is_empty() {
            return Ok((Vec::new(), None));
        }
        let kept = self.late_filter.as_ref().map(|filter| filter.marks(&chunk)).transpose()?;
        let points = self.sampling.points_of(chunk)?;
        let wanted = near.iter().fold(Extent::EMPTY, |all, own| all.union(&own.shape.extent()));
        let wanted = wanted.intersection(&Extent::of(&points.x, &points.y));
        let (index, sample) =
            (PointIndex::new([&points.x, &points.y], wanted, near.len()), self.sampling.sample(&points)?);
        let part = |PlotShape { plot, shape }: &PlotShape| {
            let mut rows = Some(shape.rows(&index)).filter(|rows| !rows.is_empty())?;
            let hull = kept.as_ref().map(|kept| {
                let places =
                    rows.iter().map(|&row| [points.x[row as usize], points.y[row as usize]]).collect();
                rows.retain(|&row| kept[row as usize]);
                Hull::of(places)
            });
            Some(PlotPart { plot: *plot, points: PlotPoints::new(&sample, &rows), hull })
        };
        Ok((near.into_iter().filter_map(part).collect(), None))
    }
}

/// Every plot's values. Those of a source that may yet be dropped are in buckets of their own.
pub struct PlotValues<'a, H: Host> {
    journal: Rc<Mutex<Journal<'a, H>>>,
    /// Whether any metric reads the values. If none does, they are only counted.
    keeps_values: bool,
    /// The second half of the keys that this fold writes.
    batch: i64,
    latest_batch: Rc<Cell<i64>>,
    /// By the journal's key, which is a plot and a batch.
    counts: BTreeMap<[i64; 2], Counts>,
    /// By plot, if they are wanted.
    pub hulls: BTreeMap<u32, Hull>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub values: u64,
    /// Points that have no value.
    pub missing: u64,
    pub cover: Cover,
}

impl Counts {
    fn add(&mut self, other: Self) {
        self.values += other.values;
        self.missing += other.missing;
        self.cover.add(other.cover);
    }
}

impl<'a, H: Host> PlotValues<'a, H> {
    /// It holds about `allowance` bytes in memory.
    pub fn new(host: &'a H, allowance: u64, keeps_values: bool) -> Self {
        let journal = Rc::new(Mutex::new(Journal::in_memory_first(host, allowance)));
        Self {
            journal,
            keeps_values,
            batch: 0,
            latest_batch: Rc::default(),
            counts: BTreeMap::new(),
            hulls: BTreeMap::new(),
        }
    }

    /// Gives `summariser` a plot's values. It holds them all at once only if they fit in `allowance` bytes.
    pub async fn summarise(
        &self,
        plot: usize,
        summariser: &mut Summariser<'_>,
        allowance: u64,
    ) -> Result<Counts> {
        let (parts, mut total) =
            (self.counts.range([plot as i64, 0]..[plot as i64 + 1, 0]), Counts::default());
        parts.clone().for_each(|(_, counts)| total.add(*counts));
        let mut journal = self.journal.lock().await;
        let mut replay = async |take: &mut dyn FnMut(&[f64])| -> Result<()> {
            for (&key, _) in parts.clone() {
                journal.replay(key, &mut |bytes| take(&bytemuck::pod_collect_to_vec(bytes))).await?;
            }
            Ok(())
        };
        if self.keeps_values && total.values <= allowance / size_of::<f64>() as u64 {
            let mut values = Vec::with_capacity(total.values as usize);
            replay(&mut |some| values.extend_from_slice(some)).await?;
            summariser.summarise(&mut values, None);
        } else {
            summariser.begin_passes(total.values);
            while summariser.needs_pass() {
                replay(&mut |some| summariser.add(some)).await?;
                summariser.end_pass();
            }
        }
        Ok(total)
    }
}

impl<H: Host> Fold for PlotValues<'_, H> {
    type Sink = FindPlots;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, parts: Option<Vec<PlotPart>>, _: &Tally) -> Result<()> {
        let mut journal = self.journal.lock().await;
        for PlotPart { plot, points: PlotPoints { values, cover, missing }, hull } in
            parts.unwrap_or_default()
        {
            hull.into_iter().for_each(|hull| self.hulls.entry(plot).or_default().add(hull));
            let key = [plot.into(), self.batch];
            self.counts.entry(key).or_default().add(Counts { values: values.len() as u64, missing, cover });
            if self.keeps_values {
                journal.buckets.push(key, bytemuck::cast_slice(&values));
                journal.settle().await?;
            }
        }
        Ok(())
    }

    fn scratch(&self) -> Self {
        self.latest_batch.set(self.latest_batch.get() + 1);
        let (journal, latest_batch) = (self.journal.clone(), self.latest_batch.clone());
        Self {
            journal,
            keeps_values: self.keeps_values,
            batch: latest_batch.get(),
            latest_batch,
            counts: BTreeMap::new(),
            hulls: BTreeMap::new(),
        }
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.counts.extend(scratch.counts);
        scratch.hulls.into_iter().for_each(|(plot, hull)| self.hulls.entry(plot).or_default().add(hull));
        Ok(())
    }
}
