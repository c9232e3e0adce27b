//! Folding points into a grid, and writing it.

mod bin;
mod cell_size;
mod classes;
mod fold;
pub mod mosaic;
pub mod tiled;

use swathe_core::{ErrorCode, Extent, Host, Result, deferred, fail, out_of_line};
use swathe_engine::{
    datums,
    outcome::Outcome,
    pipeline::Pipeline,
    planner::{Maps, Planner, Purpose},
    product::{End, Gives, OtherFile},
    reading::ChunkCrs,
    run::Run,
    steps::DropWeightless,
    work::{PlannedStep, Work},
};
use swathe_formats::cog::{Description, Samples};
use swathe_job::{
    notes::Notes,
    observer::{Observer, Progress},
    summary::{GridSummary, SourceCount, Summary},
    target::Target,
};
use swathe_raster::{NODATA, Statistic, Weighting};
use swathe_sources::{region::Area, source::Source};
use swathe_spill::budget::Budget;

pub use self::{
    bin::{Bin, KeepCells},
    fold::{CellWatcher, GridFold},
};
use self::{
    classes::Filters,
    fold::{Growing, Watched},
};
use crate::{
    dem::fill::{FillBoundary, FillGaps},
    grid_definition::GridDefinition,
    grid_parts::{CellValues, Finished},
    gridding::Gridding,
    meridian,
    pyramid::{Written, write_cog},
    state::State,
    sums::Sums,
    surfaces::sample_coarse_rasters,
    write_raster::Destination,
};

impl End for Gridding {
    fn target(&mut self) -> Option<&mut Target> {
        self.output.as_mut()
    }

    fn other_files(&self) -> Vec<OtherFile> {
        let targets = self.state.iter().map(|state| Target { name: state.path.clone(), overwrite: true });
        targets.map(|target| OtherFile { artifact: None, target }).collect()
    }

    fn gives(&self) -> Gives {
        Gives::Dem
    }
}

