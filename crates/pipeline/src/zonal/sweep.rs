//! One pass over a raster for many zones, in which each tile is read once if their values fit in memory.

use std::{cell::Cell, collections::BTreeMap, iter::repeat_n, rc::Rc};

use futures::{FutureExt, StreamExt, stream};
use swathe_core::{Error, ErrorCode, Host, HostFile, Limits, Result, Task, ordered};
use swathe_formats::{
    Detail, Piece,
    raster::{CellWindow, Purpose},
};
use swathe_raster::zone::{Figure, Measure, Outline, ZoneTally};

use super::opened::{Opened, raster_of};
use crate::{
    drive::fetch,
    findings::check_unchanged,
    work::{ZonePart, ZoneUnit},
};

/// Zones with more parts than this between them are taken in several passes.
const MAX_PARTS: usize = 1 << 20;
/// What the distinct values of one unit may take, unless they are of one part. Overlapping zones each keep their own.
const UNIT_VALUE_BYTES: u64 = 8 << 20;

/// For each band, one figure for each statistic. A source's failure is shared by all of its pairs.
pub type Measured = Result<Box<[Figure]>, Rc<Error>>;

/// A zone on one grid.
pub struct Placed {
    pub outline: Outline,
    /// In square metres.
    pub area: f64,
}

pub struct Sweep<'a, H> {
    pub host: &'a H,
    pub opened: &'a Opened,
    pub measures: &'a [Measure],
    pub zones: &'a [Result<Placed, Rc<Error>>],
    pub limits: Limits,
    /// The memory for the distinct values of unfinished zones. One zone alone may pass it.
    pub allowance: u64,
    /// Told of each zone that is finished.
    pub on_done: &'a dyn Fn(),
}

/// The zones on some cells, each with its part of them.
type Parts = Vec<(usize, CellWindow)>;

enum State {
    /// With the number of its windows that are still to come.
    Open(usize, Vec<ZoneTally>),
    Done(Measured),
}

