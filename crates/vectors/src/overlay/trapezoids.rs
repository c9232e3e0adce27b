//! The area that a small polygon shares with a zone, without building the shape that they share.
//!
//! A polygon is the trapezoids under its upper edges, less those under its lower ones. So the shared area is a signed
//! sum, over pairs of edges, of the area under both. Each term varies smoothly with the vertices, so edges that touch or
//! coincide need no special case. Building the shape with `i_overlay` sorts and links every edge of both.

use swathe_core::{Extent, ring::signed_area};

use crate::geometry::Role;

/// An edge that is not vertical, from west to east.
struct Slope {
    west: [f64; 2],
    east: [f64; 2],
    /// 1 if it ran westward, as the upper edges of an anticlockwise ring do, and else -1.
    sign: f64,
}

impl Slope {
    #[inline]
    fn new(edge: &[[f64; 2]], [x, y]: [f64; 2]) -> Self {
        let (from, to) = ([edge[0][0] - x, edge[0][1] - y], [edge[1][0] - x, edge[1][1] - y]);
        if from[0] < to[0] {
            Self { west: from, east: to, sign: -1.0 }
        } else {
            Self { west: to, east: from, sign: 1.0 }
        }
    }

    #[inline]
    fn at(&self, x: f64) -> f64 {
        self.west[1] + (self.east[1] - self.west[1]) * ((x - self.west[0]) / (self.east[0] - self.west[0]))
    }
}

/// The area under a straight edge, and its moments in x and y.
#[inline]
fn under([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> [f64; 3] {
    let sixth = (x1 - x0) / 6.0;
    [3.0 * (y0 + y1), x0 * (2.0 * y0 + y1) + x1 * (y0 + 2.0 * y1), y0 * y0 + y0 * y1 + y1 * y1]
        .map(|own| sixth * own)
}

/// The same for the lower of two edges, where both are.
#[inline]
fn under_both(a: &Slope, b: &Slope) -> Option<[f64; 3]> {
    let (west, east) = (a.west[0].max(b.west[0]), a.east[0].min(b.east[0]));
    if west >= east {
        return None;
    }
    let ([a0, b0], [a1, b1]) = ([a.at(west), b.at(west)], [a.at(east), b.at(east)]);
    let (first, last) = ([west, a0.min(b0)], [east, a1.min(b1)]);
    if (a0 - b0) * (a1 - b1) >= 0.0 {
        return Some(under(first, last));
    }
    let along = (a0 - b0) / ((a0 - b0) - (a1 - b1));
    let crossing = [west + along * (east - west), a0 + along * (a1 - a0)];
    let (before, after) = (under(first, crossing), under(crossing, last));
    Some([0, 1, 2].map(|term| before[term] + after[term]))
}

/// The shared area, and its centroid. `extent` is the feature's. The zone's holes run against its outlines.
pub fn shared_area<'a>(
    feature: impl Iterator<Item = (Role, &'a [[f64; 2]])>,
    extent: &Extent,
    zone: &[&[[f64; 2]]],
) -> (f64, [f64; 2]) {
    let (origin, mut sums) = ([extent.west, extent.south], [0.0; 3]);
    // Under an edge that is wholly below the feature, its upper and lower edges cancel.
    let matters = |edge: &&[[f64; 2]]| {
        let ([x0, y0], [x1, y1]) = (edge[0], edge[1]);
        let (west, east, south) = (extent.west, extent.east, extent.south);
        !((x0 <= west) & (x1 <= west) | (x0 >= east) & (x1 >= east) | (y0 <= south) & (y1 <= south))
    };
    for (role, ring) in feature {
        let sense = if (signed_area(ring) > 0.0) == (role == Role::Outline) { 1.0 } else { -1.0 };
        for of_zone in zone.iter().flat_map(|ring| ring.windows(2)).filter(matters) {
            let of_zone = Slope::new(of_zone, origin);
            for own in ring.windows(2).map(|edge| Slope::new(edge, origin)) {
                if let Some(terms) = under_both(&own, &of_zone) {
                    let sign = sense * own.sign * of_zone.sign;
                    sums = [0, 1, 2].map(|term| sums[term] + sign * terms[term]);
                }
            }
        }
    }
    let [area, x, y] = sums;
    (area.abs(), [origin[0] + x / area, origin[1] + y / area])
}

#[cfg(test)]
mod tests {
    use i_overlay::{
        core::{fill_rule::FillRule, overlay_rule::OverlayRule},
        float::single::SingleFloatOverlay,
    };

    use super::*;

    /// Whole numbers put many vertices on the other polygon's edges, and make many edges coincide.
    #[test]
    fn it_agrees_with_building_the_shape() {
        let mut random = fastrand::Rng::with_seed(1);
        let rays = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
        for _ in 0..2000 {
            let [mut feature, zone] = [(); 2].map(|()| {
                let [x, y] = [(); 2].map(|()| random.i32(0..6));
                let vertex = |[dx, dy]: [i32; 2]| {
                    let reach = random.i32(1..4);
                    [x + reach * dx, y + reach * dy].map(f64::from)
                };
                let ring = rays.map(vertex);
                [&ring[..], &ring[..1]].concat()
            });
            if random.bool() {
                feature.reverse();
            }
            let built = feature.overlay_as::<i64>(&zone, OverlayRule::Intersect, FillRule::EvenOdd);
            let want: f64 = built.iter().flatten().map(|ring| signed_area(ring)).sum();
            let paths = [(Role::Outline, &feature[..])].into_iter();
            let (got, _) = shared_area(paths, &Extent::around(&feature), &[&zone]);
            assert!((got - want).abs() < 1e-9, "{got} is not {want} for {feature:?} in {zone:?}");
        }
    }
}
