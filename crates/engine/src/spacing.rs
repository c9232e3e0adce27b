//! From an increment to cells: their size in a CRS's own units, and where their edges are.

use swathe_core::{Axis, Extent, Increment, Lattice, Remedy, Result, fail};
use swathe_crs::{Crs, MapScale};
use swathe_sources::{
    region::Area,
    source::{Source, is_same_crs, layout},
};

use crate::pipeline::Pipeline;

/// Two lattices count as the same if their edges stay within this fraction of a cell of each other.
const DRIFT: f64 = 0.01;

/// The width and height of a cell.
pub struct Spacing {
    pub size: [f64; 2],
    /// Whether the size allows for the map's local scale, so that data elsewhere would get another
    /// size.
    pub is_local: bool,
}

impl Spacing {
    /// The size of cells in `crs`. A length means a distance on the ground, at the middle of the
    /// region or else of the first source.
    pub fn new(
        increments: [Increment; 2],
        crs: Option<&Crs>,
        first: &Pipeline,
        region: Option<&Area>,
    ) -> Result<Self> {
        let spacing = || {
            let [width, height] =
                [Axis::X, Axis::Y].map(|axis| cell_size(increments[axis as usize], axis, crs, first));
            let mut size = [width?, height?];
            let is_length = increments.map(|increment| matches!(increment, Increment::Metres(_)));
            let Some(crs) = crs.filter(|_| is_length.contains(&true)) else {
                return Ok(Self { size, is_local: false });
            };
            let factors = scale_factors(crs, first.source, region)?;
            for axis in [0, 1].into_iter().filter(|&axis| is_length[axis]) {
                size[axis] *= factors.map_or(1.0, |factors| factors[axis]);
            }
            Ok(Self { size, is_local: factors.is_some() })
        };
        spacing().map_err(|error: swathe_core::Error| error.in_file(first.name()))
    }

    /// The grid's lattice. It is aligned with the first source if that is a raster in `crs` whose
    /// cells nest in these. Otherwise its edges are multiples of the cell size.
    pub fn lattice(&self, crs: Option<&Crs>, first: &Source) -> Lattice {
        let is_in_place = first.claimed_extent().is_some() && is_same_crs(first.crs(), crs);
        let corner = layout(first).filter(|_| is_in_place).and_then(|layout| {
            let [_, width, 0.0, _, 0.0, height] = layout.geotransform? else { return None };
            let fits = |axis: usize, own: f64| {
                let ratio = self.size[axis] / own.abs();
                let drift = (ratio / ratio.round() - 1.0).abs() * f64::from(layout.size[axis]);
                ratio > 0.5 && drift < DRIFT
            };
            let extent = layout.extent(0.0).filter(|_| fits(0, width) && fits(1, height))?;
            Some([extent.west, extent.north])
        });
        let is_multiple = |corner: &[f64; 2]| {
            [0, 1]
                .map(|axis| corner[axis] / self.size[axis])
                .iter()
                .all(|cells| (cells - cells.round()).abs() < 1e-6)
        };
        Lattice::anchored(corner.filter(|corner| !is_multiple(corner)).unwrap_or_default(), self.size)
    }
}

