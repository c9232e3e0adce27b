//! A TIN, sampled at the centres of cells.

use super::Point;
use super::canvas::Canvas;
use super::enclosing::Enclosing;
use super::extrapolate::fill_margin;
use super::needed::Needed;
use super::triangle::TinLimits;
use crate::tile::Cells;

/// Linear interpolation in the Delaunay triangulation of `points`. Of points that share x and y, the lowest counts.
pub fn tin(points: &[Point], cells: &Cells, limits: TinLimits) -> Vec<f32> {
    // With fewer points than cells, triangulating the points costs less than a search from each cell.
    sampled(points, cells, limits, cells.window.size.iter().product::<u32>() as usize)
}

/// Triangles are sought from the cells if those hold at least `dense` points.
pub(super) fn sampled(points: &[Point], cells: &Cells, limits: TinLimits, dense: usize) -> Vec<f32> {
    let Some(mut canvas) = Canvas::new(cells) else { return Vec::new() };
    let mut to_blank = None;
    if let Some(mut enclosing) = Enclosing::new(points, &canvas.extent(), limits.max_edge, dense) {
        canvas.fill(|at| enclosing.height(at).map_or(f64::NAN, |height| f64::from(height as f32 + 0.0)));
        if canvas.blanks().next().is_none() {
            return canvas.values;
        }
        to_blank = Some(enclosing.grid().squared_distances(&mut canvas.blanks()));
    }
    let needed = Needed::of(points, &canvas.extent(), limits.reach(), |point| {
        canvas.squared_distance(point).max(to_blank.as_ref().map_or(0.0, |distance| distance(point)))
    });
    // The triangulation is right only where no height was found.
    let found = canvas.values.clone();
    canvas.in_blocks([needed.parts(); 2], |block| {
        needed
            .triangulate(&block.extent())
            .each_triangle(0, limits.max_edge, |triangle| block.draw(&triangle));
    });
    canvas
        .values
        .iter_mut()
        .zip(found)
        .filter(|pair| !pair.1.is_nan())
        .for_each(|(value, found)| *value = found);
    fill_margin(&mut canvas, points, limits.margin);
    canvas.values
}
