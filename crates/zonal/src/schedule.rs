//! Pairs are delivered area by area, but computed source by source within a batch of areas.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::VecDeque,
    ops::Range,
    rc::Rc,
};

use futures::{Stream, StreamExt, TryStreamExt, future::LocalBoxFuture, stream};
use swathe_core::{Error, ErrorCode, Host, Limits, Result, Task, deferred, ordered, out_of_line, yield_now};
use swathe_engine::driver::unit_limits;
use swathe_job::{notes::Notes, secrets::shown};
use swathe_raster::zone::Figure;
use swathe_spill::budget::Budget;

use crate::{
    grid::RasterGrid,
    job::ZonalJob,
    layers::LayerSweep,
    opened::OpenRaster,
    sweep::Sweep,
    tallies::{PairResult, PlacedZone, ZoneSet},
    zone::Zone,
};

/// The memory for a batch's areas and their waiting results.
const BATCH_BYTES: u64 = 64 << 20;
const FEW_BANDS: usize = 16;
/// The assumed size of a list of distinct values, whose length cannot be known in advance.
const LIST_BYTES: usize = 4 << 10;
const DEFAULT_READS: usize = 8;
/// How many sources stay open. Each batch visits them in order, so keeping the first ones beats keeping the latest.
const KEPT_SOURCES: usize = 4096;
/// How many grids keep their placed zones. A time series is on one grid, or on a few.
const KEPT_GRIDS: usize = 4;
/// After this many results the host gets a turn, to pass them on or to cancel.
const RESULTS_IN_A_TURN: u64 = 512;

type SharedResult<T> = Result<T, Rc<Error>>;
type PlacedZones = Rc<[SharedResult<PlacedZone>]>;

/// Takes a job's results in order.
pub trait ResultTaker {
    fn take(&mut self, pair: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>>;
}

impl<F: FnMut(u64, PairResult) -> Result<()>> ResultTaker for F {
    fn take(&mut self, pair: u64, measured: PairResult) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(std::future::ready(self(pair, measured)))
    }
}

pub struct Schedule<'a, H> {
    host: &'a H,
    job: &'a ZonalJob,
    opened: Vec<OnceCell<SharedResult<Rc<OpenRaster>>>>,
    notes: &'a RefCell<Notes>,
    /// Called with the number of pairs computed so far.
    on_progress: &'a dyn Fn(u64),
    done: Cell<u64>,
}

struct AreaBatch {
    areas: Range<usize>,
    /// The batch's zones. None for an area that is in each raster's own CRS.
    zones: Vec<Option<SharedResult<Zone>>>,
    placements: RefCell<VecDeque<(Rc<RasterGrid>, PlacedZones)>>,
    /// The bytes left for the lists in the batch's results. None once they have overflowed.
    room_for_lists: Cell<Option<u64>>,
}

impl AreaBatch {
    /// Counts a result's lists against the batch's memory. Fails if the batch must start again with fewer areas.
    fn make_room(&self, measured: &PairResult) -> Result<()> {
        let bytes = |figure: &Figure| match figure {
            Figure::Number(_) => 0,
            Figure::Values(values) => size_of_val(&**values),
            Figure::Frequencies(pairs) => size_of_val(&**pairs),
        };
        let listed: usize = measured.iter().flatten().map(bytes).sum();
        self.room_for_lists.update(|room| room?.checked_sub(listed as u64));
        self.room_for_lists
            .get()
            .map(drop)
            .ok_or_else(|| ErrorCode::TooLarge.error("its lists do not fit in memory"))
    }
}

impl<'a, H: Host> Schedule<'a, H> {
    pub fn new(
        host: &'a H,
        job: &'a ZonalJob,
        notes: &'a RefCell<Notes>,
        on_progress: &'a dyn Fn(u64),
    ) -> Self {
        let opened = vec![OnceCell::new(); job.sources.len().min(KEPT_SOURCES)];
        Self { host, job, opened, notes, on_progress, done: Cell::new(0) }
    }

