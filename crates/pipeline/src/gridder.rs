//! Folding points into a grid, and writing it.

use swathe_core::{ErrorCode, Extent, Host, Lattice, Result, apart, deferred, fail};
use swathe_formats::cog::{Description, Samples};
use swathe_raster::{NODATA, Statistic, Weighting};

use crate::{
    GridSummary, Observer, Progress,
    budget::Budget,
    classes::ClassFilter,
    dem::{Operation, PATCH_SIZE, Product},
    drive::Fold,
    flow::Flow,
    frame::Frame,
    grid_parts::Finished,
    hooks::{Gridding, Map},
    meridian,
    outcome::Outcome,
    planner::{Plan, Purpose},
    pyramid::{Written, write_cog},
    region::Area,
    source::Source,
    state::State,
    summary::{Notes, SourceCount},
    sums::Sums,
    work::{Folded, Outline, Sink, Step, Tally, Work},
    write::Target,
};

pub async fn grid<H: Host>(
    host: &H,
    mut plan: Plan<'_>,
    maps: &[(&str, Box<dyn Map>)],
    gridding: &Gridding,
    mut state: Option<&mut State<'_>>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<(Outcome, Option<GridSummary>)> {
    select_and_map(host, &mut plan, maps, gridding).await?;
    let mut frame = Frame::new(gridding, plan.sources, &plan.flows[0], plan.region, plan.notes)?;
    if let Some((extent, _)) = frame.bounds {
        plan.clip_ahead(&Area { extent, crs: frame.crs.clone() });
    }
    let mut is_on_trial =
        meridian::is_open(&frame, plan.sources) && state.as_ref().is_none_or(|state| state.is_empty());
    // Most surveys are whole as they are, so gridding is the first trial, unless something would see it begun twice.
    if is_on_trial
        && (state.is_some() || gridding.output.is_none() || observer.wants_chunks() || plan.has_custom_hook)
    {
        apart(meridian::settle(host, &plan, &mut frame, observer)).await?;
        is_on_trial = false;
    }
    state.iter_mut().try_for_each(|state| state.settle(&mut frame, &mut plan))?;
    // A CRS that cannot be written is refused before any reading.
    frame.geo_keys()?;
    let budget = Budget::of(host).beside_sources(plan.sources.len())?;
    let earlier = state.as_ref().map_or(Extent::EMPTY, |state| state.extent());
    if let Some((fill, (_, window))) = gridding.fill.zip(frame.bounds) {
        Operation::Fill(fill, None).claim_rows(window.size, PATCH_SIZE[1], budget)?;
    }
    // So that faulty polygons are refused before any reading.
    if let Some(file) = &gridding.fill_within {
        apart(file.load(host, plan.notes)).await?.beside(frame.crs.is_some())?;
    }
    let mut fold = None;
    if let Some(output) = &gridding.output {
        apart(check_output(host, output)).await.map_err(|error| error.in_file(&output.name))?;
        let sums = Sums::new(host, gridding.statistic, plan.held_by_fold(host)?);
        let growing = frame.bounds.is_none().then_some(Growing {
            lattice: frame.lattice,
            extent: earlier,
            trial_period: frame.period.filter(|_| is_on_trial),
        });
        fold = Some(GridFold { sums, growing });
    }
    let (known_places, new_places) = state
        .as_ref()
        .map_or((0..0, 0..plan.sources.len()), |state| (state.known.clone(), state.new.clone()));
    let (known, new) = (&plan.sources[known_places], &plan.sources[new_places.clone()]);
    if !new.is_empty() {
        plan.thin(host, observer).await?;
    }
    let ranks = match (&mut state, &mut fold) {
        (Some(state), Some(fold)) => deferred(|| state.restore(host, new, &mut fold.sums)).await?,
        _ => gridding.strategy.ranks(&new.iter().map(Source::weight).collect::<Vec<_>>()),
    };
    let mut outcome = Outcome::of_nothing();
    if !new.is_empty() {
        (plan.sources, plan.flows) = (new, plan.flows.drain(new_places).collect());
        let epsg = frame.crs.as_ref().and_then(|crs| crs.epsg());
        let mut untried = is_on_trial.then(|| (plan.flows.clone(), plan.notes.clone()));
        let read = loop {
            let works = works(&mut plan, gridding, (&frame, &ranks), observer.wants_chunks())?;
            match (plan.read_any(host, (works, Some(epsg)), &mut fold, observer).await, untried.take()) {
                (Err(error), Some(before)) if error.code == ErrorCode::TooLarge => {
                    (plan.flows, *plan.notes) = before
                }
                (read, _) => break read?,
            }
            let growing = Some(Growing { lattice: frame.lattice, extent: earlier, trial_period: None });
            fold = fold.map(|fold| GridFold { sums: fold.sums.blank(), growing });
            apart(meridian::settle(host, &plan, &mut frame, observer)).await?;
        };
        match read {
            Some(read) => outcome = read,
            None if known.is_empty() => return Err(plan.notes.nothing_read()),
            None => {}
        }
        outcome.check_used(state.as_ref().is_none_or(|state| state.is_empty()))?;
    }
    let (Some(output), Some(mut fold)) = (&gridding.output, fold) else { return Ok((outcome, None)) };

    let window = frame.window(&earlier.union(&outcome.tally.grid_extent))?;
    let saved = match &mut state {
        Some(state) => deferred(|| state.write(host, (new, &ranks), &outcome, &mut fold.sums)).await?,
        None => None,
    };
    let grid = Finished { sums: fold.sums, window };
    let mut progress = |progress| observer.progress(progress);
    let summary = apart(write_grid(host, (gridding, output), frame, grid, budget, &mut progress)).await;
    let summary = summary.map_err(|error| error.in_file(&output.name))?;
    if let Some((state, file)) = state.zip(saved) {
        deferred(|| state.commit(host, file)).await?;
    }
    let unread = known.iter().map(|source| SourceCount {
        name: source.name().to_owned(),
        read: 0,
        used: 0,
        extent: Extent::EMPTY,
    });
    outcome.sources.splice(..0, unread);
    outcome.tally.passed_over.in_state = known.len() as u64;
    Ok((outcome, Some(summary)))
}

