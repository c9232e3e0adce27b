//! A grid whose cells are computed by an operation on tiles, such as a TIN.

use swathe_core::{
    Error, ErrorCode, Extent, Host, Increment, Remedy, Result, Window, counted, fail, out_of_line,
};
use swathe_crs::Crs;
use swathe_engine::{
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner},
    reading::ChunkCrs,
    run::Neighbours,
    tally::Tally,
    tile_passes::stored_columns,
    tile_planning::check_looks_like_lengths,
    tiles::{SortPoints, Sorting},
    work::Work,
};
use swathe_job::{notes::Notes, observer::Observer, summary::Summary};
use swathe_points::{
    Operation,
    tile::{Selection, Units},
};
use swathe_sources::{region::Area, source::is_same_crs};
use swathe_tiling::{Findings, GridStage, GroundSought, Scheme, Tiles};

use super::{
    cell_size::{density, round_size},
    check_ahead,
    classes::{Filters, after_tiles},
    select_and_map, write_grid,
};
use crate::{
    grid_definition::GridDefinition,
    grid_parts::{CellValues, Finished},
    gridding::{CellSetting, Gridding, Tiled},
    meridian,
    surfaces::sample_coarse_rasters,
};

/// A tiled grid whose sources' steps are planned.
pub struct TiledGrid {
    pub scheme: Scheme,
    /// For each source, the number of steps after which its points are on the grid.
    pub placed: Vec<usize>,
    pub sink: SortPoints,
}

/// A run's points in tiles, with all operations done but the grid's own.
pub struct Prepared<'a, H: Host> {
    pub tiles: Tiles<'a, H>,
    pub outcome: Outcome,
}

/// A run's points in squares.
struct ReadPoints<'a, H: Host> {
    outcome: Outcome,
    sorting: Sorting<'a, H>,
    sought: GroundSought,
}

pub(super) async fn make<'a, H: Host>(
    host: &'a H,
    mut planner: Planner<'a>,
    maps: &Maps,
    gridding: &Gridding,
    tiled: &Tiled,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Summary> {
    let Some(output) = &gridding.output else { fail!(Internal, "a tiled grid has no output") };
    select_and_map(host, &mut planner, maps, gridding).await?;
    let mut definition =
        GridDefinition::new(gridding, planner.sources, &planner.pipelines, planner.region, planner.notes)?;
    out_of_line(check_ahead(host, gridding, &definition, planner.budget(host)?, planner.notes)).await?;
    // Where the sort sees just the points whose density chooses the cells, that saves a read.
    let is_sized_by_sort = tiled.chooses_size && sorts_every_point(&planner, &definition);
    if !is_sized_by_sort {
        out_of_line(settle(host, &mut planner, gridding, &mut definition, observer)).await?;
    }
    sample_coarse_rasters(planner.sources, gridding, &definition, None).await?;
    let mut grid = TiledGrid::new(&mut planner, gridding, tiled, &definition)?;
    grid.sink.sorter.measures_density |= is_sized_by_sort;
    planner.run_early_passes(host, observer).await?;
    let earlier_remarks = planner.notes.remarks.len();
    let read = out_of_line(grid.read(host, &mut planner, observer)).await?;
    if let Some(stage) = grid.scheme.grid.as_mut().filter(|_| is_sized_by_sort) {
        let remark = choose_size(read.sorting.points.survey().density, &planner, gridding, &mut definition)?;
        planner.notes.remarks.insert(earlier_remarks, remark);
        stage.operation = cell_operation(tiled, &definition, grid.scheme.units, &planner)?;
        stage.lattice = definition.lattice;
    }
    let Prepared { tiles, mut outcome } = out_of_line(grid.make_tiles(read, &planner, observer)).await?;
    outcome.check_used(true)?;
    let progress = &mut |progress| observer.progress(progress);
    if outcome.tally.grid_extent.is_empty() && definition.bounds.is_none() {
        fail!(NoData, "no point is left: all are noise or withheld");
    }
    let [window, whole] = match &planner.neighbours {
        Some(neighbours) => windows_in_survey(neighbours, &definition, &outcome.tally)?,
        None => [definition.window(&outcome.tally.grid_extent)?; 2],
    };
    let (cells, findings) = out_of_line(tiles.grid(window, Some(whole), progress)).await?;
    let lacks_triangle = findings.statistics.totals.last().is_some_and(|sums| sums[..] == [0]);
    note_findings(findings, &mut outcome.tally, planner.notes);
    if lacks_triangle || cells.filled_windows().is_empty() {
        // The points of a region's halo were read, so a region that misses the survey is only found out here.
        let data = Area { extent: outcome.tally.source_extent, crs: planner.sources[0].crs().cloned() };
        let missed =
            planner.region.filter(|_| outcome.tally.used == 0).map(|region| region.compared_with(&data));
        let mut error = nothing_filled(&outcome.tally, &planner.notes.remarks);
        error.message.extend(missed.map(|extents| format!(". {extents}")));
        return Err(planner.ground_remedy().into_iter().fold(error, Error::with));
    }
    let (finished, budget) =
        (Finished { values: CellValues::Computed(cells), window }, planner.budget(host)?);
    let written =
        out_of_line(write_grid(host, gridding, output, definition, finished, budget, progress)).await;
    Ok(Summary {
        grid: Some(written.map_err(|error| error.in_file(&output.name))?),
        ..outcome.into_summary()
    })
}

