//! Taking samples up through coarser levels, and a spline back down.

use std::collections::BTreeSet;

use swathe_core::{Host, Result, Window};
use swathe_raster::mosaic::{
    Closing, Finish, Fitting, HALO, Margin, SIDE, Start, Step, Tier, TierFit, Trend, halved, parents,
    tile_at, widened,
};

use super::{
    sheet::Sheet,
    steps::{Reads, Steps},
};

/// The most cells along a side of the top level, so that a fit there spans any gap.
const TOP_SIDE: u32 = 4;
/// The most cells along a side of the level whose samples give the trend.
const TREND_SIDE: u32 = 64;

/// Samples on every level.
pub struct Pyramid<'s> {
    base: Reads<'s>,
    /// From level 1 up.
    coarser: Vec<Sheet>,
}

/// How a spline begins.
#[derive(Clone, Copy)]
pub enum Origin<'t> {
    /// As the samples' trend. It finds their footprint on the way down, if there is a closing.
    Trend(Option<Closing>),
    /// As the samples, spread across a margin.
    Spread(Margin),
    /// As the trend of a stack's samples, whose tiers drop out on the way down.
    Tiers(&'t [Tier]),
}

impl<'s> Pyramid<'s> {
    pub fn over(base: Reads<'s>) -> Self {
        Self { base, coarser: Vec::new() }
    }

    /// The number of samples on each level, up to one that has only a few.
    pub async fn counts<H: Host>(&mut self, steps: &mut Steps<'_, '_, H>) -> Result<Vec<u64>> {
        let top = self.base.samples.window().map_or(0, |window| level_within(window, TOP_SIDE));
        self.raise(steps, Step::Halve, top).await?;
        Ok((0..=top).map(|level| self.on(level).samples.cells()).collect())
    }

    /// Fits a spline down to level 1, and returns what level 0 needs of it to finish `cores`. Those and the samples
    /// are all within `extent`.
    pub async fn spline<H: Host>(
        mut self,
        steps: &mut Steps<'_, '_, H>,
        origin: Origin<'_>,
        extent: Window,
        cores: &[Window],
    ) -> Result<Sheet> {
        let (top, closing) = match origin {
            Origin::Trend(closing) => {
                (level_within(extent, TOP_SIDE).max(closing.map_or(0, |closing| closing.level)), closing)
            }
            Origin::Spread(margin) => (margin.level, None),
            Origin::Tiers(tiers) => {
                let coarsest = tiers.last().map_or(0, Tier::level);
                self.raise(steps, Step::HalveBest, coarsest).await?;
                (level_within(extent, TOP_SIDE).max(coarsest), None)
            }
        };
        self.raise(steps, Step::Halve, top).await?;
        let mut levels = vec![(widened(extent, 1), cores.to_vec())];
        for level in 0..top as usize {
            let (domain, cores) = &levels[level];
            let needed = cores.iter().filter_map(|&core| widened(core, HALO).overlap(domain)).map(parents);
            levels.push((parents(*domain), cores_meeting(needed, parents(*domain))));
        }
        let mut spline = Sheet::default();
        for (level, (domain, cores)) in (1..=top).rev().zip(levels.into_iter().rev()) {
            let closing = closing.filter(|closing| closing.level == level);
            let fit = |start| Step::Fit(start, closing, Finish::Spline(Fitting::surface(level)));
            let step = match (origin, level == top) {
                (Origin::Trend(_), true) => fit(Start::Trend(self.trend(steps, top).await?)),
                (Origin::Trend(_), false) => fit(Start::Parent),
                (Origin::Tiers(tiers), true) => {
                    Step::FitTiers(Start::Trend(self.trend(steps, top).await?), TierFit::on(level, tiers))
                }
                (Origin::Tiers(tiers), false) => Step::FitTiers(Start::Parent, TierFit::on(level, tiers)),
                (Origin::Spread(margin), true) => Step::Spread(margin),
                (Origin::Spread(_), false) => {
                    Step::Fit(Start::Parent, None, Finish::Spline(Fitting::CORRECTION))
                }
            };
            let reads = Reads { parent: Some(&spline), ..self.on(level) };
            let finer =
                steps.run(cores.into_iter().map(|core| (step, core)).collect(), domain, reads).await?;
            steps.store.discard(vec![std::mem::replace(&mut spline, finer.cells)]).await;
        }
        steps.store.discard(self.coarser).await;
        Ok(spline)
    }

    fn on(&self, level: u32) -> Reads<'_> {
        level.checked_sub(1).map_or(self.base, |place| Reads::of(&self.coarser[place as usize]))
    }

    async fn raise<H: Host>(&mut self, steps: &mut Steps<'_, '_, H>, step: Step, top: u32) -> Result<()> {
        for level in self.coarser.len() as u32..top {
            let reads = self.on(level);
            let Some(window) = reads.samples.window() else { break };
            let cores = reads.samples.cores().into_iter().map(|core| (step, core)).collect();
            let half = steps.run(cores, window, reads).await?.cells;
            self.coarser.push(half);
        }
        Ok(())
    }

    /// The trend, on the level `top`.
    async fn trend<H: Host>(&self, steps: &Steps<'_, '_, H>, top: u32) -> Result<Trend> {
        let level = self.base.samples.window().map_or(top, |window| level_within(window, TREND_SIDE));
        let (samples, mut tiles) = (self.on(level).samples, Vec::new());
        for core in samples.cores() {
            tiles.push((core, steps.store.read(samples, core).await?));
        }
        Ok((level..top).fold(Trend::of(&tiles), |trend, _| trend.halved()))
    }
}

/// The first level above 0 on which `window` has at most `side` cells each way.
fn level_within(window: Window, side: u32) -> u32 {
    let levels = std::iter::successors(Some(halved(window)), |&window| Some(halved(window)));
    1 + levels.take_while(|window| window.size.iter().any(|&cells| cells > side)).count() as u32
}

/// The part within `bounds` of each tile that meets one of `windows` there.
pub fn cores_meeting(windows: impl IntoIterator<Item = Window>, bounds: Window) -> Vec<Window> {
    let mut corners = BTreeSet::new();
    for window in windows.into_iter().filter_map(|window| window.overlap(&bounds)) {
        corners.extend(window.squares(SIDE));
    }
    corners.into_iter().filter_map(|corner| tile_at(corner).overlap(&bounds)).collect()
}
