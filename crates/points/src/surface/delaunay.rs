//! A Delaunay triangulation whose triangles depend on the points' coordinates alone.

use robust::{Coord, incircle};
use spade::handles::{DirectedEdgeHandle, FaceHandle, InnerTag};
use spade::{DelaunayTriangulation, Point2, Triangulation, mitigate_underflow};
use swathe_core::Extent;

use super::Point;
use super::triangle::{Triangle, first_corner};

pub(super) type Face<'a> = FaceHandle<'a, InnerTag, Point2<f64>, (), (), ()>;
type Edge<'a> = DirectedEdgeHandle<'a, Point2<f64>, (), (), ()>;

pub(super) struct Delaunay {
    pub mesh: DelaunayTriangulation<Point2<f64>>,
    /// Each vertex of the mesh, by its index. Of points that share x and y, the lowest.
    pub vertices: Vec<Point>,
}

impl Delaunay {
    /// An empty triangulation for about `count` points within `reach` of `core`.
    ///
    /// It starts as a frame too far out for any usable triangle to touch. So every place of the core is in
    /// some face, and collinear points, which `spade` inserts in quadratic time, are no special case.
    pub fn framing(core: &Extent, reach: f64, count: usize) -> Self {
        let count = count + 4;
        let mesh = DelaunayTriangulation::with_capacity(count, 3 * count, 2 * count);
        let mut framed = Self { mesh, vertices: Vec::with_capacity(count) };
        let Extent { west, east, south, north } = core.widened(3.0 * reach, 3.0 * reach);
        framed.insert(&[[west, south, 0.0], [east, south, 0.0], [east, north, 0.0], [west, north, 0.0]]);
        framed
    }

    /// Adds points. Those with coordinates too large for exact arithmetic, past 1e60, are left out.
    pub fn insert(&mut self, points: &[Point]) {
        for index in insertion_order(points) {
            let [x, y, z] = points[index];
            let position = mitigate_underflow(Point2::new(x, y));
            let Ok(vertex) = self.mesh.insert(position) else { continue };
            // Adding zero turns -0 into 0, so that it does not matter which of the two came first.
            let z = z + 0.0;
            match self.vertices.get_mut(vertex.index()) {
                Some(known) => known[2] = known[2].min(z),
                None => self.vertices.push([position.x + 0.0, position.y + 0.0, z]),
            }
        }
    }

    /// A face's corners, anticlockwise.
    #[inline]
    pub fn corners(&self, face: Face<'_>) -> [Point; 3] {
        face.vertices().map(|vertex| self.vertices[vertex.index()])
    }

    /// Whether a neighbour shares the face's circumcircle, so that other triangles would be Delaunay too.
    #[inline]
    pub fn is_tied(&self, face: Face<'_>, corners: &[Point; 3]) -> bool {
        // Fetching all three before testing any lets their cache misses overlap.
        let across = face.adjacent_edges().map(|edge| self.across(edge));
        across.iter().flatten().any(|point| in_circle(corners, *point) == 0.0)
    }

    /// The far corner of the face on the other side of an edge.
    #[inline]
    fn across(&self, edge: Edge<'_>) -> Option<[f64; 2]> {
        let [x, y, _] = self.vertices[edge.rev().opposite_vertex()?.index()];
        Some([x, y])
    }

    /// Visits the usable triangles, some more than once. It may skip those whose vertices all precede `first_vertex`.
    pub fn each_triangle(&self, first_vertex: usize, max_edge: f64, mut visit: impl FnMut(Triangle)) {
        for face in self.mesh.inner_faces() {
            if face.vertices().iter().any(|vertex| vertex.index() >= first_vertex) {
                self.triangles(face, max_edge, &mut visit);
            }
        }
    }

    /// Visits the usable triangles that stand for a face. That is the face itself, unless it is tied.
    /// Then the polygon of all the points on its circumcircle is cut into a fan from its first corner.
    #[inline]
    pub fn triangles(&self, face: Face<'_>, max_edge: f64, mut visit: impl FnMut(Triangle)) {
        let mut offer = |corners| Triangle::within(corners, max_edge).map(&mut visit);
        let corners = self.corners(face);
        if !self.is_tied(face, &corners) {
            offer(corners);
            return;
        }
        let polygon = self.cocircular(face);
        for pair in polygon[1..].windows(2) {
            offer([polygon[0], pair[0], pair[1]]);
        }
    }

    /// The points on a face's circumcircle, anticlockwise from the first corner.
    fn cocircular(&self, face: Face<'_>) -> Vec<Point> {
        let (corners, mut polygon) = (self.corners(face), Vec::with_capacity(4));
        let [first, second, third] = face.adjacent_edges();
        let mut pending = vec![third, second, first];
        while let Some(edge) = pending.pop() {
            if self.across(edge).is_some_and(|point| in_circle(&corners, point) == 0.0) {
                pending.extend([edge.rev().prev(), edge.rev().next()]);
            } else {
                polygon.push(self.vertices[edge.from().index()]);
            }
        }
        let first = first_corner(&polygon);
        polygon.rotate_left(first);
        polygon
    }
}

/// Positive if a place is inside the circle through three anticlockwise corners, and zero if on it. The sign is exact.
#[inline]
pub(super) fn in_circle(corners: &[Point; 3], [x, y]: [f64; 2]) -> f64 {
    let [a, b, c] = corners.map(|[x, y, _]| Coord { x, y });
    incircle(a, b, c, Coord { x, y })
}

/// Indices in rounds of growing size, each along a Hilbert curve. The curve keeps each search short.
/// The rounds, a random sample first, keep each insertion from flipping many long edges.
fn insertion_order(points: &[Point]) -> impl Iterator<Item = usize> {
    let extent = points.iter().fold(Extent::EMPTY, |all, &[x, y, _]| all.union(&[x, x, y, y].into()));
    let scale =
        f64::from((1 << HILBERT_BITS) - 1) / (extent.east - extent.west).max(extent.north - extent.south);
    let key = |(index, [x, y, _]): (usize, &Point)| {
        let along = hilbert(((x - extent.west) * scale) as u32, ((y - extent.south) * scale) as u32);
        let random = (index as u32 + 1).wrapping_mul(0x9e37_79b9);
        let round = 7 - (random.leading_zeros() / 3).min(7);
        u64::from(round << (2 * HILBERT_BITS) | along) << 32 | index as u64
    };
    let mut keys: Vec<u64> = points.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32 as usize)
}

const HILBERT_BITS: u32 = 14;

/// How far along the Hilbert curve a cell is.
#[inline]
fn hilbert(mut x: u32, mut y: u32) -> u32 {
    let mut along = 0;
    for bit in (0..HILBERT_BITS).rev() {
        let (east, north) = (x >> bit & 1, y >> bit & 1);
        along = along << 2 | ((3 * east) ^ north);
        // A southern quadrant is transposed, and the south-east one is also mirrored. Masks avoid branches.
        let is_south = north.wrapping_sub(1);
        let change = ((x ^ y) ^ east.wrapping_neg()) & is_south;
        x ^= change;
        y ^= change;
    }
    along
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hilbert_curve_steps_to_a_neighbouring_cell() {
        let mut cells: Vec<[u32; 2]> = (0..1024).map(|index| [index % 32, index / 32]).collect();
        cells.sort_by_key(|&[x, y]| hilbert(x, y));
        for pair in cells.windows(2) {
            assert_eq!(pair[0][0].abs_diff(pair[1][0]) + pair[0][1].abs_diff(pair[1][1]), 1);
        }
    }
}
