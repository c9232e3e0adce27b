//! A run's points in tiles, and the loop that gives tiles to workers.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{Extent, ExtentTree, Grouped, Host, Lattice, Result, Task, Window, ordered};
use swathe_job::observer::{Progress, Stage};
use swathe_points::tile::{Column, Square};
use swathe_spill::budget::Budget;

use crate::{
    Findings, Scheme, SortedPoints, Statistics,
    layout::{Layout, Limits},
    store::{Slice, StoredRun, count_points, gather},
    unit::{TileJob, TileReport, TileUnit},
};

/// A tile with more points is divided, if its quarters would be as wide as its operations like.
const USUAL_POINTS: u64 = 300_000;
/// A small run is divided into about so many tiles for each worker, so that none waits long for another.
const TILES_PER_WORKER: u64 = 3;
/// No tile with fewer points is divided for that.
const FEW_POINTS: u64 = 20_000;
/// A tile with more points is divided anyway. So is one with fewer, if memory is short.
const MOST_POINTS: u64 = 1_200_000;
/// Sets both limits, to check that no result depends on the tiles.
const POINTS_VARIABLE: &str = "SWATHE_TILE_POINTS";
const MOST_CELLS_A_SIDE: f64 = 1024.0;
/// What a worker holds for each point beside the operation's own memory: its coordinates, number, columns and results.
pub(crate) const POINT_BYTES: u64 = 48;
/// The share of a cell by which a tile is widened, so that rounding leaves no point outside it.
const SLACK: f64 = 1e-3;

/// Is told of each tile that is done.
pub type OnProgress<'p> = &'p mut dyn FnMut(Progress) -> Result<()>;

pub struct Tiles<'a, H: Host> {
    pub(crate) scheme: Scheme,
    pub(crate) sorted: SortedPoints<'a, H>,
    /// The grid's lattice, if the scheme ends in a grid.
    pub(crate) grid: Option<Lattice>,
    pub(crate) tiles: BTreeMap<Square, StoredTile<'a, H>>,
    /// The columns that operations have written so far.
    pub(crate) written: Vec<Column>,
    pub(crate) findings: Findings,
    /// The squares that have no points, of any level.
    empty: Vec<Square>,
    /// The level of the largest tiles.
    greatest_level: u8,
}

pub(crate) struct StoredTile<'a, H: Host> {
    pub own: Vec<StoredRun<'a, H>>,
    pub written: Option<Slice<'a, H>>,
    /// How many of its own points the grid's selection has left out.
    pub unused: u64,
    /// For the next operation.
    pub halo: Vec<StoredRun<'a, H>>,
}

/// A unit and its input, which is read only when the unit's turn comes.
pub(crate) struct Order<'a, H: Host> {
    pub square: Square,
    pub job: TileJob,
    pub input: Vec<Slice<'a, H>>,
    /// The memory that a worker needs for it, beside its input.
    pub bytes: u64,
}

impl<'a, H: Host> Tiles<'a, H> {
    /// Groups the points into tiles. The scheme must have been [settled](Scheme::settled).
    pub async fn new(
        scheme: Scheme,
        mut sorted: SortedPoints<'a, H>,
        progress: OnProgress<'_>,
    ) -> Result<Self> {
        let survey =
            scheme.statistics.as_ref().map_or_else(|| sorted.survey(), |statistics| statistics.survey);
        let grid = scheme.grid.as_ref().map(|grid| grid.lattice);
        let limits = limits(&scheme, &sorted, grid);
        let layout = loop {
            let counts = sorted.squares.iter().map(|(&square, runs)| (square, count_points(runs)));
            let layout = Layout::new(counts.collect(), &limits);
            if layout.straddling.is_empty() {
                break layout;
            }
            sort_again(&mut sorted, &layout.straddling, progress).await?;
        };
        let mut tile = |squares: Vec<Square>| {
            let own = squares.iter().filter_map(|square| sorted.squares.remove(square)).flatten().collect();
            StoredTile { own, written: None, unused: 0, halo: Vec::new() }
        };
        let tiles = layout.tiles.into_iter().map(|(square, squares)| (square, tile(squares))).collect();
        let findings = Findings {
            statistics: Statistics { survey, sought: scheme.sought.clone(), totals: Vec::new() },
            ..Findings::default()
        };
        let (empty, greatest_level) = (layout.empty, limits.greatest_level);
        Ok(Self { scheme, sorted, grid, tiles, written: Vec::new(), findings, empty, greatest_level })
    }

    /// Cells may take values from points in other tiles, so a grid needs the empty tiles that are near points too.
    /// Only those that meet `wanted`, by default the extent of the points, are added: a reach may be many tiles long.
    pub fn add_empty_tiles(&mut self, wanted: Option<Extent>) {
        let (Some(stage), Some(grid)) = (&self.scheme.grid, self.grid) else { return };
        let reach = stage.operation.needs().reach + cell_side(&grid);
        let occupied = ExtentTree::new(self.tiles.keys().map(|&square| self.extent(square)));
        let of_points = self.tiles.keys().fold(Extent::EMPTY, |all, &square| all.union(&self.extent(square)));
        // The last cells may stand out of either extent.
        let wanted = wanted.unwrap_or(of_points).widened(2.0 * cell_side(&grid), 2.0 * cell_side(&grid));
        while let Some(square) = self.empty.pop() {
            let extent = self.extent(square);
            if extent.intersection(&wanted).is_empty()
                || occupied.meeting(&extent.widened(reach, reach)).is_empty()
            {
                continue;
            }
            match square.level > self.greatest_level {
                true => self.empty.extend(square.quarters()),
                false => drop(
                    self.tiles
                        .insert(square, StoredTile { own: vec![], written: None, unused: 0, halo: vec![] }),
                ),
            }
        }
    }

