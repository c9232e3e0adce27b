//! A TIN, sampled at the centres of cells.

use super::Point;
use super::canvas::Canvas;
use super::delaunay::Delaunay;
use super::extrapolate::Extrapolator;
use super::halo::Gaps;
use super::triangle::TinLimits;
use crate::tile::Cells;
use spade::Triangulation;

/// Linear interpolation in the Delaunay triangulation of `points`. Of points that share x and y, the lowest counts.
pub fn tin(points: &[Point], cells: &Cells, limits: TinLimits) -> Vec<f32> {
    let Some(mut canvas) = Canvas::new(cells) else { return Vec::new() };
    let gaps = Gaps::among(points, &canvas.extent(), limits.reach());
    let needed = points.iter().filter(|point| gaps.needs(point, canvas.squared_distance(point)));
    let needed: Vec<Point> = needed.copied().collect();
    let mut delaunay = Delaunay::framing(&canvas.extent(), limits.reach(), needed.len());
    delaunay.insert(&needed);
    drop(needed);
    finish(&mut canvas, delaunay, points, limits);
    canvas.values
}

/// Draws every usable triangle, and extrapolates from `points` to the cells that are still blank.
pub(super) fn finish(canvas: &mut Canvas, delaunay: Delaunay, points: &[Point], limits: TinLimits) {
    for face in delaunay.mesh.inner_faces() {
        delaunay.triangles(face, limits.max_edge, |triangle| canvas.draw(&triangle));
    }
    drop(delaunay);
    if let Some(mut outside) = Extrapolator::new(points, canvas.blanks(), limits.margin) {
        canvas.fill(|at| outside.height(at));
    }
}
