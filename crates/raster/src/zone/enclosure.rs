//! Which rings go around which places.
//!
//! A ray out of a jagged outline crosses many of its edges. So one ray answers for a whole square that no edge enters.

use std::ops::Range;

use rustc_hash::FxHashMap;
use swathe_core::Extent;

use super::crossings::Edges;

/// A ring with fewer edges is quicker to test for each place.
const MANY_EDGES: usize = 1024;
/// How often a ring's extent is halved in search of a clear square.
const HALVINGS: Range<u32> = 2..10;

pub struct Enclosure<'a> {
    edges: &'a Edges,
    /// By ring, halvings, column and row: whether the square is within the ring, unless an edge may enter it.
    squares: FxHashMap<(usize, u32, [u32; 2]), Option<bool>>,
}

impl<'a> Enclosure<'a> {
    pub fn new(edges: &'a Edges) -> Self {
        Self { edges, squares: FxHashMap::default() }
    }

    /// Whether the ring of that number goes around `at`, which is within its `extent`, an odd number of times.
    pub fn encloses(&mut self, ring: usize, extent: &Extent, at: [f64; 2]) -> bool {
        let edges = self.edges;
        let by_square = |halvings: u32| {
            let side =
                (extent.east - extent.west).max(extent.north - extent.south) / f64::from(1 << halvings);
            let [column, row] = [at[0] - extent.west, at[1] - extent.south].map(|far| (far / side) as u32);
            let centre = [
                extent.west + (f64::from(column) + 0.5) * side,
                extent.south + (f64::from(row) + 0.5) * side,
            ];
            // Rounding may put a place just outside its square.
            let square = Extent::around([&centre]).widened(0.51 * side, 0.51 * side);
            let answer = || edges.avoids(ring, &square).then(|| edges.encloses(ring, at));
            *self.squares.entry((ring, halvings, [column, row])).or_insert_with(answer)
        };
        let known = HALVINGS.take_while(|_| edges.count(ring) >= MANY_EDGES).find_map(by_square);
        known.unwrap_or_else(|| edges.encloses(ring, at))
    }
}

#[cfg(test)]
mod tests {
    use super::{super::rings::contains, *};

    #[test]
    fn squares_agree_with_a_test_of_every_edge() {
        let mut random = fastrand::Rng::with_seed(1);
        let vertex = |step: u32| {
            let angle = f64::from(step) * std::f64::consts::TAU / 2000.0;
            let radius = 60.0 + 30.0 * (5.0 * angle).sin() + 9.0 * random.f64();
            [5e5 + radius * angle.cos(), 5e6 + radius * angle.sin()]
        };
        let mut ring: Vec<_> = (0..2000).map(vertex).collect();
        ring.push(ring[0]);
        let (edges, extent) = (Edges::new([&ring[..]].into_iter()), Extent::around(&ring));
        let mut enclosure = Enclosure::new(&edges);
        let places = (0..3000).map(|_| [5e5, 5e6].map(|centre| centre - 100.0 + 200.0 * random.f64()));
        for at in places.filter(|&[x, y]| extent.contains(x, y)) {
            assert_eq!(enclosure.encloses(0, &extent, at), contains(&ring, at), "{at:?}");
        }
        assert!(enclosure.squares.values().flatten().count() > 100);
    }
}