    /// Where a tile's own points are.
    pub(crate) fn extent(&self, square: Square) -> Extent {
        with_slack(square.extent(&self.sorted.sorter.lattice), &self.sorted.sorter.lattice)
    }

    /// The cells of `grid` that a tile computes.
    pub(crate) fn cells(&self, square: Square, grid: &Lattice) -> Window {
        square.cells(&self.sorted.sorter.lattice, grid)
    }

    /// Where a tile's own points and its cells are.
    pub(crate) fn extent_with_cells(&self, square: Square, grid: &Lattice) -> Extent {
        let Window { first, size } = self.cells(square, grid);
        let [west, _, _, north, ..] = grid.geotransform(first);
        let [east, _, _, south, ..] =
            grid.geotransform([0, 1].map(|axis| first[axis] + i64::from(size[axis])));
        self.extent(square).union(&with_slack(Extent { west, east, south, north }, grid))
    }
}

fn with_slack(extent: Extent, lattice: &Lattice) -> Extent {
    extent.widened(SLACK * cell_side(lattice), SLACK * cell_side(lattice))
}

/// The longer side of a cell.
pub(crate) fn cell_side(lattice: &Lattice) -> f64 {
    let [_, width, .., height] = lattice.geotransform([0; 2]);
    width.max(-height)
}

fn limits<H: Host>(scheme: &Scheme, sorted: &SortedPoints<H>, grid: Option<Lattice>) -> Limits {
    let (host, level) = (sorted.store.host, |side| Square::level_within(side, &sorted.sorter.lattice));
    let widest_cells = grid.map_or(f64::INFINITY, |grid| MOST_CELLS_A_SIDE * cell_side(&grid));
    let greatest_side = scheme.needs().map(|needs| needs.greatest_side).fold(widest_cells, f64::min);
    let least_side = scheme.needs().map(|needs| needs.least_side).fold(0.0, f64::max);
    let point_bytes =
        POINT_BYTES + scheme.needs().map(|needs| u64::from(needs.bytes_per_point)).max().unwrap_or(0);
    // Two tiles at once, or if that makes them too small, one in the room of all units.
    let fitting = sorted.budget.tile_units(host).bytes / point_bytes;
    let most_points = (fitting / 2).clamp(fitting.min(USUAL_POINTS), MOST_POINTS);
    let all_points: u64 = sorted.squares.values().map(|runs| count_points(runs)).sum();
    let shared = match host.workers() as u64 {
        0 | 1 => u64::MAX,
        workers => (all_points / (TILES_PER_WORKER * workers)).max(FEW_POINTS),
    };
    let chosen = host.variable(POINTS_VARIABLE).and_then(|points| points.parse().ok());
    let cell_level = if scheme.is_cell_by_cell() { Square::CELL_LEVEL } else { 0 };
    Limits {
        least_level: sorted.sorter.least_level,
        preferred_level: level(least_side * std::f64::consts::SQRT_2),
        greatest_level: level(greatest_side).max(cell_level),
        usual_points: chosen.unwrap_or(USUAL_POINTS.min(most_points).min(shared)),
        most_points: chosen.unwrap_or(most_points),
    }
}

/// Sorts the points of some squares into smaller ones.
async fn sort_again<H: Host>(
    sorted: &mut SortedPoints<'_, H>,
    squares: &[Square],
    progress: OnProgress<'_>,
) -> Result<()> {
    let mut orders = Vec::new();
    for &square in squares {
        let mut runs = sorted.squares.remove(&square).unwrap_or_default().into_iter().peekable();
        while runs.peek().is_some() {
            let (mut points, mut input) = (0, Vec::new());
            while let Some(run) = runs.next_if(|_| points < USUAL_POINTS / 2) {
                points += u64::from(run.points);
                input.push(run.slice);
            }
            let job = TileJob::Sort {
                sorter: sorted.sorter.clone(),
                points: points as usize,
                greatest_level: square.level - 1,
            };
            orders.push(Order { square, job, input, bytes: points * 2 * POINT_BYTES });
        }
    }
    let (store, budget) = (sorted.store.for_next_pass(), sorted.budget);
    let keep = async |_, report: TileReport| {
        for (square, run) in store.put_runs(report.runs).await? {
            sorted.squares.entry(square).or_default().push(run);
        }
        Ok(())
    };
    run_all(store.host, budget, orders, keep, progress).await
}

/// Runs the orders on workers, and gives each one's report to `take`.
pub(crate) async fn run_all<H: Host>(
    host: &H,
    budget: Budget,
    mut orders: Vec<Order<'_, H>>,
    mut take: impl AsyncFnMut(Square, TileReport) -> Result<()>,
    progress: OnProgress<'_>,
) -> Result<()> {
    // Results are taken in order, so workers wait least when units of like size are together and the smallest are last.
    orders.sort_by_key(|order| std::cmp::Reverse(order.bytes));
    if let Some(largest) = orders.first() {
        budget.check_usable(
            largest.bytes,
            &format!("a tile that needs {} MiB", Grouped(largest.bytes >> 20)),
        )?;
    }
    let (mut done, total) = (0, orders.len() as u64);
    let tasks = stream::iter(orders).map(|Order { square, job, input, bytes }| Task {
        bytes,
        future: async move {
            host.run(TileUnit(job), gather(input).await?).await.map(|(report, _)| (square, report))
        },
    });
    let mut reports = ordered(tasks, budget.tile_units(host));
    while let Some((square, report)) = reports.try_next().await? {
        take(square, report).await?;
        done += 1;
        progress(Progress { stage: Stage::Computing, done, total })?;
    }
    Ok(())
}
