//! Laying each survey under the better ones, and filling what is left.

use swathe_core::{Host, Result, Window, counted, out_of_line};
use swathe_engine::tally::Tally;
use swathe_job::observer::Progress;
use swathe_raster::mosaic::{
    Closing, Finish, Margin, Start, Step, area, corner_of, filling_level, joined, widened,
};
use swathe_sources::source::Source;
use swathe_spill::budget::Budget;

use super::{
    finished::FinishedCells,
    gather::Gathered,
    pyramid::{Origin, Pyramid, cores_meeting},
    ranking::surveys,
    sheet::{Sheet, Store},
    steps::{Reads, Sheets, Steps},
};
use crate::grid_parts::{CellValues, Finished};

/// A margin is this many times the spacing of the survey that is bent, and at least this many cells.
const MARGIN_SPACINGS: f64 = 4.0;
const LEAST_MARGIN: f64 = 32.0;
/// A narrower margin than this many cells has no cell in it to bend.
const NO_MARGIN: f64 = 2.0;

/// How a mosaic is made. Lengths are in the grid's cells.
pub struct Blending<'s> {
    pub sources: &'s [Source],
    /// The rank of each source.
    pub ranks: &'s [u32],
    pub window: Window,
    pub margin: Option<f64>,
    pub max_gap: Option<f64>,
    pub fills: bool,
    pub only_heights: bool,
}

/// One survey's part of the mosaic.
struct Layer {
    made: Sheets,
    /// A window that holds its samples and its cells.
    extent: Window,
    /// The distance between its samples.
    spacing: f64,
}

struct Composer<'a, 's, H: Host> {
    steps: Steps<'a, 's, H>,
    blending: &'s Blending<'s>,
    finished: Sheet,
}

/// Makes the mosaic's cells, and a remark on each survey. The points that gave way to a survey's ground are moved
/// from used to left out in `tally`.
pub async fn compose<'a, 's, H: Host>(
    host: &'a H,
    mut gathered: Gathered<'a, H>,
    blending: &'s Blending<'s>,
    budget: Budget,
    tally: &mut Tally,
    progress: &'s mut dyn FnMut(Progress) -> Result<()>,
) -> Result<(Finished<'a, H>, Vec<String>)> {
    let steps = Steps {
        host,
        store: Store::new(host, budget.held() / 2),
        limits: budget.units(host),
        progress,
        done: 0,
    };
    let mut composer = Composer { steps, blending, finished: Sheet::default() };
    let (surveys, mut remarks) = (surveys(blending.sources, blending.ranks), Vec::new());
    for (rank, survey) in (0..).zip(&surveys) {
        let (samples, number) = (composer.steps.merge(&mut gathered, rank).await?, rank + 1);
        let layer = out_of_line(composer.surface(&samples, number)).await?;
        composer.steps.store.discard(vec![samples]).await;
        let cells = layer.as_ref().map_or(0, |layer| layer.made.cells.cells());
        let mut remark = format!("source {number}, {}, made {}", survey.name, counted(cells, "cell"));
        if let Some(points) = gathered.passed_over(rank).filter(|&points| points > 0) {
            (tally.used, tally.left_out.other_classes) =
                (tally.used - points, tally.left_out.other_classes + points);
            remark += " from its ground points";
        }
        if let Some(layer) = layer {
            if layer.made.differences.cells() > 0 {
                let [low, high] = layer.made.differences.range();
                remark += &format!("; better sources are {low:+.2} to {high:+.2} above it");
            }
            let usual = (MARGIN_SPACINGS * layer.spacing.max(survey.coarseness)).max(LEAST_MARGIN);
            out_of_line(composer.bend(layer, blending.margin.unwrap_or(usual))).await?;
        }
        remarks.push(remark);
    }
    drop(gathered);
    let gaps = area(blending.window) - composer.finished.cells();
    if blending.fills && gaps > 0 {
        out_of_line(composer.fill()).await?;
        remarks.push(format!("filled {} that no source covers", counted(gaps, "cell")));
    }
    let cells = FinishedCells {
        store: composer.steps.store,
        sheet: composer.finished,
        names: surveys.into_iter().map(|survey| survey.name).collect(),
        only_heights: blending.only_heights,
    };
    Ok((Finished { values: CellValues::Other(Box::new(cells)), window: blending.window }, remarks))
}

