//! What a plan adds for operations on neighbouring points: the statistics of the whole run, and a task's cells.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Host, Output, Result, Window};
use swathe_engine::{outcome::Outcome, planner::Planner, portable::decode, work::PlannedStep};
use swathe_job::observer::Observer;
use swathe_products::{
    grid_definition::GridDefinition,
    gridder::{
        KeepCells,
        tiled::{Prepared, TiledGrid, note_findings},
    },
};
use swathe_spill::checksummed::{FrameReader, FrameWriter};
use swathe_tiling::{CellBlock, GridCells, Statistics};

/// A task sees this many cells beyond its operations' reach, for rounding and for points on the grid's edge.
pub const SPARE_CELLS: f64 = 2.0;
/// The fraction of a cell by which a task's extent is shifted, so that a point on its edge is
/// counted by one task only.
const EDGE_SHIFT: f64 = 1e-6;

/// Facts about the whole run, which no task could learn from its own tile.
#[derive(Default, Serialize, Deserialize)]
pub struct WholeRun {
    /// The statistics of each pass over tiles, up to the last that needs them.
    pub statistics: Vec<Statistics>,
    /// The grid's cells, if an operation must know them.
    pub window: Option<Window>,
    pub remarks: Vec<String>,
    /// The scale that is taken for each Mercator map.
    #[serde(default)]
    pub map_scales: BTreeMap<String, f64>,
}

impl WholeRun {
    /// Gathers the facts. The points are read only if an operation needs something from all of
    /// them.
    pub async fn measure<'a, H: Host>(
        host: &'a H,
        planner: &mut Planner<'a>,
        grid: Option<&mut TiledGrid>,
        definition: &GridDefinition,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Self> {
        let mut window = definition.bounds.map(|(_, window)| window);
        let needs_window = window.is_none()
            && grid.iter().flat_map(|grid| &grid.scheme.grid).any(|stage| stage.bins_points());
        match grid.filter(|grid| needs_window || grid.scheme.is_conditional() || grid.scheme.uses_whole_run())
        {
            Some(grid) => {
                planner.run_early_passes(host, observer).await?;
                let extent_follows_labels = needs_window && !grid.scheme.stages.is_empty();
                grid.sink.sorter.is_census_only = !extent_follows_labels && !grid.scheme.uses_whole_run();
                // Warnings from this read are dropped, since the tasks will give them.
                let notes = planner.notes.clone();
                let Prepared { tiles, outcome } = grid.prepare(host, planner, observer).await?;
                planner.notes.remarks = std::mem::replace(planner.notes, notes).remarks;
                if needs_window {
                    outcome.check_used(true)?;
                    window = Some(definition.window(&outcome.tally.grid_extent)?);
                }
                planner.tile_statistics.push(tiles.findings().statistics.clone());
            }
            None => planner.measure_tile_passes(host, observer).await?,
        }
        Ok(Self {
            statistics: planner.tile_statistics.clone(),
            window,
            remarks: planner.notes.remarks.clone(),
            map_scales: planner.map_scales.clone(),
        })
    }

    /// Gives the facts to the planner of a task, which has the sources at `places`.
    pub fn inform(&self, planner: &mut Planner, places: &[usize]) {
        let for_task = |whole: &Statistics| Statistics {
            sought: whole.sought.renumbered(|source| places.binary_search(&source).ok()),
            ..whole.clone()
        };
        planner.given_statistics = self.statistics.iter().map(for_task).collect();
        planner.map_scales.clone_from(&self.map_scales);
    }

    /// Computes one task's `cells`. The early passes must have run.
    pub async fn compute<'a, H: Host>(
        &self,
        host: &'a H,
        planner: &mut Planner<'a>,
        mut grid: TiledGrid,
        definition: &GridDefinition,
        cells: Window,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<(Outcome, GridCells<'a, H>)> {
        let (lattice, [width, height]) = (definition.lattice, definition.cell_size());
        let margin = [width, height].map(|size| (grid.scheme.reach() / size + SPARE_CELLS) as u32);
        let with_halo = Window {
            first: [0, 1].map(|axis| cells.first[axis] - i64::from(margin[axis])),
            size: [0, 1].map(|axis| cells.size[axis].saturating_add(margin[axis].saturating_mul(2))),
        };
        for (pipeline, &placed) in planner.pipelines.iter_mut().zip(&grid.placed) {
            pipeline.steps.insert(placed, PlannedStep::plain(KeepCells { lattice, cells: with_halo }));
        }
        let [west, _, _, north, ..] = lattice.geotransform(cells.first);
        let (west, north) = (west - EDGE_SHIFT * width, north + EDGE_SHIFT * height);
        let [columns, rows] = cells.size.map(f64::from);
        grid.count_only(Extent { west, east: west + columns * width, south: north - rows * height, north });

        let Prepared { tiles, mut outcome } = grid.prepare(host, planner, observer).await?;
        let wanted = self.window.map_or(Some(cells), |whole| whole.overlap(&cells));
        let (wanted, progress) =
            (wanted.unwrap_or(Window { size: [0; 2], ..cells }), &mut |progress| observer.progress(progress));
        let (computed, findings) = tiles.grid(wanted, self.window, progress).await?;
        note_findings(findings, &mut outcome.tally, planner.notes);
        Ok((outcome, computed))
    }
}

/// A [`CellBlock`] as a task stores it, in a byte order that every machine shares.
#[derive(Serialize, Deserialize)]
struct StoredBlock {
    window: Window,
    cells: Vec<f32>,
}

pub async fn store_cells<H: Host>(
    cells: &mut GridCells<'_, H>,
    file: &mut FrameWriter<impl Output>,
) -> Result<()> {
    for window in cells.filled_windows() {
        file.value(&StoredBlock { window, cells: cells.read(window).await?.concat() }).await?;
    }
    Ok(())
}

/// Adds the blocks that fill the rest of a task's result.
pub async fn restore_cells<H: Host>(all: &mut GridCells<'_, H>, mut file: FrameReader<'_>) -> Result<()> {
    loop {
        let frame = file.frame().await?;
        if frame.is_empty() {
            return Ok(());
        }
        let StoredBlock { window, cells } = decode(&frame)?;
        all.add(&CellBlock { window, cells }).await?;
    }
}
