//! One pass over a raster for many zones, in which each tile is read once.

use std::{collections::BTreeMap, iter::repeat_n, rc::Rc};

use futures::{FutureExt, StreamExt, stream};
use swathe_core::{ErrorCode, Host, Limits, Result, Task};
use swathe_engine::{
    driver::{Driver, fetch, run_in_order},
    read_report::check_unchanged,
};
use swathe_formats::{
    Detail, Piece,
    raster::{CellWindow, Purpose},
};
use swathe_job::notes::Notes;
use swathe_raster::zone::{BandTallies, ZoneTally};

use crate::{
    opened::{BandGroup, OpenRaster},
    source::raster_of,
    tallies::{PairResult, Tallies, ZoneSet},
    units::{ZonePart, ZoneUnit},
};

/// The most zone parts in one pass. Zones with more between them are taken in several passes.
const MAX_PARTS: usize = 1 << 20;
/// The memory for one unit's distinct values, unless it has a single part. Overlapping zones each keep their own.
const UNIT_VALUE_BYTES: u64 = 8 << 20;

/// Measures a set of zones on one raster.
pub struct Sweep<'a, H> {
    pub set: ZoneSet<'a, H>,
    pub opened: &'a OpenRaster,
    pub group: &'a BandGroup,
    pub limits: Limits,
}

/// The zones that overlap some cells, each with its own window of them.
type ZoneWindows = Vec<(usize, CellWindow)>;

/// The bytes of a window, followed by those of its weights.
#[derive(Clone)]
struct Fetched {
    detail: Detail,
    weights: Option<(Detail, usize)>,
    bytes: Vec<u8>,
}

/// What one unit measured. Its failure is kept here, since damage may fail only the zones on it.
struct UnitResult<'a> {
    /// For each of `parts`, a tally of each band.
    tallies: Result<Vec<BandTallies>>,
    parts: &'a [(usize, CellWindow)],
    begins_window: bool,
}

