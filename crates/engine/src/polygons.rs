//! Point-in-polygon tests for many points at once. A point is inside a polygon if it is on an edge,
//! or if a ray to its east crosses an odd number of edges. The points are split in half
//! recursively, and each half keeps only the edges that can affect it: edges to its west, north and
//! south are dropped, and a chain of edges to its east becomes one vertical edge. Where no edge
//! crosses a half, one test answers for all its points.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, bulk};
use swathe_formats::features::Ring;

/// Below this many points, or edges, halving costs more than it saves.
const FEW_POINTS: usize = 16;
const FEW_EDGES: usize = 3;
/// The limit on recursion, since points that coincide can never be separated.
const MAX_HALVINGS: u32 = 48;
const FAR_EAST: f64 = f64::INFINITY;

#[derive(Default, Serialize, Deserialize)]
pub struct Polygons {
    #[serde(with = "bulk")]
    vertices: Vec<[f64; 2]>,
    /// For each ring, its polygon and the range of its vertices.
    #[serde(with = "bulk")]
    rings: Vec<[u32; 3]>,
    /// For each ring, its west, east, south and north.
    #[serde(with = "bulk")]
    extents: Vec<[f64; 4]>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: [f64; 2],
    to: [f64; 2],
    polygon: u32,
}

#[derive(Clone, Copy)]
struct Point {
    at: [f64; 2],
    row: usize,
}

impl Polygons {
    pub fn new(polygons: impl IntoIterator<Item = Vec<Ring>>) -> Self {
        let mut all = Self::default();
        for (number, polygon) in (0..).zip(polygons) {
            for ring in polygon.into_iter().filter(|ring| ring.len() >= 3) {
                let start = all.vertices.len() as u32;
                all.extents.push(Extent::around(&ring).edges());
                all.vertices.extend(ring);
                all.rings.push([number, start, all.vertices.len() as u32]);
            }
        }
        all
    }

    /// Clears the marks of the points that are in no polygon, nor within `leeway` of an edge along x and y.
    pub fn narrow(&self, [x, y]: [&[f64]; 2], leeway: [f64; 2], marks: &mut [bool]) {
        let marked = (0..marks.len()).filter(|&row| marks[row]);
        let mut points: Vec<Point> = marked.map(|row| Point { at: [x[row], y[row]], row }).collect();
        let area = Extent::around(points.iter().map(|point| &point.at));
        let (near, mut edges) = (area.widened(leeway[0], leeway[1]), Vec::new());
        for (&[polygon, start, end], &extent) in self.rings.iter().zip(&self.extents) {
            if near.meets(&extent.into()) {
                let ring = &self.vertices[start as usize..end as usize];
                let sides = ring.iter().zip(ring[1..].iter().chain(&ring[..1]));
                sides.for_each(|(&from, &to)| Edge { from, to, polygon }.keep_for(&near, &mut edges));
            }
        }
        decide(&mut points, area, &edges, leeway, marks, MAX_HALVINGS);
    }
}

/// Marks `points`, which lie in `area`, by the `edges` that were kept for it.
fn decide(
    points: &mut [Point],
    area: Extent,
    edges: &[Edge],
    leeway: [f64; 2],
    marks: &mut [bool],
    halvings: u32,
) {
    let Some(first) = points.first() else { return };
    let is_far = |edge: &Edge| edge.from[0] == FAR_EAST;
    let mut polygons = edges.chunk_by(|a, b| a.polygon == b.polygon);
    let is_covered = polygons.any(|own| own.iter().all(is_far) && contains(own, first.at, leeway));
    let near = edges.iter().filter(|edge| !is_far(edge)).count();
    if is_covered || near == 0 {
        return points.iter().for_each(|point| marks[point.row] = is_covered);
    }
    if points.len() <= FEW_POINTS || near <= FEW_EDGES || halvings == 0 {
        return points.iter().for_each(|point| marks[point.row] = contains(edges, point.at, leeway));
    }

    let [x, y] = area.centre();
    let (axis, middle, halves) = match area.east - area.west > area.north - area.south {
        true => (0, x, [Extent { east: x, ..area }, Extent { west: x, ..area }]),
        false => (1, y, [Extent { north: y, ..area }, Extent { south: y, ..area }]),
    };
    let mut low = 0;
    for index in 0..points.len() {
        let is_low = points[index].at[axis] < middle;
        points.swap(low, index);
        low += usize::from(is_low);
    }
    let (low, high) = points.split_at_mut(low);
    for (points, half) in [low, high].into_iter().zip(halves).filter(|(points, _)| !points.is_empty()) {
        let (near, mut kept) = (half.widened(leeway[0], leeway[1]), Vec::with_capacity(edges.len()));
        edges.iter().for_each(|edge| edge.keep_for(&near, &mut kept));
        decide(points, half, &kept, leeway, marks, halvings - 1);
    }
}