    pub async fn run(&self, taker: &mut dyn ResultTaker) -> Result<()> {
        let (sources, mut start) = (self.job.sources.len(), 0);
        let reads = self.job.rules.given.max_workers.unwrap_or(DEFAULT_READS.max(2 * self.host.workers()));
        // A layer may be held whole, and one keeps every worker busy.
        let side_by_side = if self.job.rules.layers.is_some() { 1 } else { reads.min(sources).max(1) };
        let each =
            Limits { tasks: reads / side_by_side, bytes: unit_limits(self.host).bytes / side_by_side as u64 };
        let allowance = Budget::of(self.host).held() / 2 / side_by_side as u64;
        let (mut most_areas, mut taken) = (usize::MAX, 0);
        'batches: while start < self.job.areas.features.len() && sources > 0 {
            let batch = self.batch(start, most_areas);
            let tasks = (0..sources).map(|source| Task {
                bytes: 0,
                future: out_of_line(self.column(&batch, source, each, allowance)),
            });
            let mut arriving = ordered(stream::iter(tasks), Limits { tasks: side_by_side, bytes: 0 });
            let mut columns = Vec::new();
            let [first, end] = [start, batch.areas.end].map(|area| area as u64 * sources as u64);
            for pair in first..end {
                columns.extend(arriving.next().await.map(Vec::into_iter));
                if batch.room_for_lists.get().is_none() {
                    most_areas = batch.zones.len().div_ceil(4);
                    self.done.set(first);
                    continue 'batches;
                }
                if let Some(measured) =
                    columns[(pair % sources as u64) as usize].next().filter(|_| pair == taken)
                {
                    taker.take(pair, measured).await?;
                    taken += 1;
                }
                if (pair + 1) % RESULTS_IN_A_TURN == 0 {
                    yield_now().await;
                }
            }
            start = batch.areas.end;
        }
        Ok(())
    }

    fn batch(&self, start: usize, most_areas: usize) -> AreaBatch {
        let ZonalJob { areas, sources, rules, .. } = self.job;
        let figures =
            rules.columns().map(|(_, is_list)| size_of::<Figure>() + usize::from(is_list) * LIST_BYTES);
        let row = sources.len().saturating_mul(size_of::<PairResult>() + figures.sum::<usize>());
        // Every batch reads the rasters again, so a long series takes all the memory that it may.
        let usual = if rules.bands.len() > FEW_BANDS { u64::MAX } else { BATCH_BYTES };
        let most_bytes = usual.min(Budget::of(self.host).held() / 2);
        let (mut zones, mut bytes) = (Vec::new(), 0_usize);
        for (index, feature) in areas.features.iter().enumerate().skip(start).take(most_areas) {
            let zone = areas.crs_of(index).map(|crs| Zone::new(feature, crs, rules).map_err(Rc::new));
            let polygons = zone.iter().flatten().next().map_or(&feature.polygons, |zone| &zone.polygons);
            let vertices: usize = polygons.iter().flatten().map(Vec::len).sum();
            // Count the zone itself, and its outline on each grid.
            let own =
                (1 + sources.len().min(KEPT_GRIDS)) * (size_of::<Zone>() + vertices * size_of::<[f64; 2]>());
            bytes = bytes.saturating_add(row).saturating_add(own);
            zones.push(zone);
            if bytes as u64 >= most_bytes {
                break;
            }
        }
        let room = if zones.len() > 1 { Budget::of(self.host).held() / 2 } else { u64::MAX };
        AreaBatch {
            areas: start..start + zones.len(),
            zones,
            placements: RefCell::default(),
            room_for_lists: Some(room).into(),
        }
    }

    /// Measures every area of the batch on one source.
    async fn column(
        &self,
        batch: &AreaBatch,
        source: usize,
        limits: Limits,
        allowance: u64,
    ) -> Vec<PairResult> {
        let own = Cell::new(0);
        let advance = |pairs: u64| {
            own.set(own.get() + pairs);
            self.done.set(self.done.get() + pairs);
            if pairs > 0 {
                (self.on_progress)(self.done.get());
            }
        };
        let measure = async {
            if let Some(rules) = &self.job.rules.layers {
                let (source, on_done) = (&self.job.sources[source], &|measured: &_| {
                    batch.make_room(measured).map(|()| advance(1))
                });
                let sweep = LayerSweep {
                    host: self.host,
                    job: self.job,
                    rules,
                    source,
                    notes: self.notes,
                    limits,
                    allowance,
                };
                let measured = deferred(|| sweep.run(batch.areas.start, &batch.zones, on_done)).await;
                return measured.map_err(|error| Rc::new(error.in_file(&shown(&source.url))));
            }
            let opened = &*out_of_line(self.open(source)).await?;
            for warning in opened.warnings.iter().filter(|_| batch.areas.start == 0) {
                self.notes.borrow_mut().advise(opened.source.name(), warning.clone());
            }
            let (zones, measures) = (&*self.place(batch, &opened.grid), &self.job.rules.measures[..]);
            let (groups, parts_done) = (opened.groups.len(), Cell::new(0));
            let on_done = |measured: &PairResult| {
                parts_done.update(|done| done + 1);
                batch.make_room(measured).map(|()| advance(u64::from(parts_done.get() % groups == 0)))
            };
            // A small grid has one window, so only sweeps side by side keep the workers busy.
            let side_by_side = groups.min(limits.tasks).max(1);
            let limits =
                Limits { tasks: limits.tasks / side_by_side, bytes: limits.bytes / side_by_side as u64 };
            let sweep = async |group| {
                let set = ZoneSet {
                    host: self.host,
                    measures,
                    zones,
                    allowance: allowance / side_by_side as u64,
                    on_done: &on_done,
                };
                Sweep { set, opened, group, limits }.run().await
            };
            let sweeps = stream::iter(&opened.groups).map(|group| Task { bytes: 0, future: sweep(group) });
            let swept = ordered(sweeps, Limits { tasks: side_by_side, bytes: 0 });
            let figures = opened.decoder.bands.len() * measures.len();
            joined_by_zone(swept, zones.len(), figures)
                .await
                .map_err(|error| Rc::new(error.in_file(opened.source.name())))
        };
        measure.await.unwrap_or_else(|error: Rc<Error>| {
            advance(batch.zones.len() as u64 - own.get());
            vec![Err(error); batch.zones.len()]
        })
    }

    async fn open(&self, index: usize) -> SharedResult<Rc<OpenRaster>> {
        if let Some(opened) = self.opened.get(index).and_then(OnceCell::get) {
            return opened.clone();
        }
        let source = &self.job.sources[index];
        let opened = OpenRaster::new(self.host, self.job, source).await;
        let opened = opened.map(Rc::new).map_err(|error| Rc::new(error.in_file(&shown(&source.url))));
        let Some(kept) = self.opened.get(index) else { return opened };

        kept.get_or_init(|| opened).clone()
    }

    fn place(&self, batch: &AreaBatch, grid: &Rc<RasterGrid>) -> PlacedZones {
        let mut known = batch.placements.borrow_mut();
        if let Some((_, placement)) = known.iter().find(|(other, _)| other.is_same(grid)) {
            return placement.clone();
        }
        let on_grid = |zone: &Zone| Ok(PlacedZone { outline: grid.outline(zone)?, area: zone.area });
        let place = |(index, zone): (usize, &Option<SharedResult<Zone>>)| match zone {
            Some(zone) if !grid.is_site_grid => on_grid(zone.as_ref().map_err(Rc::clone)?),
            _ => on_grid(&Zone::new(&self.job.areas.features[index], &grid.crs, &self.job.rules)?),
        };
        let placement: PlacedZones = batch.areas.clone().zip(&batch.zones).map(place).collect();
        known.truncate(KEPT_GRIDS - 1);
        known.push_front((grid.clone(), placement.clone()));
        placement
    }
}

/// Joins each zone's figures from every group of bands, so many in all. A zone that failed in one group fails.
async fn joined_by_zone(
    mut groups: impl Stream<Item = Result<Vec<PairResult>>> + Unpin,
    zones: usize,
    figures: usize,
) -> Result<Vec<PairResult>> {
    let mut all: Vec<SharedResult<Vec<Figure>>> = vec![Ok(Vec::new()); zones];
    while let Some(group) = groups.try_next().await? {
        for (all, own) in all.iter_mut().zip(group) {
            match (all.as_mut(), own) {
                (Ok(all), Ok(own)) if own.len() == figures => *all = own.into(),
                (Ok(all), Ok(own)) => {
                    all.reserve_exact(figures - all.len());
                    all.extend(own);
                }
                (Ok(_), Err(error)) => *all = Err(error),
                (Err(_), _) => {}
            }
        }
    }
    Ok(all.into_iter().map(|all| all.map(Into::into)).collect())
}
