//! Telling outlines from holes, and refusing rings whose inside is not defined.

use i_overlay::{core::fill_rule::FillRule, float::simplify::SimplifyShape};
use swathe_core::{ErrorCode, Extent, ExtentTree, Result, fail};

use super::{
    crossings::Edges,
    enclosure::Enclosure,
    rings::{Ring, signed_area},
};

const MAX_RINGS: usize = 100_000;

struct Nested {
    ring: Ring,
    area: f64,
    extent: Extent,
    polygon: usize,
}

/// Each given polygon is the places within an odd number of its rings, which are closed. Each returned one is an
/// anticlockwise outline, then its clockwise holes. Polygons that overlap are joined.
pub fn valid_polygons(polygons: Vec<Vec<Ring>>) -> Result<Vec<Vec<Ring>>> {
    if polygons.len() < 2 {
        return disjoint_polygons(polygons);
    }
    match disjoint_polygons(polygons.clone()) {
        Err(error) if error.code == ErrorCode::Damaged => union(polygons),
        disjoint => disjoint,
    }
}

/// Each polygon must be valid on its own.
fn union(polygons: Vec<Vec<Ring>>) -> Result<Vec<Vec<Ring>>> {
    let mut parts = Vec::new();
    for polygon in polygons {
        parts.extend(disjoint_polygons(vec![polygon])?);
    }
    let mut joined = parts.simplify_shape_as::<i64>(FillRule::NonZero);
    joined.iter_mut().flatten().for_each(|ring| ring.extend(ring.first().copied()));
    Ok(joined)
}

fn disjoint_polygons(polygons: Vec<Vec<Ring>>) -> Result<Vec<Vec<Ring>>> {
    let mut rings = Vec::new();
    for (polygon, own) in polygons.into_iter().enumerate() {
        let nested =
            |ring: Ring| Nested { area: signed_area(&ring), extent: Extent::around(&ring), ring, polygon };
        rings.extend(own.into_iter().map(nested));
    }
    if rings.len() > MAX_RINGS {
        fail!(TooLarge, "it has {} rings, and the limit is {MAX_RINGS}", rings.len());
    }
    rings.sort_by(|a, b| b.area.abs().total_cmp(&a.area.abs()));
    let crossed =
        |[x, y]: [f64; 2]| ErrorCode::Damaged.error(format!("its outline crosses itself near {x}, {y}"));
    let edges = Edges::new(rings.iter().map(|nested| &nested.ring[..]));
    let (shared, mut senses) = (edges.shared().map_err(crossed)?, vec![1; rings.len()]);
    // They are the last, so the others keep their numbers.
    rings.retain(|nested| nested.area != 0.0);

    // For each ring: the polygon that it ends up in, and whether as a hole.
    let mut roles: Vec<(usize, bool)> = Vec::new();
    let (extents, mut count) = (ExtentTree::new(rings.iter().map(|nested| nested.extent)), 0);
    let mut enclosure = Enclosure::new(&edges);
    for (index, nested) in rings.iter().enumerate() {
        let at @ [x, y] = nested.inner_point();
        let candidates = if index == 0 { Vec::new() } else { extents.holding(at) };
        let is_around = |&other: &usize| other < index && enclosure.encloses(other, &rings[other].extent, at);
        roles.push(match candidates.into_iter().rfind(is_around).filter(|&around| !roles[around].1) {
            Some(around) if rings[around].polygon == nested.polygon => (roles[around].0, true),
            Some(_) => fail!(Damaged, "two of its polygons overlap near {x}, {y}"),
            None => (count, false),
        });
        count += usize::from(!roles[index].1);
        senses[index] = if (nested.area < 0.0) == roles[index].1 { 1 } else { -1 };
    }
    // A ring of no area may still have two lobes that cancel, which one sense or the other shows.
    for sense in if rings.len() < senses.len() { &[1, -1][..] } else { &[1] } {
        senses[rings.len()..].fill(*sense);
        if let Some(place) = edges.crossing_along(&shared, &senses) {
            return Err(crossed(place));
        }
    }
    if count == 0 {
        fail!(Damaged, "its outline encloses nothing");
    }
    let mut polygons = vec![Vec::new(); count];
    for (Nested { mut ring, area, .. }, (polygon, is_hole)) in rings.into_iter().zip(roles) {
        if (area < 0.0) != is_hole {
            ring.reverse();
        }
        polygons[polygon].push(ring);
    }
    Ok(polygons)
}

