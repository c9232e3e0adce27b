//! A TIN, sampled at the centres of cells.

use super::Point;
use super::canvas::Canvas;
use super::extrapolate::fill_margin;
use super::needed::Needed;
use super::triangle::TinLimits;
use crate::tile::Cells;

/// Linear interpolation in the Delaunay triangulation of `points`. Of points that share x and y, the lowest counts.
pub fn tin(points: &[Point], cells: &Cells, limits: TinLimits) -> Vec<f32> {
    let Some(mut canvas) = Canvas::new(cells) else { return Vec::new() };
    let needed = Needed::of(points, &canvas.extent(), limits.reach(), |point| canvas.squared_distance(point));
    canvas.in_blocks([needed.parts(); 2], |block| {
        needed
            .triangulate(&block.extent())
            .each_triangle(0, limits.max_edge, |triangle| block.draw(&triangle));
    });
    fill_margin(&mut canvas, points, limits.margin);
    canvas.values
}
