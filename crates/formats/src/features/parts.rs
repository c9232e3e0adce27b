//! Sorting a shapefile's rings into polygons. It lists outlines and holes alike, and tells them apart by their winding.

use swathe_core::{
    Extent, ExtentTree,
    ring::{Ring, contains, signed_area},
};

/// So many places along a hole show which of several outlines it is in.
const PROBES: usize = 8;

/// Each is an anticlockwise outline and then its holes, as in other formats. The polygons may overlap.
pub fn polygons(mut rings: Vec<Ring>) -> Vec<Vec<Ring>> {
    rings.retain(|ring| !ring.is_empty());
    let mut rings: Vec<_> = rings.into_iter().map(|ring| (signed_area(&ring), ring)).collect();
    rings.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
    // Outlines should run clockwise, but the largest ring is one whichever way its writer went.
    let is_clockwise = rings.last().is_some_and(|(area, _)| *area < 0.0);
    rings.iter_mut().filter(|_| is_clockwise).for_each(|(_, ring)| ring.reverse());
    let (outlines, holes): (Vec<_>, Vec<_>) =
        rings.into_iter().partition(|(area, _)| (*area < 0.0) == is_clockwise);
    let mut polygons: Vec<_> = outlines.into_iter().map(|(_, ring)| vec![ring]).collect();
    let extents: Vec<_> = polygons.iter().map(|polygon| Extent::around(&polygon[0])).collect();
    let tree = ExtentTree::new(extents.iter().copied());
    for (_, hole) in holes {
        let (own, mut around) = (Extent::around(&hole), tree.holding(hole[0]));
        around.retain(|&outline| extents[outline].union(&own) == extents[outline]);
        // The largest needs no test: a ring outside it is still within an odd number of its polygon's rings.
        let largest = around.pop();
        match around.into_iter().find(|&outline| holds(&polygons[outline][0], &hole)).or(largest) {
            Some(outline) => polygons[outline].push(hole),
            None => polygons.push(vec![hole]),
        }
    }
    polygons
}

/// By the middles of edges, since a vertex may be on the outline.
fn holds(outline: &Ring, hole: &Ring) -> bool {
    let mut edges = hole.windows(2).step_by(hole.len().div_ceil(PROBES));
    edges.all(|edge| contains(outline, [0, 1].map(|axis| edge[0][axis].midpoint(edge[1][axis]))))
}
