//! Converts a zone into a raster's columns and rows.

use std::cell::OnceCell;

use swathe_core::{ErrorCode, Extent, Remedy, Result, fail};
use swathe_crs::{Crs, Reprojection, metres_per_unit};
use swathe_formats::{
    features::Ring,
    raster::{Layout, position},
};
use swathe_raster::zone::{ZoneOutline, rings};

use crate::zone::{Zone, with_short_edges};

/// A margin that exceeds any error in a datum shift.
const MARGIN_METRES: f64 = 1000.0;
/// A short edge that comes out this long has left one side of the map and come back in at the other.
const TORN_METRES: f64 = 1e6;

/// A raster's georeferencing.
pub struct RasterGrid {
    pub crs: Crs,
    pub geotransform: [f64; 6],
    /// Columns and rows, without any columns that wrap around and repeat the first ones.
    pub size: [u32; 2],
    /// Whether the raster has no CRS, so that `crs` is a made-up plane, and areas are in the raster's own coordinates.
    pub is_site_grid: bool,
    extent: Extent,
    /// The distance in x after which the map repeats.
    period: Option<f64>,
    /// The raster's surroundings in the areas' CRS, if they can be expressed there, and that CRS's period.
    surroundings: OnceCell<(Option<Extent>, Option<f64>)>,
}

impl RasterGrid {
    pub fn new(layout: &Layout, crs: Option<&Crs>) -> Result<Self> {
        let Some((geotransform, extent)) = layout.geotransform.zip(layout.extent(0.0)) else {
            fail!(Crs, "the raster has no geotransform, so its cells have no place");
        };
        let Some(crs) = crs else {
            fail!(Crs, [Remedy::source_crs()], "the raster has no CRS, so areas cannot be placed on it");
        };
        let period = crs.period();
        let ([mut width, height], [_, step, skew, ..]) = (layout.size, geotransform);
        if let Some(period) = period.filter(|_| skew == 0.0) {
            width = width.min((period / step.abs() - 1e-3).ceil() as u32);
        }
        Ok(Self {
            crs: crs.clone(),
            geotransform,
            size: [width, height],
            is_site_grid: false,
            extent,
            period,
            surroundings: OnceCell::new(),
        })
    }

