//! Deciding a grid's CRS, cell size and extent.

use swathe_core::{ErrorCode, Extent, Increment, Lattice, Remedy, Result, Window, fail};
use swathe_crs::{Crs, GeoKeys, Heights};
use swathe_engine::{
    datums::common_heights,
    pipeline::{Pipeline, check_can_move},
    placement::Placement,
    spacing::{Spacing, check_degrees_are_meant},
    steps::Wrap,
};
use swathe_job::notes::Notes;
use swathe_sources::{
    heights::with_wanted,
    region::Area,
    source::{Source, check_all_or_none_have_a_crs},
};

use crate::{gridding::Gridding, longitudes::by_first_source};

/// Where a grid's cells are.
#[derive(Clone)]
pub struct GridDefinition {
    pub crs: Option<Crs>,
    pub heights: Heights,
    pub lattice: Lattice,
    /// The region in the grid's CRS, and its cells. Without one, the points decide.
    pub bounds: Option<(Extent, Window)>,
    /// The distance along x after which the world repeats, in degrees or on a Mercator map.
    pub period: Option<f64>,
    /// Points are brought to within half a period of this x.
    pub central_meridian: Option<f64>,
    /// Whether the cell size depends on where the first source is.
    pub is_size_local: bool,
}

impl GridDefinition {
    pub fn new(
        gridding: &Gridding,
        sources: &[Source],
        pipelines: &[Pipeline],
        region: Option<&Area>,
        notes: &mut Notes,
    ) -> Result<Self> {
        match gridding.tiled.as_ref().is_some_and(|tiled| tiled.chooses_size) {
            // The cell size is chosen later, so only this definition's CRS and heights may be used.
            true => {
                Self::with_increments(gridding, [Increment::Units(1.0); 2], sources, pipelines, None, notes)
            }
            false => Self::with_increments(gridding, gridding.increments, sources, pipelines, region, notes),
        }
    }

    pub fn with_increments(
        gridding: &Gridding,
        increments: [Increment; 2],
        sources: &[Source],
        pipelines: &[Pipeline],
        region: Option<&Area>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let (chosen, first) = (gridding.common.chosen_crs()?, &pipelines[0]);
        check_all_or_none_have_a_crs(sources)?;
        if first.crs().is_some_and(Crs::is_geocentric) {
            let cause = "its CRS is geocentric, so z is not a height and cannot be gridded";
            let correct = Remedy::reader("src_srs", "correct its CRS, if that is wrong").choose("EPSG:n");
            return Err(ErrorCode::Crs.error(cause).with(correct).in_file(first.name()));
        }
        chosen.iter().try_for_each(|chosen| check_can_move(first, chosen))?;
        let is_angular = increments.iter().any(|increment| increment.is_angular());
        let crs = match (&chosen, first.crs()) {
            (None, Some(own)) if is_angular && !own.is_geographic() => Some(Crs::wgs84()),
            (chosen, own) => chosen.as_ref().or(own).cloned(),
        };
        let mut heights = common_heights(sources, pipelines, gridding.common.allow_mixed_datums, notes)?;
        heights.datum = heights.datum.map(|datum| datum.as_depth(first.has_depths));
        if let Some(wanted) = chosen.map(|crs| crs.heights()) {
            heights = with_wanted(heights, wanted)?;
        }
        heights.datum.take_if(|_| first.is_above_ground);

        if let (None, Some(crs)) = (&gridding.common.crs, &crs) {
            check_degrees_are_meant(increments, crs, sources, region)?;
        }
        let spacing = Spacing::new(increments, crs.as_ref(), first, region)?;
        let (lattice, bounds) = match region {
            Some(region) => {
                let extent = region
                    .unbroken_envelope(crs.as_ref())
                    .map_err(|error| error.within(format_args!("region {region}")))?;
                if crs.as_ref().is_some_and(Crs::is_geographic) && extent.south.max(-extent.north) >= 90.0 {
                    fail!(InvalidRegion, "region {region} is beyond the pole, since y is a latitude here");
                }
                let (lattice, window) = Lattice::over(&extent, spacing.size)?;
                (lattice, Some((extent, window)))
            }
            None => (spacing.lattice(crs.as_ref(), first.source), None),
        };
        let central_meridian = crs.as_ref().filter(|crs| crs.is_geographic()).and_then(|crs| match bounds {
            Some((extent, _)) => Some(extent.centre()[0]),
            None => by_first_source(sources, crs),
        });
        let period = crs.as_ref().and_then(Crs::period);
        Ok(Self { crs, heights, lattice, bounds, period, central_meridian, is_size_local: spacing.is_local })
    }

    /// The width and height of a cell.
    pub fn cell_size(&self) -> [f64; 2] {
        let [_, width, .., height] = self.lattice.geotransform([0, 0]);
        [width, -height]
    }

    /// The central x and the period, if points are wrapped around the edge of a Mercator map.
    pub fn map_wrap(&self) -> Option<(f64, f64)> {
        self.central_meridian.zip(self.period).filter(|_| !self.crs.as_ref().is_some_and(Crs::is_geographic))
    }

    /// Adds the steps that bring the points of `pipeline` onto the grid.
    pub fn place(&self, pipeline: &mut Pipeline) {
        let mut placement = Placement {
            region: self.bounds.map(|(extent, _)| extent),
            cells: Some((self.lattice, self.bounds.map(|(_, window)| window))),
            ..pipeline.placement(self.crs.as_ref())
        };
        match self.map_wrap() {
            Some((middle, period)) => {
                pipeline.move_by(placement.clone());
                pipeline.push(Wrap { middle, period });
                placement.reprojection = None;
            }
            None => placement.central_meridian = self.central_meridian,
        }
        pipeline.move_by(placement);
    }

    /// The CRS as a GeoTIFF holds it, or an error if it cannot.
    pub fn geo_keys(&self) -> Result<Option<GeoKeys>> {
        self.crs.as_ref().map(|crs| crs.to_geo_keys(&self.heights)).transpose()
    }

    /// The grid's cells, once its points are known to span `extent`.
    pub fn window(&self, extent: &Extent) -> Result<Window> {
        self.bounds.map_or_else(|| self.lattice.covering(extent), |(_, window)| Ok(window))
    }
}