impl Nested {
    /// Just inside its longest edge, since a vertex may be shared with another ring.
    fn inner_point(&self) -> [f64; 2] {
        let along = |edge: &[[f64; 2]]| [edge[1][0] - edge[0][0], edge[1][1] - edge[0][1]];
        let length = |edge: &[[f64; 2]]| along(edge)[0].abs() + along(edge)[1].abs();
        let edge = self.ring.windows(2).max_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or(&self.ring);
        let ([dx, dy], inward) = (along(edge), 1e-6_f64.copysign(self.area));
        [edge[0][0] + dx / 2.0 - dy * inward, edge[0][1] + dy / 2.0 + dx * inward]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::zone::rings::contains;

    fn is_valid(rings: &[&[[i32; 2]]]) -> bool {
        let closed =
            |ring: &&[[i32; 2]]| ring.iter().chain(ring.first()).map(|at| at.map(f64::from)).collect();
        valid_polygons(vec![rings.iter().map(closed).collect()]).is_ok()
    }

    #[test]
    fn rings_may_touch_at_a_vertex_but_not_cross_there() {
        let square: &[_] = &[[0, 0], [8, 0], [8, 8], [0, 8]];
        assert!(is_valid(&[square, &[[0, 0], [4, 2], [2, 4]]]));
        assert!(is_valid(&[square, &[[4, 0], [5, 2], [3, 2]]]));
        assert!(is_valid(&[&[[0, 0], [2, 2], [4, 0], [4, 6], [2, 2], [0, 6]]]));
        // Bow ties whose knot is a vertex of one pass and of both, then a hole that leaves by two vertices.
        assert!(!is_valid(&[&[[0, 0], [2, 2], [6, 6], [6, -2], [0, 4]]]));
        assert!(!is_valid(&[&[[0, 0], [2, 2], [2, 2], [6, 6], [6, -2], [2, 2], [0, 4]]]));
        assert!(!is_valid(&[square, &[[2, 0], [3, -1], [4, 0], [3, 5]]]));
    }

    #[test]
    fn rings_may_share_a_stretch_but_not_cross_along_it() {
        let square: &[_] = &[[0, 0], [8, 0], [8, 8], [0, 8]];
        // A neighbour, a hole on the outline, and a hole that is joined to it by a cut.
        assert!(is_valid(&[square, &[[8, 2], [9, 2], [9, 4], [8, 4]]]));
        assert!(is_valid(&[square, &[[2, 0], [4, 0], [3, 2]]]));
        assert!(is_valid(&[&[[0, 0], [8, 0], [8, 8], [0, 8], [0, 0], [2, 2], [2, 4], [4, 2], [2, 2]]]));
        assert!(!is_valid(&[square, &[[5, 0], [11, 0], [11, 8], [5, 8]]]));
        assert!(!is_valid(&[&[[0, 0], [2, 2], [4, 2], [9, 7], [9, -3], [4, 2], [2, 2], [0, 4]]]));
    }

    #[test]
    fn rings_may_share_a_border_of_many_edges_but_not_cross_along_it() {
        let below: &[_] = &[[0, 0], [8, 0], [8, 4], [6, 4], [5, 5], [4, 4], [3, 5], [2, 4], [0, 4]];
        assert!(is_valid(&[below, &[[2, 4], [3, 5], [4, 4], [5, 5], [6, 4], [4, 9]]]));
        assert!(!is_valid(&[below, &[[2, 4], [3, 5], [4, 4], [5, 5], [6, 4], [7, 3], [8, 4], [9, 9]]]));
    }

    #[test]
    fn what_is_accepted_winds_once_around_what_is_within_an_odd_number_of_rings() {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut staircase = |_| {
                let corners: Vec<_> =
                    (0..random.usize(2..5)).map(|_| [(); 2].map(|()| f64::from(random.u8(..5)))).collect();
                let steps = corners.iter().zip(corners.iter().cycle().skip(1));
                steps.flat_map(|(&from, to)| [from, [to[0], from[1]]]).chain([corners[0]]).collect()
            };
            let given: Vec<Ring> = (0..2).map(&mut staircase).collect();
            let Ok(polygons) = valid_polygons(vec![given.clone()]) else { continue };
            accepted += 1;
            for [x, y] in (0..16).map(|cell| [cell % 4, cell / 4].map(|at| f64::from(at) + 0.5)) {
                let edges = polygons.iter().flatten().flat_map(|ring| ring.windows(2));
                let passed = edges.filter(|edge| edge[0][0] > x && (edge[0][1] > y) != (edge[1][1] > y));
                let winding: f64 = passed.map(|edge| (edge[1][1] - edge[0][1]).signum()).sum();
                let around = given.iter().filter(|ring| contains(ring, [x, y])).count();
                assert_eq!(winding, (around % 2) as f64, "{given:?} at {x}, {y}");
            }
        }
        assert!(accepted > 3000, "{accepted}");
    }
}