    pub fn into_site_grid(self) -> Self {
        Self { is_site_grid: true, ..self }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.geotransform, self.size) == (other.geotransform, other.size)
            && self.crs.same_horizontal(&other.crs)
    }

    pub fn outline(&self, zone: &Zone) -> Result<ZoneOutline> {
        let mut outline = ZoneOutline::default();
        let is_same = zone.crs.same_horizontal(&self.crs);
        for ring in zone.polygons.iter().flatten() {
            if is_same {
                self.add_ring(ring, &mut outline);
            } else {
                self.reprojected(ring, zone)?.iter().for_each(|ring| self.add_ring(ring, &mut outline));
            }
        }
        let mut cells = Vec::new();
        for &point in &zone.points {
            let point = if is_same { Some(point) } else { self.reprojected_point(point, zone)? };
            cells.extend(point.and_then(|point| self.cell(point)));
        }
        cells.sort_unstable();
        cells.dedup();
        for [x, y] in cells.into_iter().map(|cell| cell.map(f64::from)) {
            outline.push(vec![[x, y], [x + 1.0, y], [x + 1.0, y + 1.0], [x, y + 1.0], [x, y]]);
        }
        Ok(outline)
    }

    /// Adds a ring to the outline, once for each copy of its place that the raster covers.
    fn add_ring(&self, ring: &[[f64; 2]], outline: &mut ZoneOutline) {
        let own = Extent::around(ring);
        for turn in rings::turns(&own, &self.extent, self.period) {
            if self.extent.meets(&own.shifted(turn)) {
                outline
                    .push(ring.iter().map(|&[x, y]| position(&self.geotransform, [x + turn, y])).collect());
            }
        }
    }

    fn cell(&self, point @ [x, y]: [f64; 2]) -> Option<[u32; 2]> {
        rings::turns(&Extent::around(&[point]), &self.extent, self.period).find_map(|turn| {
            // A point on a cell's side belongs to the later cell, whichever way it was rounded.
            let at = position(&self.geotransform, [x + turn, y]).map(|at| at + 1e-9);
            (0..2)
                .all(|axis| (0.0..self.size[axis].into()).contains(&at[axis]))
                .then(|| at.map(|at| at as u32))
        })
    }

    /// The extents near the raster, each with the shift in x that brings the zone there. Only those parts of a zone are
    /// reprojected, since the raster's CRS may be invalid further away.
    fn surroundings(&self, zone: &Zone) -> Vec<(f64, Option<Extent>)> {
        let (near, period) = self.surroundings.get_or_init(|| (self.extent_in(&zone.crs), zone.crs.period()));
        let Some(mut near) = near.or(zone.crs.is_geographic().then_some(Extent::WORLD)) else {
            return vec![(0.0, None)];
        };
        if let Some(period) = period.filter(|&period| near.east - near.west > period) {
            let middle = (near.centre()[0] * 1e6).round() / 1e6;
            [near.west, near.east] = [middle - period / 2.0, middle + period / 2.0];
        }
        rings::turns(&zone.extent, &near, *period).map(|turn| (turn, Some(near))).collect()
    }

    fn extent_in(&self, crs: &Crs) -> Option<Extent> {
        // A geographic raster may cover the whole world, which a local projection cannot express.
        if self.crs.is_geographic() && !crs.is_geographic() {
            return None;
        }
        let ([x, y], margin) = (self.extent.centre(), MARGIN_METRES / metres_per_unit(crs));
        let back = Reprojection::new(&self.crs, crs).and_then(|change| change.near(x, y)).ok()?;
        Some(Extent::from(back.envelope(self.extent.edges()).ok()?).widened(margin, margin))
    }

    fn reprojected_point(&self, [x, y]: [f64; 2], zone: &Zone) -> Result<Option<[f64; 2]>> {
        let change = Reprojection::new(&zone.crs, &self.crs)?;
        let is_near =
            |(turn, near): &(f64, Option<Extent>)| near.is_none_or(|near| near.contains(x + turn, y));
        Ok(if self.surroundings(zone).iter().any(is_near) { change.near(x, y)?.point(x, y) } else { None })
    }

    fn reprojected(&self, ring: &[[f64; 2]], zone: &Zone) -> Result<Vec<Ring>> {
        let (change, mut pieces) = (Reprojection::new(&zone.crs, &self.crs)?, Vec::new());
        for (turn, near) in self.surroundings(zone) {
            let piece = near.iter().fold(rings::shifted(ring, turn), rings::clipped);
            if piece.is_empty() {
                continue;
            }
            // All the rings of a zone take one datum shift, so that they cannot come to cross.
            let [x, y] = zone.extent.centre();
            let [x, y] = near.map_or([x, y], |near| {
                [(x + turn).max(near.west).min(near.east), y.max(near.south).min(near.north)]
            });
            let transform = change.near(x, y)?;
            let moved = with_short_edges(&piece, &zone.crs)?.into_iter().map(|[x, y]| transform.point(x, y));
            let moved: Option<Ring> = moved.collect();
            let unheld = || ErrorCode::Crs.error(format!("it reaches beyond what {} can hold", self.crs));
            pieces.push(self.mended(moved.ok_or_else(unheld)?)?);
        }
        Ok(pieces)
    }

    /// Joins a reprojected ring across the antimeridian.
    fn mended(&self, mut ring: Ring) -> Result<Ring> {
        let is_jump = |period: f64| move |from: f64, to: f64| (to - from).abs() > period / 2.0;
        let is_closed = self.period.is_none_or(|period| rings::unwrap(&mut ring, period, is_jump(period)));
        if self.crs.is_geographic() {
            if !is_closed {
                rings::close_at_pole(&mut ring);
            }
            return Ok(ring);
        }
        let longest = TORN_METRES / metres_per_unit(&self.crs);
        if !is_closed || ring.windows(2).any(|edge| (edge[1][0] - edge[0][0]).abs() > longest) {
            fail!(Crs, "it crosses the edge of the map in {}; cut it in two there", self.crs);
        }
        Ok(ring)
    }
}