impl<H: Host> Composer<'_, '_, H> {
    /// Interpolates `samples` within their footprint, for the cells that no better survey has.
    async fn surface(&mut self, samples: &Sheet, number: u32) -> Result<Option<Layer>> {
        let (Some(own), window) = (samples.window(), self.blending.window) else { return Ok(None) };
        let reads = Reads { finished: Some(&self.finished), ..Reads::of(samples) };
        if samples.off_centre.is_empty() && samples.cells() == area(window) {
            let cores = samples.cores().into_iter().map(|core| (Step::Copy(number), core)).collect();
            return Ok(Some(Layer {
                made: self.steps.run(cores, window, reads).await?,
                extent: window,
                spacing: 1.0,
            }));
        }
        let mut pyramid = Pyramid::over(Reads::of(samples));
        let level = filling_level(&pyramid.counts(&mut self.steps).await?);
        let widest = 2.0 * f64::from(window.size[0].max(window.size[1]));
        let closing =
            self.blending.max_gap.map_or(Closing::for_level(level), |gap| Closing::bridging(gap.min(widest)));

        let bounds = widened(own, closing.overhang()).overlap(&window).unwrap_or(window);
        let reach = (closing.width() / 2.0) as u32 + closing.overhang();
        let cores = cores_meeting(samples.cores().into_iter().map(|core| widened(core, reach)), bounds);
        let (whole, partial): (Vec<_>, Vec<_>) = cores.into_iter().partition(|&core| {
            samples.cells_in(core) == area(core) && !samples.off_centre.contains(&corner_of(core.first))
        });
        // A point on the grid's east or south edge is a sample just outside it.
        let extent = joined(own, bounds);
        let spline = pyramid.spline(&mut self.steps, Origin::Trend(Some(closing)), extent, &partial).await?;
        let fit = Step::Fit(
            Start::Parent,
            Some(closing).filter(|closing| closing.level == 0),
            Finish::Surface(number, window),
        );
        let cores = paired(Step::Copy(number), whole).chain(paired(fit, partial)).collect();
        let made =
            self.steps.run(cores, widened(extent, 1), Reads { parent: Some(&spline), ..reads }).await?;
        self.steps.store.discard(vec![spline]).await;
        Ok(Some(Layer { made, extent, spacing: f64::from(1 << level) }))
    }

    /// Bends a layer across `margin` to meet the finished cells, and adds it to them.
    async fn bend(&mut self, Layer { made, extent, .. }: Layer, margin: f64) -> Result<()> {
        let Sheets { mut cells, differences } = made;
        let spread = Margin::new(margin);
        let near = differences.cores().into_iter().map(|core| widened(core, spread.reach()));
        let mut cores = cores_meeting(near, extent);
        cores.retain(|&core| margin >= NO_MARGIN && cells.cells_in(core) > 0);
        let straight = cells.split_off(&cores);
        if !cores.is_empty() {
            let (pyramid, steps) = (Pyramid::over(Reads::of(&differences)), &mut self.steps);
            let spline = pyramid.spline(steps, Origin::Spread(spread), extent, &cores).await?;
            let reads = Reads { parent: Some(&spline), finished: Some(&straight), ..Reads::of(&differences) };
            let cores = paired(Step::Fit(Start::Parent, None, Finish::Bend), cores).collect();
            cells.absorb(steps.run(cores, widened(extent, 1), reads).await?.cells);
            steps.store.discard(vec![spline]).await;
        }
        self.steps.store.discard(vec![straight, differences]).await;
        self.finished.absorb(cells);
        Ok(())
    }

    async fn fill(&mut self) -> Result<()> {
        let (window, finished) = (self.blending.window, &self.finished);
        if finished.cells() == 0 {
            return Ok(());
        }
        let mut cores = cores_meeting([window], window);
        cores.retain(|&core| finished.cells_in(core) < area(core));
        let reads = Reads { are_finished: true, ..Reads::of(finished) };
        let spline =
            Pyramid::over(reads).spline(&mut self.steps, Origin::Trend(None), window, &cores).await?;
        let cores = paired(Step::Fit(Start::Parent, None, Finish::Fill(finished.range())), cores).collect();
        let filled =
            self.steps.run(cores, widened(window, 1), Reads { parent: Some(&spline), ..reads }).await?;
        self.finished.absorb(filled.cells);
        Ok(())
    }
}

fn paired(step: Step, cores: Vec<Window>) -> impl Iterator<Item = (Step, Window)> {
    cores.into_iter().map(move |core| (step, core))
}