impl swathe_engine::product::Product for Gridding {
    async fn make<H: Host>(
        &self,
        host: &H,
        run: &mut Run,
        maps: &Maps,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Summary> {
        if let Some(tiled) = &self.tiled {
            return deferred(|| tiled::make(host, Planner::new(run), maps, self, tiled, observer)).await;
        }
        if self.mosaic.is_some() {
            return deferred(|| mosaic::make(host, Planner::new(run), maps, self, observer)).await;
        }
        let mut state = None;
        if let Some(state_settings) = &self.state {
            state = Some(deferred(|| State::open(host, self, state_settings, run)).await?);
        }
        let (outcome, grid) =
            out_of_line(grid(host, Planner::new(run), maps, self, state.as_mut(), None, observer)).await?;
        Ok(Summary {
            grid,
            outputs: state.map(|state| state.name).into_iter().collect(),
            ..outcome.into_summary()
        })
    }
}

/// Folds the planner's sources into cells, and writes those if the gridding has an output.
pub async fn grid<'a, H: Host>(
    host: &'a H,
    mut planner: Planner<'a>,
    maps: &Maps,
    gridding: &Gridding,
    mut state: Option<&mut State<'_>>,
    watcher: Option<&dyn CellWatcher>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Outcome, Option<GridSummary>)> {
    planner.held_datum = state.as_ref().and_then(|state| state.datum());
    select_and_map(host, &mut planner, maps, gridding).await?;
    let mut definition =
        GridDefinition::new(gridding, planner.sources, &planner.pipelines, planner.region, planner.notes)?;
    if let Some((extent, _)) = definition.bounds {
        planner.clip_ahead(&Area { extent, crs: definition.crs.clone() });
    }
    sample_coarse_rasters(planner.sources, gridding, &definition, None).await?;
    out_of_line(planner.finish_with_neighbours(host, observer)).await?;
    let mut is_on_trial = meridian::is_open(&definition, planner.sources)
        && state.as_ref().is_none_or(|state| state.is_empty());
    // Most surveys do not straddle the antimeridian, so gridding starts on that assumption and
    // restarts if it is wrong. Where a restart would be visible, the meridian is found first.
    if is_on_trial
        && (state.is_some()
            || gridding.output.is_none()
            || watcher.is_some()
            || observer.wants_chunks()
            || planner.has_custom_hook)
    {
        deferred(|| meridian::settle(host, &planner, &mut definition, observer)).await?;
        is_on_trial = false;
    }
    if let Some(state) = &mut state {
        deferred(async || state.settle(&mut definition, &mut planner)).await?;
    }
    let budget = Budget::of(host).beside_sources(planner.sources.len())?;
    out_of_line(check_ahead(host, gridding, &definition, budget, planner.notes)).await?;
    let earlier = state.as_ref().map_or(Extent::EMPTY, |state| state.extent());
    let mut fold = None;
    if gridding.output.is_some() {
        let sums = Sums::new(host, gridding.statistic, planner.held_by_fold(host)?);
        let growing = definition.bounds.is_none().then_some(Growing {
            lattice: definition.lattice,
            extent: earlier,
            trial_period: definition.period.filter(|_| is_on_trial),
        });
        fold = Some(GridFold { sums, growing });
    }
    let (known_places, new_places) = state
        .as_ref()
        .map_or((0..0, 0..planner.sources.len()), |state| (state.known.clone(), state.new.clone()));
    let (known, new) = (&planner.sources[known_places], &planner.sources[new_places.clone()]);
    if !new.is_empty() {
        planner.run_early_passes(host, observer).await?;
    }
    let ranks = match (&mut state, &mut fold) {
        (Some(state), Some(fold)) => deferred(|| state.restore(host, new, &mut fold.sums)).await?,
        _ => gridding.strategy.ranks(&new.iter().map(Source::weight).collect::<Vec<_>>()),
    };
    let (mut outcome, mut watched) = (Outcome::of_nothing(), Watched { fold, watcher });
    if !new.is_empty() {
        (planner.sources, planner.pipelines) = (new, planner.pipelines.drain(new_places).collect());
        let epsg = definition.crs.as_ref().and_then(|crs| crs.epsg());
        let mut untried = is_on_trial.then(|| (planner.pipelines.clone(), planner.notes.clone()));
        let read = loop {
            let works = works(&mut planner, gridding, &definition, &ranks, observer.wants_chunks())?.works;
            match (
                planner.read_any(host, works, ChunkCrs::Shared(epsg), &mut watched, observer).await,
                untried.take(),
            ) {
                (Err(error), Some(before)) if error.code == ErrorCode::TooLarge => {
                    (planner.pipelines, *planner.notes) = before
                }
                (read, _) => break read?,
            }
            let growing = Some(Growing { lattice: definition.lattice, extent: earlier, trial_period: None });
            watched.fold = watched.fold.map(|fold| GridFold { sums: fold.sums.blank(), growing });
            deferred(|| meridian::settle(host, &planner, &mut definition, observer)).await?;
        };
        match read {
            Some(read) => outcome = read,
            None if known.is_empty() => return Err(planner.notes.nothing_read()),
            None => {}
        }
        outcome.check_used(state.as_ref().is_none_or(|state| state.is_empty()))?;
    }
    let window = definition.window(&earlier.union(&outcome.tally.grid_extent));
    if let Some(watcher) = watcher {
        watcher.finish(&definition, window.clone()?);
    }
    let (Some(output), Some(mut fold)) = (&gridding.output, watched.fold) else { return Ok((outcome, None)) };

    let window = window?;
    let saved = match &mut state {
        Some(state) => deferred(|| state.write(host, new, &ranks, &outcome, &mut fold.sums)).await?,
        None => None,
    };
    let grid = Finished { values: CellValues::Sums(fold.sums), window };
    let mut progress = |progress| observer.progress(progress);
    let summary =
        out_of_line(write_grid(host, gridding, output, definition, grid, budget, &mut progress)).await;
    let summary = summary.map_err(|error| error.in_file(&output.name))?;
    if let Some((state, file)) = state.zip(saved) {
        deferred(|| state.commit(host, file)).await?;
    }
    let unread = known.iter().map(|source| SourceCount {
        name: source.name().to_owned(),
        read: 0,
        used: 0,
        extent: Extent::EMPTY,
        transforms: Vec::new(),
    });
    outcome.sources.splice(..0, unread);
    outcome.tally.passed_over.in_state = known.len() as u64;
    Ok((outcome, Some(summary)))
}

/// Refuses, before any reading, a grid that could not be written.
async fn check_ahead(
    host: &impl Host,
    gridding: &Gridding,
    definition: &GridDefinition,
    budget: Budget,
    notes: &mut Notes,
) -> Result<()> {
    definition.geo_keys()?;
    if let Some((fill, (_, window))) = gridding.fill.zip(definition.bounds) {
        FillGaps { fill, within: None }.claim_rows(window.size, budget)?;
    }
    if let Some(file) = &gridding.fill_within {
        deferred(async || file.load(host, notes).await?.beside(definition.crs.is_some())).await?;
    }
    let Some(output) = &gridding.output else { return Ok(()) };
    out_of_line(check_output(host, output)).await.map_err(|error| error.in_file(&output.name))
}