/// The cells of one tile of a survey, and those of the whole survey.
fn windows_in_survey(
    neighbours: &Neighbours,
    definition: &GridDefinition,
    tally: &Tally,
) -> Result<[Window; 2]> {
    let on_grid = |extent| Area { extent, crs: neighbours.own.crs.clone() }.envelope(definition.crs.as_ref());
    // The points on the grid were counted only within the bounds that the headers state.
    let own = if tally.outside_header > 0 { on_grid(tally.source_extent)? } else { tally.grid_extent };
    if own.is_empty() {
        fail!(NoData, "no point is in the region");
    }
    let (window, survey) = (definition.lattice.covering(&own)?, on_grid(neighbours.survey.extent)?);
    let whole = definition.window(&survey.union(&own)).unwrap_or(window);
    let Some(window) = window.overlap(&whole) else { fail!(NoData, "no point is in the region") };
    Ok([window, whole])
}

/// Decides what depends on the points themselves: an automatic cell size, and the central meridian.
pub async fn settle<'a, H: Host>(
    host: &'a H,
    planner: &mut Planner<'a>,
    gridding: &Gridding,
    definition: &mut GridDefinition,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<()> {
    if gridding.tiled.as_ref().is_some_and(|tiled| tiled.chooses_size) {
        check_is_on_a_map(definition)?;
        let density = density(host, planner, definition, observer).await?;
        let remark = choose_size(density, planner, gridding, definition)?;
        planner.notes.remarks.push(remark);
    }
    if meridian::is_open(definition, planner.sources) {
        out_of_line(meridian::settle(host, planner, definition, observer)).await?;
    }
    Ok(())
}

/// Gives `definition` cells that suit `density`, and returns a remark that says so.
fn choose_size(
    density: f64,
    planner: &Planner,
    gridding: &Gridding,
    definition: &mut GridDefinition,
) -> Result<String> {
    let increments = [Increment::Units(round_size(density)); 2];
    let (pipelines, notes) = (&planner.pipelines, &mut Notes::new(false));
    *definition = GridDefinition::with_increments(
        gridding,
        increments,
        planner.sources,
        pipelines,
        planner.region,
        notes,
    )?;
    Ok(format!("chose cells of {} from the density", definition.cell_size()[0]))
}

/// Whether the points go from their readers straight into tiles, whatever the grid's cells are.
fn sorts_every_point(planner: &Planner, definition: &GridDefinition) -> bool {
    let is_direct = |pipeline: &Pipeline| {
        let read = Pipeline::new(pipeline.source).steps.len();
        // How finely a raster is sampled depends on the cells.
        pipeline.source.reader.raster().is_none()
            && pipeline.steps.len() == read + 1
            && pipeline.steps[read].tile_pass().is_some()
    };
    let is_whole = planner.region.is_none() && planner.bounds.is_none() && definition.period.is_none();
    is_whole
        && planner.neighbours.is_none()
        && planner.tile_passes().len() == 1
        && planner
            .pipelines
            .iter()
            .all(|pipeline| is_direct(pipeline) && is_on_the_grid(pipeline, definition))
}

/// Whether the points are in the grid's CRS and have its heights.
fn is_on_the_grid(pipeline: &Pipeline, definition: &GridDefinition) -> bool {
    is_same_crs(pipeline.crs(), definition.crs.as_ref())
        && definition.central_meridian.is_none()
        && definition.heights.unit.as_ref().is_none_or(|unit| pipeline.z_unit.same_as(unit))
        && pipeline.has_depths == definition.heights.are_depths()
}

