//! The bounding box, in the target CRS, of a box in the source CRS.

use swathe_core::{Result, fail};

use super::{Transform, metres_per_unit};
use crate::geodetic::wrapped;

const STEPS_PER_SIDE: usize = 64;
const INNER_LINES: usize = 8;

impl Transform {
    /// The smallest `[west, east, south, north]` in the target CRS that holds this box of the source CRS.
    ///
    /// Longitudes may run past 180, in and out: an extent across the antimeridian comes back with east
    /// above 180, and one around a pole as -180 to 180. It is an error if either CRS cannot hold all of it.
    pub fn envelope(&self, bounds: [f64; 4]) -> Result<[f64; 4]> {
        let [west, east, south, north] = bounds;
        let (from, to) = (&self.0.from, &self.0.to);
        let is_ordered = west <= east && south <= north;
        let Some(mut extent) = is_ordered.then(|| self.outline_extent(bounds)).flatten() else {
            fail!(Crs, "the extent {west}/{east}/{south}/{north} in {from} cannot be expressed in {to}");
        };
        if to.is_geographic() {
            // Rounding must not wrap a west edge of -180 to 180.
            let turns = 360.0 * ((extent[0] + 180.0 + 1e-9) / 360.0).floor();
            (extent[0], extent[1]) = ((extent[0] - turns).max(-180.0), extent[1] - turns);
            if extent[1] - extent[0] >= 360.0 - 1e-9 {
                (extent[0], extent[1]) = (-180.0, 180.0);
            } else if (extent[1] - 180.0).abs() < 1e-9 {
                extent[1] = 180.0;
            }
        }
        Ok(extent)
    }

    /// Whether this box straddles the edge of the target projection's map, such as Mercator's antimeridian. Its halves
    /// then land far apart, and its envelope spans the gap between them.
    pub fn straddles_map_edge(&self, bounds: [f64; 4]) -> bool {
        let outline = (0..4 * STEPS_PER_SIDE).map(|step| on_outline(bounds, step as f64));
        let mut eastings: Vec<f64> = outline.filter_map(|[x, y]| Some(self.point(x, y)?[0])).collect();
        eastings.sort_by(f64::total_cmp);
        let [west, .., east] = eastings[..] else { return false };
        let widest_gap = (east - west) / 4.0 + self.slack();
        !self.0.to.is_geographic() && eastings.windows(2).any(|pair| pair[1] - pair[0] > widest_gap)
    }

    fn outline_extent(&self, bounds: [f64; 4]) -> Option<[f64; 4]> {
        // Longitudes are kept continuous with a neighbour's, so that the antimeridian makes no jump.
        let beside = |[x, y]: [f64; 2], neighbour: f64| {
            let [x, y] = self.unrounded(x, y)?;
            let turns = if self.0.to.is_geographic() { ((x - neighbour) / 360.0).round() } else { 0.0 };
            Some([x - 360.0 * turns, y])
        };
        let mut outline: Vec<[f64; 2]> = Vec::new();
        for step in 0..=4 * STEPS_PER_SIDE {
            outline
                .push(beside(on_outline(bounds, step as f64), outline.last().map_or(0.0, |last| last[0]))?);
        }

        let mut extent = [0.0; 4];
        for (edge, (axis, sign)) in [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)].into_iter().enumerate() {
            let reach = |step: usize| outline[step][axis] * sign;
            let step = (0..outline.len()).max_by(|&a, &b| reach(a).total_cmp(&reach(b)))?;
            let between =
                |step_along| Some(beside(on_outline(bounds, step_along), outline[step][0])?[axis] * sign);
            let bulge = peak(between, step as f64 - 1.0, step as f64 + 1.0)?;
            // A gain that is only rounding would spoil a corner's exact value.
            extent[edge] = sign * if bulge - reach(step) > self.slack() * 1e-3 { bulge } else { reach(step) };
        }
        for pole in self.poles_in(bounds) {
            extent = [-180.0, 180.0, extent[2].min(pole), extent[3].max(pole)];
        }
        self.holds_interior(bounds, extent).then_some(extent)
    }

    /// The latitudes of the poles in a projected box, if the target is geographic.
    fn poles_in(&self, [west, east, south, north]: [f64; 4]) -> impl Iterator<Item = f64> {
        let applies = self.0.to.is_geographic() && !self.0.from.is_geographic();
        [-90.0, 90.0].into_iter().filter(move |&pole| {
            let position = self
                .0
                .endpoints
                .as_ref()
                .filter(|_| applies)
                .and_then(|endpoints| endpoints[0].to_coordinates([0.0, pole]));
            position.is_some_and(|[x, y]| {
                (west - 1e-6..=east + 1e-6).contains(&x) && (south - 1e-6..=north + 1e-6).contains(&y)
            })
        })
    }

    /// Whether the outline's extent contains the box's interior too, which fails if a singularity lies inside.
    fn holds_interior(&self, [west, east, south, north]: [f64; 4], extent: [f64; 4]) -> bool {
        let fractions = (0..INNER_LINES).map(|line| (line as f64 + 0.5) / INNER_LINES as f64);
        let mut lattice = fractions.clone().flat_map(|u| fractions.clone().map(move |v| (u, v)));
        lattice.all(|(u, v)| {
            self.point(west + (east - west) * u, south + (north - south) * v).is_some_and(|[x, y]| {
                let offset = x - (extent[0] + extent[1]) / 2.0;
                let offset = if self.0.to.is_geographic() { wrapped(offset) } else { offset };
                offset.abs() <= (extent[1] - extent[0]) / 2.0 + self.slack()
                    && (extent[2] - self.slack()..=extent[3] + self.slack()).contains(&y)
            })
        })
    }

    /// A tenth of a millimetre in the target's unit.
    fn slack(&self) -> f64 {
        1e-4 / metres_per_unit(&self.0.to)
    }
}

/// The point on a box's outline that is `steps` anticlockwise from the south-west corner.
fn on_outline([west, east, south, north]: [f64; 4], steps: f64) -> [f64; 2] {
    let along = (steps / STEPS_PER_SIDE as f64).rem_euclid(4.0);
    let part = |from: f64, to: f64| from + (to - from) * along.fract();
    match along as u8 % 4 {
        0 => [part(west, east), south],
        1 => [east, part(south, north)],
        2 => [part(east, west), north],
        _ => [west, part(north, south)],
    }
}

/// The greatest value of a function with one peak between `low` and `high`, by ternary search.
fn peak(value: impl Fn(f64) -> Option<f64>, mut low: f64, mut high: f64) -> Option<f64> {
    let mut best = f64::NEG_INFINITY;
    for _ in 0..40 {
        let third = (high - low) / 3.0;
        let (left, right) = (value(low + third)?, value(high - third)?);
        best = best.max(left).max(right);
        if left < right { low += third } else { high -= third }
    }
    Some(best)
}