/// Plans the maps, the shifts of heights to the grid's datum, and the part of the class filter that goes ahead of
/// them. [`works`] adds the rest.
pub async fn select_and_map(
    host: &impl Host,
    planner: &mut Planner<'_>,
    maps: &Maps,
    gridding: &Gridding,
) -> Result<()> {
    planner.purpose = Purpose::Grid;
    planner.drops_weightless = gridding.statistic.weighed_by().contains(&"w");
    planner.mixes_datums = gridding.common.allow_mixed_datums;
    out_of_line(planner.map(host, maps)).await?;
    planner.check_classes_after_maps(&gridding.common.classes)?;
    match gridding.common.chosen_crs()?.and_then(|crs| crs.heights().datum) {
        Some(wanted) => datums::share(&mut planner.pipelines, Some(&wanted), false)?,
        None => planner.share_datum(),
    }
    for pipeline in &mut planner.pipelines {
        pipeline.select_first(Filters::new(pipeline, gridding, planner.region).ahead_of_maps);
    }
    Ok(())
}

pub async fn write_grid<H: Host>(
    host: &H,
    gridding: &Gridding,
    output: &Target,
    definition: GridDefinition,
    mut grid: Finished<'_, H>,
    budget: Budget,
    progress: &mut dyn FnMut(Progress) -> Result<()>,
) -> Result<GridSummary> {
    let window = grid.window;
    let z_unit = definition.heights.unit.as_ref().map(|unit| unit.name.clone()).unwrap_or_default();
    let (bands, geotransform) = (grid.values.bands(), definition.lattice.geotransform(window.first));
    let description = Description {
        size: window.size,
        bands: bands.iter().map(|band| (band.name.clone(), band.is_height.then(|| z_unit.clone()))).collect(),
        geotransform: Some(geotransform),
        keys: definition.geo_keys()?,
        samples: Samples::Floats { nodata: NODATA },
        metadata: match &grid.values {
            CellValues::Other(cells) => cells.tags(),
            _ if gridding.statistic == Statistic::Stack => gridding.strategy.tags(),
            _ => Vec::new(),
        },
    };
    let file = host.create(&output.name, output.overwrite).await?;
    let destination = Destination { host, file, name: &output.name, budget, progress };
    let Written { valid, bytes } = match gridding.fill {
        Some(fill) => {
            let mut filling = FillGaps { fill, within: None };
            if let Some(file) = &gridding.fill_within {
                let boundary = deferred(async || {
                    let shapes = file.load(host, &mut Notes::new(false)).await?;
                    FillBoundary::new(shapes, Some(geotransform), definition.crs.as_ref())
                });
                filling.within = Some(boundary.await?);
            }
            let rows = filling.claim_rows(window.size, budget)?;
            let budget = budget.beside(grid.values.make_room(rows, budget.held()).await?);
            deferred(|| filling.write(description, grid.blocks(), Destination { budget, ..destination }))
                .await?
        }
        None => {
            grid.values.make_room(0, budget.held()).await?;
            out_of_line(write_cog(destination, description, grid.tiles())).await?
        }
    };
    Ok(GridSummary {
        output: output.name.clone(),
        size: window.size,
        geotransform,
        crs: definition.crs.map(|crs| crs.to_string()),
        z_unit,
        bands: bands.into_iter().map(|band| band.name).collect(),
        filled_cells: valid,
        bytes,
    })
}

pub async fn check_output(host: &impl Host, output: &Target) -> Result<()> {
    if output.name.is_empty() {
        fail!(InvalidArgument, "`output` must name the GeoTIFF to write");
    }
    output.create(host).await.map(drop)
}

/// The work of each source of a grid.
pub struct GridWorks<'a, S = Bin> {
    pub works: Vec<Work<'a, S>>,
    /// For each source, the number of steps after which its points have the grid's coordinates.
    pub placed: Vec<usize>,
}

/// Work for each source that folds its points into `definition`.
pub fn works<'a>(
    planner: &mut Planner<'a>,
    gridding: &Gridding,
    definition: &GridDefinition,
    ranks: &[u32],
    show_cells: bool,
) -> Result<GridWorks<'a>> {
    let mut placed = Vec::new();
    let work = |(pipeline, &rank): (&mut Pipeline<'a>, &u32)| {
        let source = pipeline.source;
        placed.push(Filters::new(pipeline, gridding, planner.region).place(pipeline, definition));
        let own = gridding.statistic.weighed_by().iter().filter(|name| pipeline.has(name));
        let own: Vec<String> = own.map(|&name| name.to_owned()).collect();
        pipeline.steps.extend(own.iter().any(|name| name == "w").then(|| PlannedStep::plain(DropWeightless)));
        definition.heights.unit.iter().for_each(|unit| pipeline.convert_heights(unit));
        pipeline.give_depths(definition.heights.are_depths());
        let weighting = Weighting { weight: source.weight(), uncertainty: pipeline.uncertainty(), rank };
        pipeline.finish(
            &own,
            Bin { lattice: definition.lattice, statistic: gridding.statistic, weighting, show_cells },
        )
    };
    let works = planner.pipelines.iter_mut().zip(ranks).map(work).collect::<Result<_>>()?;
    Ok(GridWorks { works, placed })
}