fn cell_operation(
    tiled: &Tiled,
    definition: &GridDefinition,
    units: Units,
    planner: &Planner,
) -> Result<Operation> {
    let (size, crs) = (definition.cell_size(), definition.crs.as_ref());
    (tiled.operation)(&CellSetting { size, units, crs, pipelines: &planner.pipelines })
}

fn check_is_on_a_map(definition: &GridDefinition) -> Result<()> {
    if definition.crs.as_ref().is_some_and(Crs::is_geographic) {
        fail!(
            Crs,
            [Remedy::hook("crs", "grid on a map").choose("EPSG:n")],
            "this grid measures distances between points, which it cannot do in degrees"
        );
    }
    Ok(())
}

impl TiledGrid {
    /// Adds the last steps of each source, and takes over the operations on tiles that come just before the grid.
    pub fn new(
        planner: &mut Planner,
        gridding: &Gridding,
        tiled: &Tiled,
        definition: &GridDefinition,
    ) -> Result<Self> {
        let horizontal = planner.ground_metres(definition.crs.as_ref());
        let first = &planner.pipelines[0];
        let z_unit = definition.heights.unit.clone().unwrap_or_else(|| first.z_unit.clone());
        let units = Units { horizontal, vertical: z_unit.metres };
        let operation = cell_operation(tiled, definition, units, planner)?;
        let (needs, region) = (operation.needs(), definition.bounds.map(|(extent, _)| extent));
        if needs.reach > 0.0 {
            planner.notes.used_neighbours = true;
            check_is_on_a_map(definition)?;
            check_looks_like_lengths(first)?;
        }
        let mut stage = GridStage { operation, selection: None, lattice: definition.lattice };
        let filter = after_tiles(first, gridding);
        let earlier = if is_on_the_grid(first, definition) { planner.take_last_scheme() } else { None };
        if earlier.is_some() {
            stage.selection = Some(Selection {
                classes: (0..=u8::MAX).map(|class| filter.keeps(class)).collect(),
                keeps_withheld: filter.keep_withheld,
                within: region.filter(|_| stage.bins_points()),
                counted: region,
            });
        }
        let stages = earlier.map_or(Vec::new(), |scheme| scheme.stages);
        let scheme = Scheme::new(stages, Some(stage), units);

        // The region's last cells may reach beyond it, so the halo is a cell wider.
        let halo = if scheme.reach() > 0.0 {
            scheme.reach() + definition.cell_size()[0].max(definition.cell_size()[1])
        } else {
            0.0
        };
        let within = region.map(|region| region.widened(halo, halo));
        if let Some(extent) = within {
            planner.clip_ahead(&Area { extent, crs: definition.crs.clone() });
        }
        let own =
            planner.neighbours.as_ref().map(|tile| tile.own.envelope(definition.crs.as_ref())).transpose()?;
        if let Some(own) = own {
            let [across, up] = definition.cell_size().map(|cell| halo + cell);
            planner.limit_neighbours(Area { extent: own.widened(across, up), crs: definition.crs.clone() });
        }
        let placing =
            GridDefinition { bounds: definition.bounds.filter(|_| halo == 0.0), ..definition.clone() };
        let mut sink = SortPoints::new(&scheme, within.filter(|_| halo > 0.0))?;
        sink.counted = region.filter(|_| halo > 0.0);
        sink.own_sources = own.map(|_| planner.own_sources());
        let (mut placed, read): (_, Vec<_>) =
            (Vec::new(), needs.columns.into_iter().map(|column| column.name).collect());
        for pipeline in &mut planner.pipelines {
            placed.push(match scheme.stages.is_empty() {
                true => Filters::new(pipeline, gridding, planner.region).place(pipeline, &placing),
                false => pipeline.steps.len(),
            });
            pipeline.convert_heights(&z_unit);
            pipeline.give_depths(definition.heights.are_depths());
            pipeline.provide(&read);
        }
        let mut grid = Self { scheme, placed, sink };
        own.into_iter().for_each(|own| grid.count_only(own));
        Ok(grid)
    }

