//! Keeping a survey whole where longitudes jump: at the antimeridian, or at Greenwich if they run to 360.
//! The x of a Mercator map jumps in the same way.

use swathe_core::{ErrorCode, Extent, Host, Result, out_of_line};
use swathe_crs::Crs;
use swathe_engine::{
    pipeline::Pipeline,
    planner::Planner,
    sink::{Fold, PassOn},
    tally::Tally,
};
use swathe_job::observer::Observer;
use swathe_sources::{sidecar::Sidecar, source::Source};

use crate::{
    grid_definition::GridDefinition,
    longitudes::{is_cut, is_narrow, placed},
};

/// Whether only a pass over the points can tell if the grid needs a central meridian.
pub fn is_open(definition: &GridDefinition, sources: &[Source]) -> bool {
    let is_of_the_world = |source: &Source| {
        let extent = source.reader.raster().and(source.claimed_extent());
        let crs = || definition.crs.clone().filter(Crs::is_geographic).unwrap_or_else(Crs::wgs84);
        extent.and_then(|extent| placed(source, extent, &crs())).is_some_and(|extent| !is_narrow(&extent))
    };
    definition.central_meridian.is_none()
        && definition.bounds.is_none()
        && definition.period.is_some()
        && !sources.iter().any(is_of_the_world)
}

/// Finds a central meridian at which the points span under 180 degrees, if they need one, and sets
/// it in `definition`. Such an arc misses either Greenwich or the antimeridian, so both are tried.
/// Each trial stops as soon as the points span more.
pub async fn settle<'a, H: Host>(
    host: &H,
    planner: &Planner<'a>,
    definition: &mut GridDefinition,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<()> {
    let Some(period) = definition.period else { return Ok(()) };
    if known_extent(host, planner.sources, definition)
        .await
        .is_some_and(|all| check_narrow(&all, period).is_ok())
    {
        return Ok(());
    }
    for central_meridian in [None, Some(period / 2.0), Some(0.0)] {
        definition.central_meridian = central_meridian;
        let work = |pipeline: &Pipeline<'a>| {
            let mut pipeline = if pipeline.effects().any(|effects| effects.needs_neighbours()) {
                Pipeline::new(pipeline.source)
            } else {
                pipeline.clone()
            };
            definition.place(&mut pipeline);
            pipeline.finish(&planner.survey_columns(&pipeline), PassOn::ToNobody)
        };
        let works = planner.pipelines.iter().map(work).collect::<Result<_>>()?;
        match out_of_line(planner.survey(host, works, &mut Span { extent: Extent::EMPTY, period }, observer))
            .await
        {
            Err(error) if error.code == ErrorCode::TooLarge => {}
            surveyed => return surveyed,
        }
    }
    definition.central_meridian = None;
    Ok(())
}

/// The extent of all the points in the grid's CRS, if headers and sidecars give it.
async fn known_extent(host: &impl Host, sources: &[Source], definition: &GridDefinition) -> Option<Extent> {
    let (crs, mut all) = (definition.crs.as_ref()?, Extent::EMPTY);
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

/// Fails if `extent` spans half the world or more, which stops the trial of a meridian.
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
    type Sink = PassOn;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, _: Option<()>, tally: &Tally) -> Result<()> {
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
