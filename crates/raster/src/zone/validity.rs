//! Telling outlines from holes, and refusing rings whose inside is not defined.

use swathe_core::{Extent, Result, fail};

use super::{
    Edge,
    rings::{Ring, contains, extent, signed_area, turn},
};

const MAX_RINGS: usize = 100_000;
/// Edges are compared pair by pair within so many.
const LEAF_EDGES: usize = 4;
/// An edge that overshoots another by less than this share of its length only touches it.
const TOUCH: f64 = 1e-7;

struct Nested {
    ring: Ring,
    area: f64,
    extent: Extent,
    polygon: usize,
}

/// Each given polygon is the places within an odd number of its rings, which are closed. Each returned one is an
/// anticlockwise outline, then its clockwise holes.
pub fn valid_polygons(polygons: Vec<Vec<Ring>>) -> Result<Vec<Vec<Ring>>> {
    let mut rings = Vec::new();
    for (polygon, own) in polygons.into_iter().enumerate() {
        let nested = |ring: Ring| Nested { area: signed_area(&ring), extent: extent(&ring), ring, polygon };
        rings.extend(own.into_iter().map(nested));
    }
    if rings.len() > MAX_RINGS {
        fail!(TooLarge, "it has {} rings, and the limit is {MAX_RINGS}", rings.len());
    }
    let (mut edges, mut onward) = (Vec::new(), Vec::new());
    for nested in &rings {
        let first = edges.len();
        edges.extend(nested.ring.windows(2).map(|edge| [edge[0], edge[1]]).filter(|[from, to]| from != to));
        let own: &[Edge] = &edges[first..];
        onward.extend(own.iter().cycle().skip(1).take(own.len()).map(|next| next[1]));
    }
    if let Some([x, y]) = crossing(&edges, &onward) {
        fail!(Damaged, "its outline crosses itself near {x}, {y}");
    }
    rings.retain(|nested| nested.area != 0.0);
    rings.sort_by(|a, b| b.area.abs().total_cmp(&a.area.abs()));

    // For each ring: the polygon that it ends up in, and whether as a hole.
    let mut roles: Vec<(usize, bool)> = Vec::new();
    let mut count = 0;
    for (index, nested) in rings.iter().enumerate() {
        let at @ [x, y] = nested.inner_point();
        let is_around = |other: &Nested| other.extent.contains(x, y) && contains(&other.ring, at);
        roles.push(match rings[..index].iter().rposition(is_around).filter(|&around| !roles[around].1) {
            Some(around) if rings[around].polygon == nested.polygon => (roles[around].0, true),
            Some(_) => fail!(Damaged, "two of its polygons overlap near {x}, {y}"),
            None => (count, false),
        });
        count += usize::from(!roles[index].1);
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

/// Consecutive edges lie close together, so boxes around ever longer runs of them make a tree with no sorting.
struct Tree<'a> {
    edges: &'a [Edge],
    /// For each edge, where the next one of its ring ends.
    onward: &'a [[f64; 2]],
    /// From the leaves up. Each box holds two of the level below.
    levels: Vec<Vec<Extent>>,
}

/// A vertex of an edge that crosses another.
fn crossing(edges: &[Edge], onward: &[[f64; 2]]) -> Option<[f64; 2]> {
    let mut levels =
        vec![edges.chunks(LEAF_EDGES).map(|leaf| extent(leaf.as_flattened())).collect::<Vec<_>>()];
    while let Some(below) = levels.last().filter(|level| level.len() > 1) {
        levels.push(below.chunks(2).map(|pair| pair[0].union(&pair[pair.len() - 1])).collect());
    }
    let top = levels.len() - 1;
    Tree { edges, onward, levels }.crossing(top, 0, 0)
}

impl Tree<'_> {
    fn crossing(&self, level: usize, first: usize, second: usize) -> Option<[f64; 2]> {
        let boxes = &self.levels[level];
        if first > second || !boxes.get(first)?.meets(boxes.get(second)?) {
            return None;
        }
        if level > 0 {
            let below = |pair: usize| self.crossing(level - 1, 2 * first + pair / 2, 2 * second + pair % 2);
            return (0..4).find_map(below);
        }
        let leaf = |index: usize| index * LEAF_EDGES..self.edges.len().min((index + 1) * LEAF_EDGES);
        let crosses = |&a: &usize| {
            (leaf(second).start.max(a + 1)..leaf(second).end).any(|b| {
                let (own, other) = (&self.edges[a], &self.edges[b]);
                straddles(own, other) && straddles(other, own)
                    || self.passes_through(a, b)
                    || self.passes_through(b, a)
            })
        };
        leaf(first).find(crosses).map(|edge| self.edges[edge][0])
    }

    /// Whether edge `a` ends on edge `b`, and its ring goes on to the other side of that one's.
    fn passes_through(&self, a: usize, b: usize) -> bool {
        let ([before, at], [from, to]) = (self.edges[a], self.edges[b]);
        let is_between = |axis: usize| (at[axis] - from[axis]) * (at[axis] - to[axis]) <= 0.0;
        if !is_between(0) || !is_between(1) || at == from || turn(from, to, at) != 0.0 {
            return false;
        }
        let to = if at == to { self.onward[b] } else { to };
        // Inside a bend a point is on that side of both arms, and outside it of either.
        let is_on = |side: f64, point: [f64; 2]| {
            let arms = [[from, at], [at, to]]
                .map(|arm| side * turn(arm[0], arm[1], point) > TOUCH * length_squared(&arm));
            if side * turn(from, at, to) >= 0.0 { arms == [true; 2] } else { arms.contains(&true) }
        };
        [1.0, -1.0].into_iter().any(|side| is_on(side, before) && is_on(-side, self.onward[a]))
    }
}

/// Whether the ends of `edge` are on opposite sides of the line through `from` and `to`.
fn straddles(&[from, to]: &Edge, edge: &Edge) -> bool {
    let [a, b] = edge.map(|end| turn(from, to, end));
    a * b < 0.0 && a.abs().min(b.abs()) > TOUCH * length_squared(&[from, to])
}

fn length_squared([from, to]: &Edge) -> f64 {
    (to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