    pub fn works<'a>(&self, planner: &Planner<'a>) -> Result<Vec<Work<'a, SortPoints>>> {
        works_into(&self.sink, planner)
    }

    /// Makes the points outside `extent` serve only as a halo.
    pub fn count_only(&mut self, extent: Extent) {
        let counted = Some(self.sink.counted.map_or(extent, |region| region.intersection(&extent)));
        self.sink.counted = counted;
        let selections = self.scheme.grid.iter_mut().flat_map(|grid| &mut grid.selection);
        selections.for_each(|selection| selection.counted = counted);
    }

    /// Reads and sorts the points, and runs the operations ahead of the grid's. The early passes must have run.
    pub async fn prepare<'a, H: Host>(
        &self,
        host: &'a H,
        planner: &mut Planner<'a>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Prepared<'a, H>> {
        let read = self.read(host, planner, observer).await?;
        self.make_tiles(read, planner, observer).await
    }

    async fn read<'a, H: Host>(
        &self,
        host: &'a H,
        planner: &mut Planner<'a>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<ReadPoints<'a, H>> {
        let (scope, notes) = (0..planner.sources.len(), planner.notes.clone());
        let given = planner.given_ground(&scope);
        let is_again = given.is_none();
        let (sought, read) = match given {
            Some(given) => (given, None),
            None => {
                let read = sort(host, planner, &self.sink, observer).await?;
                (planner.choose_ground(host, &self.scheme, scope, &read.1).await?, Some(read))
            }
        };
        let marking = self.sink.marking(&sought);
        let (mut outcome, sorting) = match read.filter(|_| marking.is_none()) {
            Some(read) => read,
            None => {
                // A second read must not repeat the warnings of the first.
                let first = is_again.then(|| std::mem::replace(planner.notes, notes));
                let read = sort(host, planner, marking.as_ref().unwrap_or(&self.sink), observer).await?;
                first.into_iter().for_each(|first| *planner.notes = first);
                read
            }
        };
        outcome.tally.read += sorting.borrowed;
        outcome.tally.used = outcome.tally.used + sorting.borrowed - sorting.uncounted;
        outcome.tally.left_out.outside_region += sorting.uncounted;
        Ok(ReadPoints { outcome, sorting, sought })
    }

    async fn make_tiles<'a, H: Host>(
        &self,
        ReadPoints { mut outcome, sorting, sought }: ReadPoints<'a, H>,
        planner: &Planner<'a>,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Prepared<'a, H>> {
        let progress = &mut |progress| observer.progress(progress);
        let mut tiles =
            Tiles::new(planner.settle(&self.scheme, &self.sink, sought), sorting.points, progress).await?;
        tiles.add_empty_tiles(self.sink.counted);
        if let Some(extent) = tiles.prepare_grid(progress).await? {
            outcome.tally.grid_extent = extent;
        }
        Ok(Prepared { tiles, outcome })
    }
}

fn works_into<'a>(sink: &SortPoints, planner: &Planner<'a>) -> Result<Vec<Work<'a, SortPoints>>> {
    let work = |(source, pipeline): (usize, &Pipeline<'a>)| {
        pipeline.finish(&stored_columns(sink, pipeline), sink.for_source(source))
    };
    planner.pipelines.iter().enumerate().map(work).collect()
}

/// Reads every source into `sink`.
async fn sort<'a, H: Host>(
    host: &'a H,
    planner: &mut Planner<'a>,
    sink: &SortPoints,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Outcome, Sorting<'a, H>)> {
    let (works, mut sorting) = (works_into(sink, planner)?, sink.fold(host, planner.budget(host)?));
    Ok((planner.read(host, works, ChunkCrs::OfSource, &mut sorting, observer).await?, sorting))
}

/// Counts the points that the grid's selection left out, and adds the operations' remarks to
/// `notes`.
pub fn note_findings(Findings { remarks, rejected, .. }: Findings, tally: &mut Tally, notes: &mut Notes) {
    notes.remarks.extend(remarks);
    tally.left_out.noise += rejected.noise;
    tally.left_out.other_classes += rejected.other_classes;
    tally.left_out.withheld += rejected.withheld;
    tally.left_out.nodata += rejected.no_height;
    let total = rejected.noise + rejected.other_classes + rejected.withheld + rejected.no_height;
    tally.used = tally.used.saturating_sub(total);
}

/// The error for a grid in which no cell has a value.
pub fn nothing_filled(tally: &Tally, remarks: &[String]) -> Error {
    let mut causes = vec![match tally.used {
        0 => format!("no point is left of {}: {}", counted(tally.read, "point"), tally.left_out.describe()),
        used => format!(
            "no cell got a value from {}, which may be too few, too far apart or in a line",
            counted(used, "point")
        ),
    }];
    causes.extend_from_slice(remarks);
    ErrorCode::NoData.error(causes.join("; "))
}
