//! The cells that a mask is made of, and bringing polygons to them.

use swathe_core::{ErrorCode, Extent, Increment, Result};
use swathe_crs::{Crs, Reprojection};
use swathe_engine::{pipeline::Pipeline, spacing::Spacing};
use swathe_raster::zone::{Polygons, rings, split_by, valid_polygons};
use swathe_sources::{region::Area, source::is_same_crs};

/// Polygons are kept this far beyond a frame, as a share of its width and height.
const MARGIN: f64 = 0.02;
/// An edge that spans a frame is reprojected in this many parts, since a straight line may bend.
const PARTS: f64 = 256.0;

/// An area, and the size of its cells.
pub struct Frame {
    pub area: Area,
    pub size: [f64; 2],
}

/// `increments`, with bare numbers as degrees if that is the unit of `crs`.
pub fn in_unit_of(increments: [Increment; 2], crs: Option<&Crs>) -> [Increment; 2] {
    increments.map(|increment| match increment {
        Increment::Units(size) if crs.is_some_and(Crs::is_geographic) => Increment::Degrees(size),
        other => other,
    })
}

impl Frame {
    /// Cells over `region`, whose unit a bare increment is in. They are in the points' CRS if the increments suit that,
    /// so that no point need be reprojected.
    pub fn new(increments: [Increment; 2], region: &Area, pipeline: &Pipeline) -> Result<Self> {
        let increments = in_unit_of(increments, region.crs.as_ref());
        let crs = match (increments[0], pipeline.crs()) {
            (Increment::Units(_), _) => region.crs.clone(),
            (angle, Some(own)) if angle.is_angular() && !own.is_geographic() => own.geographic(),
            (_, own) => own.cloned(),
        };
        let size = Spacing::new(increments, crs.as_ref(), pipeline, Some(region))?.size;
        Ok(Self { area: Area { extent: region.envelope(crs.as_ref())?, crs }, size })
    }

    /// The parts of `polygons`, which are in `crs`, that matter to the frame, as valid ones in its coordinates.
    pub fn take(&self, polygons: &Polygons, crs: Option<&Crs>) -> Result<Polygons> {
        let near = self.area.envelope(crs)?;
        let near = near.widened(MARGIN * (near.east - near.west), MARGIN * (near.north - near.south));
        let (period, mut found) = (crs.filter(|crs| crs.is_geographic()).map(|_| 360.0), Polygons::new());
        for polygon in polygons {
            let extent = Extent::around(polygon.iter().flatten());
            let turns =
                rings::turns(&extent, &near, period).filter(|&turn| extent.shifted(turn).meets(&near));
            let whole = || polygon.iter().filter(|ring| ring.len() > 3);
            found.extend(turns.map(|turn| whole().map(|ring| rings::shifted(ring, turn)).collect()));
        }
        found.retain(|polygon| !polygon.is_empty());
        if found.is_empty() {
            return Ok(found);
        }
        let found = valid_polygons(found)?;
        match crs.zip(self.area.crs.as_ref()).filter(|&(from, to)| !is_same_crs(Some(from), Some(to))) {
            Some((from, to)) => self.reproject(&found, near, [from, to]),
            None => Ok(found),
        }
    }

    /// Cuts the polygons to `near` first, since the rest of them may lie where the frame's CRS does not reach.
    fn reproject(&self, polygons: &Polygons, near: Extent, [from, to]: [&Crs; 2]) -> Result<Polygons> {
        let Extent { west, east, south, north } = if from.is_geographic() {
            near.intersection(&[f64::MIN, f64::MAX, -90.0, 90.0].into())
        } else {
            near
        };
        let outline = vec![[west, south], [east, south], [east, north], [west, north], [west, south]];
        let ([_, mut parts], [x, y]) = (split_by(polygons, &vec![vec![outline]]), near.centre());
        let (transform, middle) = (Reprojection::new(from, to)?.near(x, y)?, self.area.extent.centre()[0]);
        let moved = |[x, y]: [f64; 2]| {
            let lost = || ErrorCode::Crs.error(format!("the vertex at {x}, {y} cannot be converted to {to}"));
            let [x, y] = transform.point(x, y).ok_or_else(lost)?;
            Ok([if to.is_geographic() { x - 360.0 * ((x - middle) / 360.0).round() } else { x }, y])
        };
        for ring in parts.iter_mut().flatten() {
            *ring = rings::densified(ring, (east - west).max(north - south) / PARTS)
                .map(moved)
                .collect::<Result<_>>()?;
        }
        Ok(parts)
    }
}