impl<H: Host> Sweep<'_, H> {
    /// One for each zone. An error is the whole source's.
    pub async fn run(&self) -> Result<Vec<Measured>> {
        let (mut states, tiling) = (Vec::with_capacity(self.zones.len()), &self.opened.tiling);
        let (mut tiles, mut count) = (BTreeMap::<[i64; 2], Parts>::new(), 0);
        for (zone, placed) in self.zones.iter().enumerate() {
            let parts =
                placed.as_ref().map_err(Rc::clone).and_then(|placed| Ok(placed.outline.parts(tiling)?));
            states.push(State::Open(0, Vec::new()));
            match parts {
                Ok(parts) if !parts.is_empty() => {
                    count += parts.len();
                    for [columns, rows] in parts {
                        let tile = [tiling.tile(1, rows.start), tiling.tile(0, columns.start)];
                        tiles.entry(tile).or_default().push((zone, CellWindow::new(columns, rows)));
                    }
                }
                parts => {
                    let empty = vec![ZoneTally::default(); self.opened.bands.len()];
                    states[zone] = self.finish(zone, parts.map(|_| empty));
                }
            }
            if count > MAX_PARTS || count > 0 && zone + 1 == self.zones.len() {
                self.read(std::mem::take(&mut tiles), &mut states).await?;
                count = 0;
            }
        }
        let result = |state| match state {
            State::Done(measured) => Ok(measured),
            State::Open(..) => Err(ErrorCode::Internal.error("a zone was left unfinished")),
        };
        states.into_iter().map(result).collect()
    }

    async fn read(&self, tiles: BTreeMap<[i64; 2], Parts>, states: &mut [State]) -> Result<()> {
        let Opened { source, bands, .. } = self.opened;
        let raster = raster_of(source)?;
        let mut windows: Vec<(CellWindow, Parts)> = Vec::new();
        for parts in tiles.into_values() {
            let wanted = parts.iter().map(|(_, cells)| *cells).reduce(|all, own| all.union(&own));
            // A very large block is read in several windows.
            for window in raster.windows(wanted.into_iter().collect(), bands.len(), Purpose::Cells) {
                let within: Parts =
                    parts.iter().filter_map(|(zone, cells)| Some((*zone, cells.overlap(&window)?))).collect();
                windows.extend((!within.is_empty()).then_some((window, within)));
            }
        }
        // The windows stay as they were cut, so no result depends on the round that makes it.
        while !windows.is_empty() {
            let is_put_off = self.read_round(&windows, states).await?;
            windows.retain_mut(|(_, parts)| {
                parts.retain(|(zone, _)| is_put_off[*zone].get());
                !parts.is_empty()
            });
        }
        check_unchanged(self.host, source).await
    }

    /// Finishes at least one zone. Tells which were put off for lack of memory, to be begun again.
    async fn read_round(
        &self,
        windows: &[(CellWindow, Parts)],
        states: &mut [State],
    ) -> Result<Vec<Cell<bool>>> {
        for (zone, _) in windows.iter().flat_map(|(_, parts)| parts) {
            if let State::Open(due, _) = &mut states[*zone] {
                *due += 1;
            }
        }
        let Opened { source, bands, .. } = self.opened;
        let (file, is_put_off) = (&HostFile(self.host, &source.entry), vec![Cell::new(false); states.len()]);
        let pieces = raster_of(source)?.pieces(file, windows.iter().map(|(window, _)| *window), bands);
        let is_due = &|(zone, _): &(usize, CellWindow)| !is_put_off[*zone].get();
        let tasks = pieces.zip(stream::iter(windows)).flat_map(|(piece, (_, parts))| {
            let (memory, groups) = (piece.as_ref().map_or(0, |piece| piece.memory), self.groups(parts));
            let fetched = async move {
                let Piece { bytes, detail, .. } = piece?;
                Ok((detail, fetch(file, bytes).await?))
            };
            // The units of a window share one reading of it.
            let copies = repeat_n(fetched.shared(), groups.len());
            stream::iter(groups.into_iter().zip(copies).enumerate()).map(move |(index, (group, fetched))| {
                let parts: Parts = group.iter().copied().filter(is_due).collect();
                Task {
                    bytes: memory + parts.iter().map(|(_, cells)| self.value_bytes(cells)).sum::<u64>(),
                    future: async move { (self.measure(fetched, &parts).await, parts, index == 0) },
                }
            })
        });
        let (mut held, mut windows_left, mut damage) = (0, windows.len(), None);
        let mut results = ordered(tasks, self.limits);
        while let Some((report, parts, begins_window)) = results.next().await {
            let mut report = match report {
                // Damage spoils only the zones on it. Any other failure would come again for every tile.
                Err(error) if error.code != ErrorCode::Damaged || raster_of(source)?.finds_damage_late() => {
                    return Err(error);
                }
                report => report.map(Vec::into_iter).map_err(|error| Rc::new(error.in_file(source.name()))),
            };
            windows_left -= usize::from(begins_window);
            damage = report.as_ref().err().cloned().or(damage);
            for (zone, _) in parts {
                let more = report
                    .as_mut()
                    .map(|report| report.next().unwrap_or_default())
                    .map_err(|error| error.clone());
                let (State::Open(due, tallies), false) = (&mut states[zone], is_put_off[zone].get()) else {
                    continue;
                };
                held -= bytes_of(tallies);
                let merged = more.and_then(|more| Ok(merge(tallies, more)?));
                *due -= 1;
                if *due == 0 || merged.is_err() {
                    let tallies = merged.map(|()| std::mem::take(tallies));
                    states[zone] = self.finish(zone, tallies);
                } else if held > 0 && held + bytes_of(tallies) > self.allowance {
                    states[zone] = State::Open(0, Vec::new());
                    is_put_off[zone].set(true);
                } else {
                    held += bytes_of(tallies);
                }
            }
        }
        drop(results);
        damage.filter(|_| windows_left > 0).map_or(Ok(is_put_off), |damage| Err(Rc::unwrap_or_clone(damage)))
    }

    /// The most that the distinct values of `cells` take, if they are kept.
    fn value_bytes(&self, cells: &CellWindow) -> u64 {
        let Opened { work, bands, .. } = self.opened;
        if work.keeps.values { cells.cells() * (bands.len() * size_of::<[f64; 2]>()) as u64 } else { 0 }
    }

    /// A window's parts, divided among units. Each part is tallied alone, so no result depends on the division.
    fn groups<'p>(&self, mut parts: &'p [(usize, CellWindow)]) -> Vec<&'p [(usize, CellWindow)]> {
        let mut groups = Vec::new();
        while !parts.is_empty() {
            let mut bytes = 0;
            let fitting = parts.iter().take_while(|(_, cells)| {
                bytes += self.value_bytes(cells);
                bytes <= UNIT_VALUE_BYTES
            });
            groups.extend(parts.split_off(..fitting.count().max(1)));
        }
        groups
    }

    async fn measure(
        &self,
        fetched: impl Future<Output = Result<(Detail, Vec<u8>)>>,
        parts: &Parts,
    ) -> Result<Vec<Vec<ZoneTally>>> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        let (detail, bytes) = fetched.await?;
        let mut unit =
            ZoneUnit { work: self.opened.work.clone(), detail, parts: Vec::new(), edges: Vec::new() };
        for (zone, window) in parts {
            let (cells, start) = ([window.range(0), window.range(1)], unit.edges.len());
            if let Ok(placed) = &self.zones[*zone] {
                placed.outline.edges_for(&cells, &mut unit.edges);
            }
            unit.parts.push(ZonePart { cells, edges: start..unit.edges.len() });
        }
        Ok(self.host.run(unit, bytes).await?.0)
    }

    fn finish(&self, zone: usize, tallies: Result<Vec<ZoneTally>, Rc<Error>>) -> State {
        let area = self.zones[zone].as_ref().map_or(0.0, |placed| placed.area);
        let figures = |mut tally: ZoneTally| {
            tally.settle();
            self.measures.iter().map(move |measure| measure.of(&tally, area))
        };
        (self.on_done)();
        State::Done(tallies.map(|tallies| tallies.into_iter().flat_map(figures).collect()))
    }
}

fn merge(tallies: &mut Vec<ZoneTally>, more: Vec<ZoneTally>) -> Result<()> {
    tallies.resize_with(more.len(), ZoneTally::default);
    tallies.iter_mut().zip(more).try_for_each(|(tally, more)| tally.merge(more))
}

fn bytes_of(tallies: &[ZoneTally]) -> u64 {
    tallies.iter().map(ZoneTally::bytes).sum()
}
