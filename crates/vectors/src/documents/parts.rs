//! Groups a shapefile's rings into polygons, since the format lists outlines and holes together.
//!
//! Outlines should run clockwise and holes anticlockwise. If the largest ring runs the wrong way, the writer ignored
//! winding, and only nesting tells outlines from holes.

use std::cell::OnceCell;

use swathe_core::{
    Extent, ExtentTree,
    ring::{Ring, contains, signed_area},
};

/// How many points along a ring are tested to decide whether it is inside another.
const PROBES: usize = 8;
/// An edge that spans this many degrees may really be a short one across the antimeridian.
const JUMP: std::ops::Range<f64> = 240.0..359.999_999;

struct MeasuredRing {
    ring: Ring,
    /// The signed area, positive if the ring runs anticlockwise.
    area: f64,
    extent: Extent,
    /// The ring's position in the file.
    place: usize,
    /// The position of the last clockwise ring at or before this one. Most writers put holes right after their outline.
    leader: Option<usize>,
    /// An index of the ring's edges by y, since one outline may be tested against thousands of rings.
    spans: OnceCell<ExtentTree>,
}

/// Groups rings into polygons, which follow the even-odd rule and may overlap. Each polygon's first ring is an
/// anticlockwise outline, as in other formats.
pub fn polygons(mut rings: Vec<Ring>) -> Vec<Vec<Ring>> {
    rings.retain(|ring| !ring.is_empty());
    let mut polygons = if rings.len() == 1 {
        vec![rings]
    } else if rings.iter().any(jumps) {
        // A ring across the antimeridian seems to enclose the rest of the world, so nesting cannot be tested.
        rings.sort_by_cached_key(|ring| !jumps(ring));
        vec![rings]
    } else {
        nested(rings)
    };
    let outlines = polygons.iter_mut().map(|polygon| &mut polygon[0]);
    outlines.filter(|outline| signed_area(outline) < 0.0).for_each(|outline| outline.reverse());
    polygons
}

fn jumps(ring: &Ring) -> bool {
    ring.windows(2).any(|edge| JUMP.contains(&(edge[1][0] - edge[0][0]).abs()))
        && Extent::around(ring).nearly_fits_degrees()
}

fn nested(rings: Vec<Ring>) -> Vec<Vec<Ring>> {
    let mut leader = None;
    let part = |(place, ring): (usize, Ring)| {
        let area = signed_area(&ring);
        leader = (area < 0.0).then_some(place).or(leader);
        MeasuredRing { area, extent: Extent::around(&ring), ring, place, leader, spans: OnceCell::new() }
    };
    let mut parts: Vec<_> = rings.into_iter().enumerate().map(part).collect();
    parts.sort_by(|a, b| b.area.abs().total_cmp(&a.area.abs()));
    let heeds_winding = parts.first().is_some_and(|largest| largest.area < 0.0);
    if heeds_winding && parts[1..].iter().all(|part| part.area >= 0.0) {
        return vec![parts.into_iter().map(|part| part.ring).collect()];
    }
    let tree = ExtentTree::new(parts.iter().map(|part| part.extent));

    // For each part, the outline of its polygon.
    let mut owners: Vec<usize> = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        if heeds_winding && part.area < 0.0 {
            owners.push(index);
            continue;
        }
        let mut around = tree.holding(part.ring[0]);
        around.retain(|&other| other < index && parts[other].holds(part));
        let (outlines, holes): (Vec<usize>, Vec<_>) = around.iter().partition(|&&at| owners[at] == at);
        let solid = outlines.into_iter().filter(|&outline| holes.iter().all(|&hole| owners[hole] != outline));
        let owner = solid.max_by_key(|&outline| (Some(parts[outline].place) == part.leader, outline));
        // A hole that sticks out of its outline must not become a polygon of its own, which would fill the hole.
        let outline_at = |at: [f64; 2]| {
            let is_outline = |&other: &usize| owners.get(other) == Some(&other);
            let mut outlines = tree.holding(at).into_iter().filter(is_outline);
            outlines.rfind(|&other| parts[other].area * part.area < 0.0 && parts[other].contains(at))
        };
        let owner = owner.or_else(|| part.probes().find_map(outline_at));
        owners.push(owner.unwrap_or(index));
    }
    let mut polygons = vec![Vec::new(); parts.len()];
    parts.into_iter().zip(owners).for_each(|(part, owner)| polygons[owner].push(part.ring));
    polygons.retain(|polygon| !polygon.is_empty());
    polygons
}

impl MeasuredRing {
    /// Whether `other` lies inside this ring. Identical rings nest only if both run as holes, under different outlines.
    fn holds(&self, other: &Self) -> bool {
        if self.extent.union(&other.extent) != self.extent {
            return false;
        }
        if self.extent == other.extent && self.area.abs() == other.area.abs() {
            return self.area > 0.0 && other.area > 0.0 && self.leader != other.leader;
        }
        other.probes().all(|at| self.contains(at))
    }

    /// Test points just inside the midpoints of some edges, since the ring may touch another or run along it.
    fn probes(&self) -> impl Iterator<Item = [f64; 2]> {
        let inward = 1e-4_f64.copysign(self.area);
        let edges = self.ring.windows(2).filter(|edge| edge[0] != edge[1]);
        edges.step_by(self.ring.len().div_ceil(PROBES)).map(move |edge| {
            let ([x, y], [dx, dy]) = (edge[0], [0, 1].map(|axis| edge[1][axis] - edge[0][axis]));
            [x + dx / 2.0 - dy * inward, y + dy / 2.0 + dx * inward]
        })
    }

    fn contains(&self, at: [f64; 2]) -> bool {
        let edge = |start: usize| [start, (start + 1) % self.ring.len()].map(|vertex| self.ring[vertex]);
        let span = |start| Extent { west: 0.0, east: 0.0, ..Extent::around(&edge(start)) };
        let spans = self.spans.get_or_init(|| ExtentTree::new((0..self.ring.len()).map(span)));
        spans.holding([0.0, at[1]]).into_iter().filter(|&start| contains(&edge(start), at)).count() % 2 == 1
    }
}
