//! Taking the tiles through a scheme's operations, one pass for each.

use swathe_core::{Extent, ExtentTree, Host, Result, Window, fail};
use swathe_points::{
    Operation,
    tile::{Cells, Context, Square},
};

use crate::{
    CellBlock, Findings, GridCells, GridStage, JoinedValues, OnProgress, PointStage, Tiles,
    scheme::{output_columns, with_columns},
    store::count_points,
    tiles::{Order, POINT_BYTES, cell_side, run_all},
    unit::{Halos, Input, TileJob, TileReport, Work},
};

/// The operation that a pass prepares halos for.
#[derive(Clone, Copy)]
enum Next<'s> {
    Points(&'s Operation),
    Grid(&'s GridStage),
}

impl<'a, H: Host> Tiles<'a, H> {
    /// Runs a scheme that has no grid.
    pub async fn join(mut self, progress: OnProgress<'_>) -> Result<(JoinedValues<'a, H>, Findings)> {
        let stages = self.scheme.stages.clone();
        let columns = output_columns(&stages);
        let (host, budget) = (self.sorted.store.host, self.sorted.budget);
        let pieces = std::mem::take(&mut self.sorted.pieces);
        let mut joined = JoinedValues::new(host, budget.tile_store(), columns.clone(), pieces);
        if let Some((last, earlier)) = stages.split_last() {
            self.run_until(earlier, Next::Points(&last.operation), progress).await?;
            let work = || Work::Join { operation: last.operation.clone(), columns: columns.clone() };
            let orders =
                self.tiles.keys().map(|&square| self.order(square, self.extent(square), work())).collect();
            // Each buffer is now freed once its last tile has been read.
            self.tiles.clear();
            let mut totals = Vec::new();
            let keep = async |_, report: TileReport| {
                add_sums(&mut totals, &report.sums);
                joined.add(report.records).await
            };
            run_all(host, budget, orders, keep, progress).await?;
            self.note(&last.operation, totals);
        }
        Ok((joined, self.findings))
    }

    /// Runs the operations ahead of a scheme's grid. If the grid has a selection, it returns the extent of the points.
    pub async fn prepare_grid(&mut self, progress: OnProgress<'_>) -> Result<Option<Extent>> {
        let Some(grid) = self.scheme.grid.clone() else { fail!(Internal, "the tiles make no grid") };
        if self.scheme.is_cell_by_cell() {
            return Ok(None);
        }
        let stages = self.scheme.stages.clone();
        let extent = self.run_until(&stages, Next::Grid(&grid), progress).await?;
        Ok(grid.selection.map(|_| extent))
    }

    /// What the passes so far have found.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// Computes the cells of `wanted`, once the grid is prepared. An operation that bins points needs the `whole` grid.
    pub async fn grid(
        mut self,
        wanted: Window,
        whole: Option<Window>,
        progress: OnProgress<'_>,
    ) -> Result<(GridCells<'a, H>, Findings)> {
        let (Some(stage), Some(lattice)) = (self.scheme.grid.clone(), self.grid) else {
            fail!(Internal, "the tiles make no grid")
        };
        if let Some(whole) = whole.filter(|_| self.scheme.is_cell_by_cell()) {
            // A point on the grid's east or south edge is in its last cell, which may be in another tile.
            let is_outside = |square: &Square| self.cells(*square, &lattice).overlap(&whole).is_none();
            let outside = self.tiles.keys().copied().filter(is_outside).collect();
            self.pass(None, Next::Grid(&stage), outside, progress).await?;
        }
        let (host, budget) = (self.sorted.store.host, self.sorted.budget);
        let (mut cells, mut orders) =
            (GridCells::new(host, budget.tile_store(), wanted, &stage.bands()), Vec::new());
        let mut windows = std::collections::BTreeMap::new();
        for (&square, tile) in &self.tiles {
            let window = self.cells(square, &lattice).overlap(&wanted);
            let is_counted = stage.selection.is_some() && !tile.own.is_empty();
            if is_counted || window.is_some() && !(tile.own.is_empty() && tile.halo.is_empty()) {
                let window =
                    *windows.entry(square).or_insert(window.unwrap_or(Window { size: [0; 2], ..wanted }));
                let GridStage { operation, selection, .. } = stage.clone();
                let grid = whole.filter(|_| stage.bins_points());
                let work = Work::Grid { operation, selection, cells: Cells { lattice, window, grid } };
                let mut order = self.order(square, self.extent_with_cells(square, &lattice), work);
                order.bytes +=
                    8 * (stage.bands().len() as u64 + 1) * u64::from(window.size[0] * window.size[1]);
                orders.push(order);
            }
        }
        self.tiles.clear();
        let mut totals = Vec::new();
        let keep = async |square, report: TileReport| {
            add_sums(&mut totals, &report.sums);
            self.findings.rejected.add(&report.rejected);
            cells.add(&CellBlock { window: windows[&square], cells: report.cells }).await
        };
        run_all(host, budget, orders, keep, progress).await?;
        self.note(&stage.operation, totals);
        Ok((cells, self.findings))
    }

    /// Runs `stages`, and leaves the halos that `last` needs. Returns the extent that its selection measures.
    async fn run_until(
        &mut self,
        stages: &[PointStage],
        last: Next<'_>,
        progress: OnProgress<'_>,
    ) -> Result<Extent> {
        let running = std::iter::once(None).chain(stages.iter().map(Some));
        let following = stages.iter().map(|stage| Next::Points(&stage.operation)).chain([last]);
        let mut extent = Extent::EMPTY;
        for (stage, next) in running.zip(following) {
            extent = self.pass(stage, next, self.tiles.keys().copied().collect(), progress).await?;
        }
        Ok(extent)
    }

    /// Takes `squares` through any `stage`, and copies their points to the halos that `next` needs.
    async fn pass(
        &mut self,
        stage: Option<&PointStage>,
        next: Next<'_>,
        squares: Vec<Square>,
        progress: OnProgress<'_>,
    ) -> Result<Extent> {
        let (operation, selection, grid) = match next {
            Next::Points(operation) => (operation, None, None),
            Next::Grid(stage) => (&stage.operation, stage.selection.as_ref(), self.grid),
        };
        let reach = operation.needs().reach;
        let takes_halo = |own: usize| grid.is_some() || own > 0 && reach > 0.0;
        let extent_of =
            |square| grid.map_or(self.extent(square), |grid| self.extent_with_cells(square, &grid));
        let takers = self.tiles.iter().filter(|(_, tile)| takes_halo(tile.own.len()));
        let takers: Vec<(Square, Extent)> = takers.map(|(&square, _)| (square, extent_of(square))).collect();
        let tree = ExtentTree::new(takers.iter().map(|(_, extent)| *extent));
        // Other tiles' extents come into a tile by their slack, and by the cells that straddle its edge.
        let overhang = cell_side(&self.sorted.sorter.lattice) / 100.0 + grid.as_ref().map_or(0.0, cell_side);
        let mut orders = Vec::new();
        for square in squares.into_iter().filter(|square| !self.tiles[square].own.is_empty()) {
            let extent = self.extent(square);
            let near = tree.meeting(&extent.widened(reach, reach)).into_iter().map(|place| takers[place]);
            let (tiles, extents): (Vec<_>, Vec<_>) = near.filter(|(other, _)| *other != square).unzip();
            if stage.is_some() || selection.is_some() || !tiles.is_empty() {
                let (operation, selection) = (operation.clone(), selection.cloned());
                let next = Halos {
                    operation,
                    selection,
                    interior: extent.widened(-overhang, -overhang),
                    tiles,
                    extents,
                };
                let work = Work::Continue { operation: stage.map(|stage| stage.operation.clone()), next };
                orders.push(self.order(square, extent, work));
            }
        }
        for tile in self.tiles.values_mut() {
            tile.halo.clear();
            tile.written.take_if(|_| stage.is_some());
        }
        let (store, budget) = (self.sorted.store.for_next_pass(), self.sorted.budget);
        let (mut totals, mut extent) = (Vec::new(), Extent::EMPTY);
        let keep = async |square, report: TileReport| {
            add_sums(&mut totals, &report.sums);
            extent = extent.union(&report.extent.unwrap_or(Extent::EMPTY));
            if let Some(tile) = self.tiles.get_mut(&square) {
                tile.unused = report.unused;
                if stage.is_some() {
                    tile.written = Some(store.put(report.written).await?);
                }
            }
            for (taker, run) in store.put_runs(report.runs).await? {
                self.tiles.entry(taker).and_modify(|tile| tile.halo.push(run));
            }
            Ok(())
        };
        run_all(store.host, budget, orders, keep, progress).await?;
        if let Some(stage) = stage {
            self.written = with_columns(std::mem::take(&mut self.written), stage.columns());
            self.note(&stage.operation, totals);
        }
        Ok(extent)
    }

    fn order(&self, square: Square, extent: Extent, work: Work) -> Order<'a, H> {
        let tile = &self.tiles[&square];
        let (own_points, halo_points) = (count_points(&tile.own), count_points(&tile.halo));
        let input = Input {
            extent,
            stored: self.sorted.sorter.columns.clone(),
            written: self.written.clone(),
            own_points: own_points as usize,
            own_bytes: tile.own.iter().map(|run| run.slice.bytes()).sum::<u64>() as usize,
            halo_points: halo_points as usize,
        };
        let operation = match &work {
            Work::Continue { operation, next } => operation.as_ref().unwrap_or(&next.operation),
            Work::Join { operation, .. } | Work::Grid { operation, .. } => operation,
        };
        // Operations set aside most of a wide halo before they build anything on it.
        let worked_on = own_points - tile.unused + halo_points / 4;
        let bytes = (own_points + halo_points) * POINT_BYTES
            + worked_on * u64::from(operation.needs().bytes_per_point);
        let (own, halo) = (tile.own.iter().map(|run| &run.slice), tile.halo.iter().map(|run| &run.slice));
        let slices = own.chain(&tile.written).chain(halo).cloned().collect();
        Order { square, job: TileJob::Compute { input, context: self.context(), work }, input: slices, bytes }
    }

    /// For the next operation to run.
    fn context(&self) -> Context {
        let own = &self.findings.statistics;
        let all = &self.scheme.statistics.as_ref().unwrap_or(own).totals;
        let totals = own.totals.len().checked_sub(1).and_then(|latest| all.get(latest));
        Context {
            survey: own.survey,
            totals: totals.cloned().unwrap_or_default(),
            counted: self.scheme.counted,
        }
    }

    fn note(&mut self, operation: &Operation, totals: Vec<i128>) {
        self.findings.remarks.extend(operation.report(&totals));
        self.findings.statistics.totals.push(totals);
    }
}

fn add_sums(totals: &mut Vec<i128>, sums: &[i128]) {
    totals.resize(totals.len().max(sums.len()), 0);
    totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
}