/// Fails if a bare increment would be degrees only because of which source is first, and would leave a cell or two.
pub fn check_degrees_are_meant(
    increments: [Increment; 2],
    crs: &Crs,
    sources: &[Source],
    region: Option<&Area>,
) -> Result<()> {
    let [Increment::Units(width), Increment::Units(height)] = increments else { return Ok(()) };
    let is_in_degrees = |source: &Source| source.crs().is_some_and(Crs::is_geographic);
    if !crs.is_geographic() || !sources.first().is_some_and(is_in_degrees) {
        return Ok(());
    }
    let Some((other, map)) =
        sources.iter().find_map(|source| Some((source, source.crs().filter(|own| !own.is_geographic())?)))
    else {
        return Ok(());
    };
    let is_small = |all: &Extent| all.east - all.west <= 2.0 * width && all.north - all.south <= 2.0 * height;
    let own = |source: &Source| Some(Area { extent: source.likely_extent()?, crs: source.crs().cloned() });
    let mut all = Extent::EMPTY;
    let mut stays_small = |area: &Area| {
        all = area.envelope(Some(crs)).map_or(all, |extent| all.union(&extent));
        is_small(&all)
    };
    let is_tiny = match region {
        Some(region) => stays_small(region),
        None => sources.iter().filter_map(own).all(|area| stays_small(&area)),
    };
    if !is_tiny || all.is_empty() {
        return Ok(());
    }
    let remedy = Remedy::hook("crs", "grid in the units of a map");
    fail!(
        InvalidArgument,
        [match map.epsg() {
            Some(code) => remedy.value(format!("EPSG:{code}")),
            None => remedy.choose("EPSG:n"),
        }],
        "{} is in degrees and {} is not, and cells of {width} degrees would leave a grid of only a cell or two; \
         write the increment with its unit, as {width}metre or {width}d",
        sources[0].name(),
        other.name()
    )
}

/// The map's scale factors along x and y where the data is. `None` if they are close enough to 1.
fn scale_factors(crs: &Crs, first: &Source, region: Option<&Area>) -> Result<Option<[f64; 2]>> {
    let Some(map_scale) = MapScale::of(crs) else { return Ok(None) };
    let own = first.likely_extent().map(|extent| Area { extent, crs: first.crs().cloned() });
    let middle = region.or(own.as_ref()).and_then(|area| Some(area.envelope(Some(crs)).ok()?.centre()));
    if middle.is_none() && map_scale.is_mercator() {
        fail!(
            InvalidArgument,
            [Remedy::region("say where the data is")],
            "a length in {crs} depends on the latitude, and the file states no extent; a bare number is in the map's units"
        );
    }
    let factors =
        middle.and_then(|middle| map_scale.at(middle)).filter(|&factors| map_scale.matters(factors));
    Ok(factors.map(|[x, y]| {
        // Nearly equal factors are averaged to keep cells square, and rounded because their last
        // digits differ between runtimes.
        let both = if (x / y - 1.0).abs() < 0.01 { [x.midpoint(y); 2] } else { [x, y] };
        both.map(|factor| (factor * 1e3).round() / 1e3)
    }))
}

fn cell_size(increment: Increment, axis: Axis, crs: Option<&Crs>, first: &Pipeline) -> Result<f64> {
    let is_geographic = crs.is_some_and(Crs::is_geographic);
    let unit = crs.map_or_else(|| first.source.declared.horizontal_unit.clone(), Crs::linear_unit);
    let is_in_degrees_throughout =
        [first.source.crs(), first.crs(), crs].iter().all(|crs| crs.is_some_and(Crs::is_geographic));
    match (increment, unit) {
        (Increment::Units(size), _) => Ok(size),
        (Increment::Minutes(size), _) if !is_in_degrees_throughout => {
            fail!(
                InvalidArgument,
                "the increment {size}m could mean metres or arc-minutes here; write {size}metre or {}s",
                size * 60.0
            )
        }
        _ if is_geographic => Ok(increment.in_degrees(axis)),
        (Increment::Metres(metres), Some(unit)) => Ok(metres / unit.metres),
        (Increment::Degrees(degrees), None)
            if crs.is_none() && first.source.claimed_extent().is_none_or(|extent| extent.fits_degrees()) =>
        {
            Ok(degrees)
        }
        _ => match crs {
            Some(crs) => fail!(
                InvalidArgument,
                "the increment's unit does not suit cells in {crs}; give a bare number"
            ),
            None => fail!(
                Crs,
                [Remedy::source_crs()],
                "it has no CRS, so the increment's unit cannot be converted unless it is a bare number"
            ),
        },
    }
}
