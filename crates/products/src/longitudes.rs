//! Choosing the range of longitudes that a grid uses, from where its sources say they are.

use swathe_core::Extent;
use swathe_crs::Crs;
use swathe_sources::{region::Area, source::Source};

/// Data that spans fewer degrees of longitude than this is local. Anything wider may be the whole
/// world.
pub const NARROW: f64 = 180.0;

/// The central meridian of a grid that has no region: the middle of the first source. This keeps a
/// survey near the antimeridian in one piece, and lets sources in 0 to 360 meet the others.
pub fn by_first_source(sources: &[Source], crs: &Crs) -> Option<f64> {
    let span = |source: &Source| placed(source, source.likely_extent()?, crs);
    if sources[0].claimed_extent().is_some() {
        return span(&sources[0]).filter(is_narrow).map(|extent| extent.centre()[0]);
    }

    // A sampled extent may be one corner of a global dataset, whose longitudes are best left alone.
    let spans: Vec<_> = sources.iter().filter_map(|source| Some((source, span(source)?))).collect();
    let all = spans.iter().fold(Extent::EMPTY, |all, (_, extent)| all.union(extent));
    let is_torn = !is_narrow(&all) || spans.iter().any(|(source, extent)| is_cut(source, extent, crs));
    let is_local =
        |source: &Source| source.claimed_extent().is_some() || source.crs().is_some_and(Crs::is_regional);
    let should_wrap =
        spans.iter().all(|(_, extent)| is_narrow(extent)) && (is_torn || sources.iter().all(is_local));
    spans.first().filter(|_| should_wrap).map(|(_, extent)| extent.centre()[0])
}

pub fn placed(source: &Source, extent: Extent, crs: &Crs) -> Option<Extent> {
    Area { extent, crs: source.crs().cloned() }.envelope(Some(crs)).ok()
}

pub fn is_narrow(extent: &Extent) -> bool {
    extent.fits_degrees() && extent.east - extent.west < NARROW
}

/// Whether reprojection would put the source's points on both sides of the antimeridian.
pub fn is_cut(source: &Source, extent: &Extent, crs: &Crs) -> bool {
    crs.is_geographic() && extent.east > 180.0 && source.crs().is_some_and(|own| !own.same_horizontal(crs))
}
