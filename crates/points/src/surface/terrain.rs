//! Finding the height of a TIN at many places.

use std::hint::select_unpredictable;

use spade::Triangulation;
use spade::handles::{FixedFaceHandle, InnerTag};
use swathe_core::Extent;

use super::delaunay::{Delaunay, Face};
use super::triangle::{DOUBT, Triangle, first_corner, on_plane, side};
use crate::tile::set_bits;

const NO_FACE: u32 = u32::MAX;
/// How many places are sought together.
const WALKS: usize = u64::BITS as usize;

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

/// The search for the facet under one place.
#[derive(Clone, Copy)]
struct Walk {
    at: [f64; 2],
    row: u32,
    /// Among the hints.
    cell: u32,
    facet: u32,
}

/// What a walk found in one facet.
struct Step {
    /// Right only if the walk has not moved.
    height: f64,
    has_moved: bool,
    /// Whether it takes exact arithmetic to go on.
    is_doubtful: bool,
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
        spread(&mut hints.facets, hints.cols);
        Self { delaunay, facets, hints, max_edge }
    }

    /// Puts the height under some rows of the columns in those rows of `heights`. It is NaN in no usable triangle.
    ///
    /// Many walks take each step together, so that the processor has no branch to guess at the end of each.
    #[inline(never)]
    pub fn heights(&mut self, [x, y]: [&[f64]; 2], rows: &[u32], heights: &mut [f64]) {
        let mut walks = Vec::with_capacity(WALKS);
        for rows in rows.chunks(WALKS) {
            walks.extend(rows.iter().map(|&row| {
                let at = [x[row as usize], y[row as usize]];
                let cell = self.hints.cell(at);
                Walk { at, row, cell: cell as u32, facet: self.hints.facets[cell] }
            }));
            while !walks.is_empty() {
                let (mut moved, mut doubtful) = (0_u64, 0_u64);
                for (place, walk) in walks.iter_mut().enumerate() {
                    let Step { height, has_moved, is_doubtful } = self.step(walk);
                    heights[walk.row as usize] = height;
                    moved |= u64::from(has_moved) << place;
                    doubtful |= u64::from(is_doubtful) << place;
                }
                for walk in set_bits(doubtful).map(|place| &walks[place]) {
                    heights[walk.row as usize] =
                        self.exact_height(walk.at, self.hints.facets[walk.cell as usize]);
                }
                set_bits(moved & !doubtful).enumerate().for_each(|(to, from)| walks[to] = walks[from]);
                walks.truncate((moved & !doubtful).count_ones() as usize);
            }
        }
    }

    /// Tests the walk's facet, and names the next one.
    #[inline(always)]
    fn step(&mut self, walk: &mut Walk) -> Step {
        let Some(facet) = self.facets.get(walk.facet as usize) else {
            return Step { height: f64::NAN, has_moved: false, is_doubtful: false };
        };
        self.hints.facets[walk.cell as usize] = walk.facet;
        let ([x, y], corner) =
            (walk.at, |index: usize| &self.delaunay.vertices[facet.corners[index] as usize]);
        let (a, b, c) = (corner(0), corner(1), corner(2));
        let [ax, ay, bx, by, cx, cy] = [a[0] - x, a[1] - y, b[0] - x, b[1] - y, c[0] - x, c[1] - y];
        let sides = [ax * by - ay * bx, bx * cy - by * cx, cx * ay - cy * ax];
        let doubt = DOUBT * (ax.abs() + bx.abs() + cx.abs()) * (ay.abs() + by.abs() + cy.abs());
        let lesser = if sides[1] < sides[0] { sides[1] } else { sides[0] };
        let least = if sides[2] < lesser { sides[2] } else { lesser };
        walk.facet =
            facet.neighbours[usize::from(sides[1] < sides[0]).max(2 * usize::from(sides[2] < lesser))];
        let is_sure = (least.abs() > doubt) & !facet.is_tied;
        Step { height: on_plane(a, facet.gradient, walk.at), has_moved: least < 0.0, is_doubtful: !is_sure }
    }

    /// Finishes a walk from the facet `current`, in exact arithmetic.
    #[inline(never)]
    fn exact_height(&self, at: [f64; 2], mut current: u32) -> f64 {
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
}

/// Fills the empty cells of a grid from a copy whose cells are twice as wide, and which is filled likewise.
fn spread(facets: &mut [u32], cols: usize) {
    if let [only] = facets {
        *only = if *only == NO_FACE { 0 } else { *only };
        return;
    }
    let coarse_cols = cols.div_ceil(2);
    let mut coarse = vec![NO_FACE; coarse_cols * (facets.len() / cols).div_ceil(2)];
    for (row, fine) in facets.chunks(cols).enumerate() {
        let coarse = &mut coarse[row / 2 * coarse_cols..];
        fine.iter().enumerate().for_each(|(col, &facet)| coarse[col / 2] = coarse[col / 2].min(facet));
    }
    spread(&mut coarse, coarse_cols);
    for (row, fine) in facets.chunks_mut(cols).enumerate() {
        for (col, facet) in fine.iter_mut().enumerate() {
            *facet = select_unpredictable(*facet == NO_FACE, coarse[row / 2 * coarse_cols + col / 2], *facet);
        }
    }
}