fn contains(edges: &[Edge], [x, y]: [f64; 2], [dx, dy]: [f64; 2]) -> bool {
    let (mut polygon, mut is_odd) = (0, false);
    for edge in edges {
        if edge.polygon != polygon && is_odd {
            return true;
        }
        polygon = edge.polygon;
        let ([west, east], [south, north]) = (edge.range(0), edge.range(1));
        if y + dy < south || y - dy > north || x - dx > east {
            continue;
        }
        let mut is_to_the_east = x + dx < west;
        if !is_to_the_east {
            let lead = edge.lead(x, y);
            if lead.abs() <= dx * (north - south) + dy * (east - west) {
                return true;
            }
            is_to_the_east = lead > 0.0;
        }
        is_odd ^= is_to_the_east && (south..north).contains(&y);
    }
    is_odd
}

impl Edge {
    fn range(&self, axis: usize) -> [f64; 2] {
        let (from, to) = (self.from[axis], self.to[axis]);
        if from < to { [from, to] } else { [to, from] }
    }

    /// Positive if the edge's line is east of the point, and zero if the point is on it. The result
    /// does not depend on the edge's direction, so polygons that share an edge agree.
    fn lead(&self, x: f64, y: f64) -> f64 {
        let (low, high) = if self.from[1] < self.to[1] { (self.from, self.to) } else { (self.to, self.from) };
        (high[0] - low[0]) * (y - low[1]) - (high[1] - low[1]) * (x - low[0])
    }

    /// Adds this edge to `kept` if it can affect the points of `area`, simplified if it lies wholly
    /// to their east.
    fn keep_for(self, area: &Extent, kept: &mut Vec<Edge>) {
        let ([west, east], [south, north]) = (self.range(0), self.range(1));
        if north < area.south || south > area.north || east < area.west {
            return;
        }
        if west <= area.east {
            let corners = [
                [area.west, area.south],
                [area.west, area.north],
                [area.east, area.south],
                [area.east, area.north],
            ];
            let leads = corners.map(|[x, y]| self.lead(x, y));
            if leads.iter().all(|&lead| lead < 0.0) {
                return;
            }
            if !leads.iter().all(|&lead| lead > 0.0) {
                return kept.push(self);
            }
        }
        // The edge is east of the area, so only the y of its ends matters. Two ends at the same y
        // cancel, which merges chains.
        let beyond = |y: f64| {
            if y > area.north {
                f64::MAX
            } else if y <= area.south {
                f64::MIN
            } else {
                y
            }
        };
        let mut ends = [south, north].map(beyond);
        if let Some(last) =
            kept.last().filter(|last| last.from[0] == FAR_EAST && last.polygon == self.polygon)
        {
            let theirs = [last.from[1], last.to[1]];
            if let Some((a, b)) =
                [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find(|&(a, b)| ends[a] == theirs[b])
            {
                ends[a] = theirs[1 - b];
                kept.pop();
            }
        }
        if ends[0] != ends[1] {
            kept.push(Self { from: [FAR_EAST, ends[0]], to: [FAR_EAST, ends[1]], ..self });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reference test in integers, which has no rounding.
    fn is_inside(polygon: &[Vec<[i64; 2]>], [x, y]: [i64; 2]) -> bool {
        let mut crossings = 0;
        for ring in polygon {
            for (index, &[x0, y0]) in ring.iter().enumerate() {
                let [x1, y1] = ring[(index + 1) % ring.len()];
                let cross = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0);
                if cross == 0 && (x - x0) * (x - x1) <= 0 && (y - y0) * (y - y1) <= 0 {
                    return true;
                }
                crossings += i32::from((y0 > y) != (y1 > y) && (cross > 0) == (y1 > y0));
            }
        }
        crossings % 2 == 1
    }

    #[test]
    fn halving_agrees_with_a_test_of_every_edge() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..300 {
            // Small grids put many points on edges and vertices.
            let (side, reach) = (random.i64(4..200), random.i64(2..60));
            let mut ring = |vertices: usize| {
                let mut at = [random.i64(0..side), random.i64(0..side)];
                let mut walk = || {
                    at = at.map(|at| at + random.i64(-reach..=reach));
                    at
                };
                (0..vertices).map(|_| walk()).collect::<Vec<_>>()
            };
            let polygons: Vec<Vec<_>> = (0..=round % 6)
                .map(|rings| (0..=rings % 3).map(|_| ring(3 + round % 40)).collect())
                .collect();
            let points: Vec<_> = (0..1500).map(|_| [random.i64(0..side), random.i64(0..side)]).collect();

            let float = |ring: &Vec<[i64; 2]>| ring.iter().map(|at| at.map(|at| at as f64)).collect();
            let shapes = Polygons::new(polygons.iter().map(|polygon| polygon.iter().map(float).collect()));
            let [x, y] = [0, 1].map(|axis| points.iter().map(|at| at[axis] as f64).collect::<Vec<_>>());
            let mut marks = vec![true; points.len()];
            shapes.narrow([&x, &y], [1e-9 * (round % 2) as f64; 2], &mut marks);
            for (&at, mark) in points.iter().zip(marks) {
                assert_eq!(
                    mark,
                    polygons.iter().any(|polygon| is_inside(polygon, at)),
                    "round {round} at {at:?}"
                );
            }
        }
    }
}