/// Plans the maps, and ahead of them the choice of classes, but for the part that [`works`] adds.
pub async fn select_and_map(
    host: &impl Host,
    plan: &mut Plan<'_>,
    maps: &[(&str, Box<dyn Map>)],
    gridding: &Gridding,
) -> Result<()> {
    plan.check_classes(&gridding.common.classes)?;
    plan.purpose = Purpose::Grid;
    plan.drops_weightless = gridding.statistic.weighed_by().contains(&"w");
    apart(plan.map(host, maps)).await?;
    for flow in &mut plan.flows {
        flow.select_first(early_and_late(flow, gridding, plan.region).0);
    }
    Ok(())
}

/// The parts of a source's filter that come ahead of the maps, and after its points' extent is measured.
///
/// The extent counts every real point where it can, so that a terrain and a surface model of one survey align.
fn early_and_late(flow: &Flow, gridding: &Gridding, region: Option<&Area>) -> (ClassFilter, ClassFilter) {
    let filter = gridding.filter(&flow.source.settings.args.classes);
    match region.is_none() && flow.can_select_last() {
        true => filter.split_off_noise(),
        false => (filter, ClassFilter::everything()),
    }
}

pub async fn write_grid<H: Host>(
    host: &H,
    (gridding, output): (&Gridding, &Target),
    frame: Frame,
    mut grid: Finished<'_, H>,
    budget: Budget,
    progress: &mut dyn FnMut(Progress) -> Result<()>,
) -> Result<GridSummary> {
    let window = grid.window;
    let z_unit = frame.heights.unit.as_ref().map(|unit| unit.name.clone()).unwrap_or_default();
    let (bands, geotransform) = (gridding.statistic.bands(), frame.lattice.geotransform(window.first));
    let unit = |band: &str| (!matches!(band, "count" | "weight" | "x" | "y")).then(|| z_unit.clone());
    let description = Description {
        size: window.size,
        bands: bands.iter().map(|&band| (band.to_owned(), unit(band))).collect(),
        geotransform: Some(geotransform),
        keys: frame.geo_keys()?,
        samples: Samples::Floats { nodata: NODATA },
        metadata: if gridding.statistic == Statistic::Stack { gridding.strategy.tags() } else { Vec::new() },
    };
    let file = (host.create(&output.name, output.overwrite).await?, &*output.name);
    let Written { valid, bytes } = match gridding.fill {
        Some(fill) => {
            let mut outline = None;
            if let Some(file) = &gridding.fill_within {
                let shapes = apart(file.load(host, &mut Notes::new(false))).await?;
                let (area, polygons) = shapes.beside(frame.crs.is_some())?;
                outline = Some(
                    Outline::new(&area, polygons.into(), Some(geotransform), frame.crs.as_ref())?.into(),
                );
            }
            let operation = Operation::Fill(fill, outline);
            let rows = operation.claim_rows(window.size, PATCH_SIZE[1], budget)?;
            let budget = budget.beside(grid.sums.make_room(rows, budget.held()).await?);
            let product = Product { operation, description, is_png: false };
            apart(product.write(host, (grid.blocks(), PATCH_SIZE[1], budget), file, progress)).await?
        }
        None => {
            grid.sums.make_room(0, budget.held()).await?;
            apart(write_cog(host, (description, grid.tiles()), budget, file, progress)).await?
        }
    };
    Ok(GridSummary {
        output: output.name.clone(),
        size: window.size,
        geotransform,
        crs: frame.crs.map(|crs| crs.to_string()),
        z_unit,
        bands: bands.iter().map(|&band| band.to_owned()).collect(),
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

/// Work for each source that folds its points into `frame`.
pub fn works(
    plan: &mut Plan,
    gridding: &Gridding,
    (frame, ranks): (&Frame, &[u32]),
    show_cells: bool,
) -> Result<Vec<Work>> {
    let work = |(flow, &rank): (&mut Flow, &u32)| {
        let source = flow.source;
        let filter = gridding.filter(&source.settings.args.classes);
        let (_, late) = early_and_late(flow, gridding, plan.region);
        let unwanted: Vec<u8> =
            flow.steps.iter().filter_map(Step::flag).filter(|&class| !filter.keeps(class)).collect();
        // A custom hook may have given the points any class.
        let again = if flow.has_custom_hook() { filter } else { ClassFilter::everything() };
        flow.select(again.without(&unwanted));
        frame.place(flow);
        flow.select(late);
        let own = gridding.statistic.weighed_by().iter().filter(|name| flow.has(name));
        let own: Vec<String> = own.map(|&name| name.to_owned()).collect();
        flow.steps.extend(own.iter().any(|name| name == "w").then_some(Step::DropWeightless));
        frame.heights.unit.iter().for_each(|unit| flow.convert_heights(unit));
        flow.give_depths(frame.heights.are_depths());
        let weighting = Weighting { weight: source.weight(), uncertainty: flow.uncertainty(), rank };
        flow.finish(
            &own,
            Sink::Bin { lattice: frame.lattice, statistic: gridding.statistic, weighting, show_cells },
        )
    };
    plan.flows.iter_mut().zip(ranks).map(work).collect()
}

pub struct GridFold<'a, H: Host> {
    pub sums: Sums<'a, H>,
    /// With no region, the extent so far: a grid that outgrows the limit fails as soon as it does.
    pub growing: Option<Growing>,
}

#[derive(Clone, Copy)]
pub struct Growing {
    lattice: Lattice,
    extent: Extent,
    /// The frame's, if it is to be begun again should its points turn out to be torn.
    trial_period: Option<f64>,
}

impl<H: Host> Fold for GridFold<'_, H> {
    async fn add(&mut self, folded: Folded, tally: &Tally) -> Result<()> {
        if let Some(Growing { lattice, extent, trial_period }) =
            self.growing.as_mut().filter(|_| !tally.grid_extent.is_empty())
        {
            *extent = extent.union(&tally.grid_extent);
            if let Some(period) = trial_period {
                meridian::check_narrow(extent, *period)?;
            }
            lattice.covering(extent)?;
        }
        match folded {
            Folded::Cells(partial) => self.sums.add(&partial).await,
            _ => Ok(()),
        }
    }

    fn scratch(&self) -> Self {
        Self { sums: self.sums.blank(), growing: self.growing }
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.growing = scratch.growing;
        apart(self.sums.absorb(scratch.sums)).await
    }
}