impl<H: Host> Sweep<'_, H> {
    /// Measures every zone. An `Err` means that the whole source failed.
    pub async fn run(&self) -> Result<Vec<PairResult>> {
        let (mut tallies, tiling) = (Tallies::new(&self.set), &self.opened.tiling);
        let (mut tiles, mut count) = (BTreeMap::<[i64; 2], ZoneWindows>::new(), 0);
        for (zone, placed) in self.set.zones.iter().enumerate() {
            let parts =
                placed.as_ref().map_err(Rc::clone).and_then(|placed| Ok(placed.outline.parts(tiling)?));
            match parts {
                Ok(parts) if !parts.is_empty() => {
                    count += parts.len();
                    for [columns, rows] in parts {
                        let tile = [tiling.tile(1, rows.start), tiling.tile(0, columns.start)];
                        tiles.entry(tile).or_default().push((zone, CellWindow::new(columns, rows)));
                    }
                }
                parts => {
                    tallies.expect(zone);
                    tallies
                        .add(zone, parts.map(|_| vec![ZoneTally::default(); self.group.bands.len()]))
                        .await?;
                }
            }
            if count > MAX_PARTS || count > 0 && zone + 1 == self.set.zones.len() {
                self.read(&self.windows(std::mem::take(&mut tiles))?, &mut tallies).await?;
                count = 0;
            }
        }
        tallies.finish()
    }

    /// The windows to read, each with its parts. A very large block is read in several windows.
    fn windows(&self, tiles: BTreeMap<[i64; 2], ZoneWindows>) -> Result<Vec<(CellWindow, ZoneWindows)>> {
        let (source, BandGroup { bands, work }) = (&self.opened.source, self.group);
        let (raster, mut windows) = (raster_of(source)?, Vec::new());
        // Keeping every value takes as much memory as making points does.
        let purpose = if work.keeps.values { Purpose::Points } else { Purpose::Cells };
        for parts in tiles.into_values() {
            let wanted = parts.iter().map(|(_, cells)| *cells).reduce(|all, own| all.union(&own));
            for window in raster.windows(wanted.into_iter().collect(), bands.len(), purpose) {
                let within: ZoneWindows =
                    parts.iter().filter_map(|(zone, cells)| Some((*zone, cells.overlap(&window)?))).collect();
                windows.extend((!within.is_empty()).then_some((window, within)));
            }
        }
        Ok(windows)
    }

    async fn read(&self, windows: &[(CellWindow, ZoneWindows)], tallies: &mut Tallies<'_, H>) -> Result<()> {
        windows.iter().flat_map(|(_, parts)| parts).for_each(|(zone, _)| tallies.expect(*zone));
        let (OpenRaster { source, weights, .. }, bands) = (self.opened, &self.group.bands);
        let (file, raster) = (&source.file(self.set.host), raster_of(source)?);
        let pieces = raster.pieces(file, windows.iter().map(|(window, _)| *window), bands);
        let of_weights = match weights {
            Some(weights) => weights
                .raster
                .pieces(file, windows.iter().map(|(window, _)| *window), &[0])
                .map(Some)
                .left_stream(),
            None => stream::repeat_with(|| None).right_stream(),
        };
        let tasks =
            pieces.zip(of_weights).zip(stream::iter(windows)).flat_map(|((piece, weights), (_, parts))| {
                let memory: u64 =
                    piece.iter().chain(weights.iter().flatten()).map(|piece| piece.memory).sum();
                let groups = self.groups(parts);
                let fetched = async move {
                    let Piece { bytes, detail, .. } = piece?;
                    let mut fetched = Fetched { detail, weights: None, bytes: fetch(file, bytes).await? };
                    if let Some(Piece { bytes, detail, .. }) = weights.transpose()? {
                        fetched.weights = Some((detail, fetched.bytes.len()));
                        fetched.bytes.extend(fetch(file, bytes).await?);
                    }
                    Ok(fetched)
                };
                // The units of a window share one read of its bytes.
                let copies = repeat_n(fetched.shared(), groups.len());
                stream::iter(groups.into_iter().zip(copies).enumerate()).map(
                    move |(index, (parts, fetched))| {
                        let bytes =
                            memory + parts.iter().map(|(_, cells)| self.value_bytes(cells)).sum::<u64>();
                        let future = async move {
                            Ok(UnitResult {
                                tallies: self.measure(fetched, parts).await,
                                parts,
                                begins_window: index == 0,
                            })
                        };
                        Ok(Task { bytes, future })
                    },
                )
            });
        let (mut windows_left, mut damage) = (windows.len(), None);
        let add = async |UnitResult { tallies: report, parts, begins_window }, _: &mut ()| {
            let mut report = match report {
                // Damage fails only the zones on it, unless it can show up after they are done. Any other failure would
                // repeat for every tile, so it ends the sweep.
                Err(error) if error.code != ErrorCode::Damaged || raster.finds_damage_late() => {
                    return Err(error);
                }
                report => report.map(Vec::into_iter).map_err(|error| Rc::new(error.in_file(source.name()))),
            };
            windows_left -= usize::from(begins_window);
            damage = report.as_ref().err().cloned().or(damage.take());
            for (zone, _) in parts {
                let part = report.as_mut().map(|report| report.next().unwrap_or_default().0);
                tallies.add(*zone, part.map_err(|error| error.clone())).await?;
            }
            Ok(0)
        };
        // A sweep counts its progress in zones, so nothing observes the driver's.
        let mut driver = Driver::new(run_in_order([tasks], self.limits), []);
        driver.next_source::<(), _>(source.name(), &mut Notes::new(false), &mut (), add).await?;
        match damage.filter(|_| windows_left > 0) {
            Some(damage) => Err(Rc::unwrap_or_clone(damage)),
            None => check_unchanged(self.set.host, source).await,
        }
    }

    /// The most memory that the distinct values of `cells` take, if they are kept.
    fn value_bytes(&self, cells: &CellWindow) -> u64 {
        let BandGroup { work, bands } = self.group;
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
        fetched: impl Future<Output = Result<Fetched>>,
        parts: &[(usize, CellWindow)],
    ) -> Result<Vec<BandTallies>> {
        let Fetched { detail, weights, bytes } = fetched.await?;
        let mut unit =
            ZoneUnit { work: self.group.work.clone(), detail, weights, parts: Vec::new(), edges: Vec::new() };
        for (zone, window) in parts {
            let (cells, start) = ([window.range(0), window.range(1)], unit.edges.len());
            if let Ok(placed) = &self.set.zones[*zone] {
                placed.outline.edges_for(&cells, &mut unit.edges);
            }
            unit.parts.push(ZonePart { cells, edges: start..unit.edges.len() });
        }
        Ok(self.set.host.run(unit, bytes).await?.0)
    }
}
