//! Keeping a survey whole where longitudes jump: at the antimeridian, or at Greenwich if they run to 360.
//! The x of a Mercator map jumps in the same way.

use swathe_core::{ErrorCode, Extent, Host, Result, apart};
use swathe_crs::Crs;

use crate::{
    Observer,
    drive::Fold,
    flow::Flow,
    frame::Frame,
    planner::Plan,
    region::Area,
    sidecar::Sidecar,
    source::Source,
    work::{Folded, Sink, Tally},
};

/// Longitudes that span less than this are a survey, and any more may be the whole world.
const NARROW: f64 = 180.0;

/// With no region to go by, longitudes follow the first source, so that a survey near the antimeridian
/// is not torn in two and sources in 0 to 360 meet the others.
pub fn by_first_source(sources: &[Source], crs: &Crs) -> Option<f64> {
    let span = |source: &Source| placed(source, source.likely_extent()?, crs);
    if sources[0].claimed_extent().is_some() {
        return span(&sources[0]).filter(is_narrow).map(|extent| extent.centre()[0]);
    }

    // A sample may be one corner of the whole world, whose longitudes are best left as they are.
    let spans: Vec<_> = sources.iter().filter_map(|source| Some((source, span(source)?))).collect();
    let all = spans.iter().fold(Extent::EMPTY, |all, (_, extent)| all.union(extent));
    let is_torn = !is_narrow(&all) || spans.iter().any(|(source, extent)| is_cut(source, extent, crs));
    let is_local =
        |source: &Source| source.claimed_extent().is_some() || source.crs().is_some_and(Crs::is_regional);
    let should_wrap =
        spans.iter().all(|(_, extent)| is_narrow(extent)) && (is_torn || sources.iter().all(is_local));
    spans.first().filter(|_| should_wrap).map(|(_, extent)| extent.centre()[0])
}

/// Whether only the points can tell if the grid needs a central meridian.
pub fn is_open(frame: &Frame, sources: &[Source]) -> bool {
    let is_of_the_world = |source: &Source| {
        let extent = source.reader.raster().and(source.claimed_extent());
        let crs = || frame.crs.clone().filter(Crs::is_geographic).unwrap_or_else(Crs::wgs84);
        extent.and_then(|extent| placed(source, extent, &crs())).is_some_and(|extent| !is_narrow(&extent))
    };
    frame.central_meridian.is_none()
        && frame.bounds.is_none()
        && frame.period.is_some()
        && !sources.iter().any(is_of_the_world)
}

/// Gives `frame` the meridian that makes the points narrow, if they need one and there is one.
///
/// An arc of under 180 degrees misses Greenwich or the antimeridian, and each trial ends once the points are wider.
pub async fn settle<H: Host>(
    host: &H,
    plan: &Plan<'_>,
    frame: &mut Frame,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<()> {
    let Some(period) = frame.period else { return Ok(()) };
    if known_extent(host, plan.sources, frame).await.is_some_and(|all| check_narrow(&all, period).is_ok()) {
        return Ok(());
    }
    for central_meridian in [None, Some(period / 2.0), Some(0.0)] {
        frame.central_meridian = central_meridian;
        let work = |flow: &Flow| {
            let mut flow = if flow.steps.iter().any(|step| step.thins() || step.is_custom()) {
                Flow::new(flow.source)
            } else {
                flow.clone()
            };
            frame.place(&mut flow);
            flow.finish(&plan.survey_columns(&flow), Sink::Count)
        };
        let works = plan.flows.iter().map(work).collect::<Result<_>>()?;
        match apart(plan.survey(host, works, &mut Span { extent: Extent::EMPTY, period }, observer)).await {
            Err(error) if error.code == ErrorCode::TooLarge => {}
            surveyed => return surveyed,
        }
    }
    frame.central_meridian = None;
    Ok(())
}

/// Of all the points on the grid, if headers and sidecars tell it.
async fn known_extent(host: &impl Host, sources: &[Source], frame: &Frame) -> Option<Extent> {
    let (crs, mut all) = (frame.crs.as_ref()?, Extent::EMPTY);
    for source in sources {
        let own = match (source.claimed_extent(), Sidecar::of(host, source)) {
            (Some(claimed), _) => Some(claimed),
            (None, sidecar) => match sidecar.await {
                Ok(Some(sidecar)) => {
                    sidecar.load(false).await.and_then(|(found, _)| found.bounds).map(Extent::from)
                }
                _ => None,
            },
        };
        all = all.union(&placed(source, own?, crs).filter(|extent| !is_cut(source, extent, crs))?);
    }
    Some(all)
}

/// Ends a trial whose points have come to span `extent`, if that is half the world or more.
pub fn check_narrow(extent: &Extent, period: f64) -> Result<()> {
    match extent.east - extent.west >= period / 2.0 {
        true => Err(ErrorCode::TooLarge.error(format!("the points span {extent}"))),
        false => Ok(()),
    }
}

/// The extent of the points so far.
#[derive(Clone, Copy)]
struct Span {
    extent: Extent,
    period: f64,
}

impl Fold for Span {
    async fn add(&mut self, _: Folded, tally: &Tally) -> Result<()> {
        self.extent = self.extent.union(&tally.grid_extent);
        check_narrow(&self.extent, self.period)
    }

    fn scratch(&self) -> Self {
        *self
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        *self = scratch;
        Ok(())
    }
}

fn placed(source: &Source, extent: Extent, crs: &Crs) -> Option<Extent> {
    Area { extent, crs: source.crs().cloned() }.envelope(Some(crs)).ok()
}

fn is_narrow(extent: &Extent) -> bool {
    extent.fits_degrees() && extent.east - extent.west < NARROW
}

/// Whether reprojection would put the source's points on both sides of the antimeridian.
fn is_cut(source: &Source, extent: &Extent, crs: &Crs) -> bool {
    crs.is_geographic() && extent.east > 180.0 && source.crs().is_some_and(|own| !own.same_horizontal(crs))
}
