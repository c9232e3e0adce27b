//! Finding the height of a TIN at many places.

use spade::Triangulation;
use spade::handles::{FixedFaceHandle, InnerTag};
use swathe_core::Extent;

use super::delaunay::{Delaunay, Face};
use super::triangle::{Triangle, first_corner, on_plane, side};

const NO_FACE: u32 = u32::MAX;

/// A face, with all that a walk through it needs in one place.
struct Facet {
    /// Anticlockwise from the first corner, as a [`Triangle`] has them.
    corners: [u32; 3],
    /// The facet across the edge from each corner to the next.
    neighbours: [u32; 3],
    /// NaN if the triangle is too large to use.
    gradient: [f64; 2],
    is_tied: bool,
    face: FixedFaceHandle<InnerTag>,
}

/// A TIN that finds the triangle under a place by walking from one nearby.
pub(super) struct Terrain {
    delaunay: Delaunay,
    facets: Vec<Facet>,
    hints: Hints,
    max_edge: f64,
}

impl Terrain {
    /// Prepares to answer for places in `core`.
    pub fn new(delaunay: Delaunay, core: Extent, max_edge: f64) -> Self {
        let mut hints = Hints::new(core, delaunay.mesh.num_inner_faces());
        let mut facets = Vec::with_capacity(delaunay.mesh.num_inner_faces());
        for face in delaunay.mesh.inner_faces() {
            let corners = delaunay.corners(face);
            let mut edges = face.adjacent_edges();
            edges.rotate_left(first_corner(&corners));
            hints.offer(
                [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).sum::<f64>() / 3.0),
                number(face),
            );
            facets.push(Facet {
                corners: edges.map(|edge| edge.from().index() as u32),
                neighbours: edges.map(|edge| edge.rev().face().as_inner().map_or(NO_FACE, number)),
                gradient: Triangle::within(corners, max_edge).map_or([f64::NAN; 2], |usable| usable.gradient),
                is_tied: delaunay.is_tied(face, &corners),
                face: face.fix(),
            });
        }
        hints.spread();
        Self { delaunay, facets, hints, max_edge }
    }

    /// NaN at a place in no usable triangle.
    #[inline]
    pub fn height(&mut self, at: [f64; 2]) -> f64 {
        let cell = self.hints.cell(at);
        let mut current = self.hints.facets[cell];
        // Crossing any edge that has the place beyond it always arrives, in a Delaunay triangulation.
        while let Some(facet) = self.facets.get(current as usize) {
            let [a, b, c] = facet.corners.map(|corner| &self.delaunay.vertices[corner as usize]);
            let sides = [side(a, b, at), side(b, c, at), side(c, a, at)];
            let least = sides[0].min(sides[1]).min(sides[2]);
            if least < 0.0 {
                current =
                    facet.neighbours[usize::from(sides[1] == least).max(2 * usize::from(sides[2] == least))];
                continue;
            }
            self.hints.facets[cell] = current;
            if least > 0.0 && !facet.is_tied {
                return on_plane(a, facet.gradient, at);
            }
            let corner = [a, b, c].into_iter().find(|corner| corner[..2] == at);
            return corner.map_or_else(|| self.highest_around(facet, sides, at), |corner| corner[2]);
        }
        f64::NAN
    }

    /// The height at a place that is on an edge or in a tied face, where several triangles may hold it.
    #[cold]
    fn highest_around(&self, facet: &Facet, sides: [f64; 3], at: [f64; 2]) -> f64 {
        let across = (0..3).filter(|&edge| sides[edge] == 0.0);
        let across = across.filter_map(|edge| self.facets.get(facet.neighbours[edge] as usize));
        let mut highest = f64::NAN;
        for facet in across.chain([facet]) {
            self.delaunay.triangles(self.delaunay.mesh.face(facet.face), self.max_edge, |triangle| {
                highest = highest.max(triangle.height(at).unwrap_or(f64::NAN));
            });
        }
        highest
    }
}

/// A face's place among the facets. `spade` gives index 0 to the outer face.
fn number(face: Face<'_>) -> u32 {
    face.index() as u32 - 1
}

/// A grid that names a facet in or near each of its cells.
struct Hints {
    extent: Extent,
    cells_per_unit: f64,
    cols: usize,
    facets: Vec<u32>,
}

impl Hints {
    fn new(extent: Extent, faces: usize) -> Self {
        let (width, height) = (extent.east - extent.west, extent.north - extent.south);
        let cells = 2.0 * faces as f64;
        let cells_per_unit = (cells / (width * height)).sqrt().min(cells / width.max(height)).min(f64::MAX);
        let [cols, rows] =
            [width, height].map(|side| (side * cells_per_unit).max(0.0).min(cells) as usize + 1);
        Self { extent, cells_per_unit, cols, facets: vec![NO_FACE; cols * rows] }
    }

    #[inline]
    fn cell(&self, [x, y]: [f64; 2]) -> usize {
        let [col, row] =
            [x - self.extent.west, y - self.extent.south].map(|offset| (offset * self.cells_per_unit) as u32);
        (row as usize * self.cols + col as usize).min(self.facets.len() - 1)
    }

    fn offer(&mut self, at: [f64; 2], facet: u32) {
        if self.extent.contains(at[0], at[1]) {
            let cell = self.cell(at);
            self.facets[cell] = facet;
        }
    }

    /// Gives each cell that has no facet the one before it in its row, or else the one below it.
    fn spread(&mut self) {
        for cell in 0..self.facets.len() {
            if self.facets[cell] == NO_FACE {
                let back = if cell % self.cols == 0 { self.cols } else { 1 };
                self.facets[cell] = cell.checked_sub(back).map_or(0, |before| self.facets[before]);
            }
        }
    }
}
