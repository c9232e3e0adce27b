//! Finding the rasters that are too coarse to reach every cell of a grid, so that they are read as surfaces.

use swathe_core::{Extent, Result, deferred};
use swathe_crs::Crs;
use swathe_engine::placement::Placement;
use swathe_raster::surface::Interpolant;
use swathe_sources::{
    region::{Area, with_turns},
    sampling::Sampling,
    source::{Source, layout},
    surface::Resampling,
};

use crate::{grid_definition::GridDefinition, gridding::Gridding};

/// Cells that are larger than the grid's by less than this, added up across the raster, leave no hole.
const DRIFT: f64 = 0.01;
/// The error in measuring a cell through a change of CRS.
const ROUNDING: f64 = 1e-5;

/// Makes each coarse raster among `sources` give a point in every cell that it covers. With `groups`, a raster is
/// continuous only with those of its own group.
pub async fn sample_coarse_rasters(
    sources: &[Source],
    gridding: &Gridding,
    definition: &GridDefinition,
    groups: Option<&[u32]>,
) -> Result<()> {
    let Some(interpolant) = gridding.resampling else { return Ok(()) };
    for (place, source) in sources.iter().enumerate().filter(|(_, source)| layout(source).is_some()) {
        let group = groups.map_or(0, |groups| groups[place]);
        let found = deferred(async || resampling(source, definition, interpolant, group)).await;
        if let Some(found) = found.map_err(|error| error.in_file(source.name()))? {
            source.surface.get_or_init(|| found.into());
        }
    }
    Ok(())
}

fn resampling(
    source: &Source,
    definition: &GridDefinition,
    interpolant: Interpolant,
    group: u32,
) -> Result<Option<Resampling>> {
    // A raster whose coordinates are in bands claims no extent, and its cells may be anywhere.
    let placed = layout(source).filter(|_| source.claimed_extent().is_some());
    let Some((layout, (raster, extent))) =
        placed.and_then(|at| Some((at, at.geotransform.zip(at.extent(0.0))?)))
    else {
        return Ok(None);
    };
    let Some(on_grid) = on_grid(source, extent, definition) else { return Ok(None) };
    let reprojection = Placement::between(definition.crs.as_ref(), source.crs()).reprojection;
    let sampling = Sampling {
        grid: definition.lattice.geotransform([0, 0]),
        raster,
        size: layout.size,
        period: source.crs().and_then(Crs::period),
        reprojection,
        near: on_grid.centre(),
    };
    let within = definition.bounds.map_or(on_grid, |(region, _)| region.intersection(&on_grid));
    let window = match definition.bounds {
        Some(_) if within.is_empty() => None,
        Some((_, cells)) => definition.lattice.touching(&within)?.overlap(&cells),
        None => Some(definition.lattice.touching(&within)?),
    };
    // A raster just outside the region is still the neighbour of one inside it.
    let middle = || definition.lattice.touching(&Extent::around(&[on_grid.centre()]));
    let Ok(steps) = window.map_or_else(middle, Ok).and_then(|window| sampling.steps(window)) else {
        return Ok(None);
    };
    // Every cell of the grid holds a centre if the box around one of the raster's cells fits in it.
    let boxes = steps.iter().flat_map(|&[[a, c], [b, d]]| {
        [d.abs() + b.abs(), c.abs() + a.abs()].map(|side| side / (a * d - b * c).abs())
    });
    let coarseness = swathe_core::min_max(&Vec::from_iter(boxes.filter(|side| side.is_finite())));
    let slack = DRIFT / f64::from(layout.size[0].max(layout.size[1]));
    let slack = if sampling.reprojection.is_some() { slack.max(ROUNDING) } else { slack };
    // The last digits differ between runtimes.
    let rounded = coarseness.map(|cells| (cells * 100.0).round() / 100.0);
    Ok((coarseness[1] > 1.0 + slack).then_some(Resampling {
        sampling,
        interpolant,
        window,
        coarseness: rounded,
        group,
    }))
}

/// The box, in the grid's CRS, around the part of a raster that is in or near the grid.
fn on_grid(source: &Source, extent: Extent, definition: &GridDefinition) -> Option<Extent> {
    let crs = definition.crs.as_ref();
    let moved = |extent| {
        let moved = Area { extent, crs: source.crs().cloned() }.envelope(crs).ok()?;
        // The last digits differ between runtimes.
        let round = |edge: f64| (edge * 1e6).round() / 1e6;
        Some(if moved == extent { extent } else { moved.edges().map(round).into() })
    };
    let Some((region, _)) = definition.bounds else { return moved(extent) };
    let Some(wanted) = (Area { extent: region, crs: crs.cloned() }).footprint(source.crs()) else {
        return Some(moved(extent).unwrap_or(region));
    };
    let mut all = Extent::EMPTY;
    for part in wanted.iter().map(|wanted| wanted.intersection(&extent)).filter(|part| !part.is_empty()) {
        let turns = with_turns(moved(part).unwrap_or(region), definition.period);
        all = turns.iter().filter(|turn| turn.meets(&region)).fold(all, |all, turn| all.union(turn));
    }
    if all.is_empty() { moved(extent) } else { Some(all) }
}
