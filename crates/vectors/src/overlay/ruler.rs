//! True areas and lengths of many small shapes: their size on the map, times the map's scale at their place.

use rustc_hash::FxHashMap;
use swathe_core::{
    Error, ErrorCode, Extent, Result,
    ring::{Ring, turn},
};
use swathe_crs::{Crs, Ground, metres_per_unit};
use swathe_raster::zone::rings::densified;

/// Over this many metres, a map's scale varies linearly to within one part in a million.
const SMOOTH_METRES: f64 = 4000.0;
/// The longest edge that is as good as straight on the ground.
const STRAIGHT_METRES: f64 = 500.0;
/// Longer steps are taken along a path that would otherwise gain more vertices than this.
const MOST_STEPS: f64 = 1e5;

/// The three terms of [`Ground::metric`], and then the square metres in a square unit.
type Scale = [f64; 4];

pub struct Ruler<'a> {
    crs: &'a Crs,
    ground: Ground,
    /// The distance between the nodes at which the scale is known.
    step: f64,
    nodes: FxHashMap<[i64; 2], Option<Scale>>,
    /// The last cell that was used, and the scale at its corners.
    latest: ([f64; 2], Option<[Scale; 4]>),
}

impl<'a> Ruler<'a> {
    pub fn new(crs: &'a Crs) -> Result<Self> {
        Ok(Self {
            crs,
            ground: Ground::new(crs)?,
            step: SMOOTH_METRES / metres_per_unit(crs),
            nodes: FxHashMap::default(),
            latest: ([f64::NAN; 2], None),
        })
    }

    /// The square metres within a closed ring.
    pub fn area(&mut self, ring: &[[f64; 2]]) -> Result<f64> {
        let extent = Extent::around(ring);
        let (area, centre) = area_and_centroid(ring);
        if let Some(scale) = self.areal_scale(&extent, centre) {
            return Ok(area.abs() * scale);
        }
        let short = divided(ring, self.step * STRAIGHT_METRES / SMOOTH_METRES);
        self.ground.area(&short).map(f64::abs).ok_or_else(|| unheld(self.crs, ring[0]))
    }

    /// Whether one scale serves for a shape within `extent`.
    pub fn is_small(&self, extent: &Extent) -> bool {
        (extent.east - extent.west).max(extent.north - extent.south) <= self.step
    }

    /// The square metres in a square unit of a shape with this `centroid`. None if no one scale serves.
    pub fn areal_scale(&mut self, extent: &Extent, centroid: [f64; 2]) -> Option<f64> {
        // With almost no area, rounding can put the centroid anywhere.
        let [x, y] = centroid;
        let within = [x.max(extent.west).min(extent.east), y.max(extent.south).min(extent.north)];
        if self.is_small(extent) { self.scale(within).map(|[.., scale]| scale) } else { None }
    }

    /// The metres along a line.
    pub fn length(&mut self, line: &[[f64; 2]]) -> Result<f64> {
        let mut length = 0.0;
        for edge in divided(line, self.step).windows(2) {
            let (from @ [x, y], to) = (edge[0], edge[1]);
            let [dx, dy] = [to[0] - x, to[1] - y];
            length += match self.scale([x + dx / 2.0, y + dy / 2.0]) {
                Some([xx, xy, yy, _]) => (xx * dx * dx + 2.0 * xy * dx * dy + yy * dy * dy).max(0.0).sqrt(),
                None => self.ground.length(from, to).ok_or_else(|| unheld(self.crs, from))?,
            };
        }
        Ok(length)
    }

    /// None near the map's edge.
    #[inline]
    fn scale(&mut self, at: [f64; 2]) -> Option<Scale> {
        let at = at.map(|at| at / self.step);
        let cell = at.map(f64::floor);
        if cell != self.latest.0 {
            let mut corner = |east: f64, north: f64| {
                let node = [cell[0] + east, cell[1] + north];
                *self.nodes.entry(node.map(|at| at as i64)).or_insert_with(|| {
                    let [xx, xy, yy] = self.ground.metric(node.map(|at| at * self.step), self.step / 64.0)?;
                    Some([xx, xy, yy, (xx * yy - xy * xy).max(0.0).sqrt()])
                })
            };
            let mut corners =
                || Some([corner(0.0, 0.0)?, corner(1.0, 0.0)?, corner(0.0, 1.0)?, corner(1.0, 1.0)?]);
            self.latest = (cell, corners());
        }
        let [a, b, c, d] = self.latest.1?;
        let between = |from: f64, to: f64, axis: usize| from + (to - from) * (at[axis] - cell[axis]);
        Some([0, 1, 2, 3].map(|term| between(between(a[term], b[term], 0), between(c[term], d[term], 0), 1)))
    }
}

fn area_and_centroid(ring: &[[f64; 2]]) -> (f64, [f64; 2]) {
    let (origin @ [x, y], mut twice, mut moments) = (ring[0], 0.0, [0.0; 2]);
    for edge in ring.windows(2) {
        let own = turn(origin, edge[0], edge[1]);
        twice += own;
        moments[0] += own * (edge[0][0] - x + edge[1][0] - x);
        moments[1] += own * (edge[0][1] - y + edge[1][1] - y);
    }
    (twice / 2.0, [x + moments[0] / (3.0 * twice), y + moments[1] / (3.0 * twice)])
}

fn divided(path: &[[f64; 2]], step: f64) -> Ring {
    let length: f64 =
        path.windows(2).map(|edge| (edge[1][0] - edge[0][0]).abs() + (edge[1][1] - edge[0][1]).abs()).sum();
    densified(path, step.max(length / MOST_STEPS)).collect()
}

fn unheld(crs: &Crs, [x, y]: [f64; 2]) -> Error {
    ErrorCode::Crs.error(format!("a feature near {x}, {y} reaches beyond what {crs} can hold"))
}
