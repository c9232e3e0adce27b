//! Surface models, and the pit-free canopy model of Khosravipour and others (2014).

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swathe_core::{Extent, floor};

use super::Point;
use super::canvas::Canvas;
use super::delaunay::Delaunay;
use super::extrapolate::fill_margin;
use super::halo::{Gaps, squared_distance};
use super::triangle::TinLimits;
use crate::tile::Cells;

/// Cells are worked in blocks of about this side, whose triangulations fit in a processor's cache.
const BLOCK: f64 = 128.0;

/// A TIN of the highest point in each cell, with its pits closed by layers.
///
/// A pit is where a pulse went deep into a crown before its first return. Each layer is a TIN of only the
/// points at or above some height, with short edges, so it spans the pit but not the space between crowns.
/// A cell takes the highest of them all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Canopy {
    /// The limits of the TIN of all the highest points.
    pub limits: TinLimits,
    /// The heights at which layers start, rising. With none, the result is a plain surface model.
    pub layers: Vec<f64>,
    /// The longest edge in a layer.
    pub layer_edge: f64,
}

impl Canopy {
    /// No point further than this from a cell's centre affects that cell, where cells are `cell` wide and high.
    pub fn reach(&self, cell: [f64; 2]) -> f64 {
        self.triangle_reach() + cell[0] + cell[1]
    }

    fn triangle_reach(&self) -> f64 {
        self.limits.reach().max(self.layer_reach())
    }

    fn layer_reach(&self) -> f64 {
        if self.layers.is_empty() {
            0.0
        } else {
            TinLimits { max_edge: self.layer_edge, margin: 0.0 }.reach()
        }
    }

    /// The surface's height in each cell.
    pub fn grid(&self, points: &[Point], cells: &Cells) -> Vec<f32> {
        let Some(mut whole) = Canvas::new(cells) else { return Vec::new() };
        let [_, width, .., height] = cells.lattice.geotransform([0, 0]);
        let reach = self.reach([width, -height]);
        let tops = highest(points, cells, &whole.extent().widened(reach, reach));
        let side = BLOCK.max(4.0 * reach / width.min(-height));
        let (mut strip, mut strip_north) = (Vec::new(), f64::NAN);
        whole.in_blocks(cells.window.size.map(|cells| (f64::from(cells) / side).ceil() as usize), |block| {
            let zone = block.extent().widened(reach, reach);
            if zone.north != strip_north {
                strip =
                    tops.iter().filter(|top| (zone.south..=zone.north).contains(&top[1])).copied().collect();
                strip_north = zone.north;
            }
            let near: Vec<Point> = strip.iter().filter(|[x, y, _]| zone.contains(*x, *y)).copied().collect();
            self.draw(&near, block);
        });
        whole.values
    }

    fn draw(&self, tops: &[Point], canvas: &mut Canvas) {
        let (core, reach, layer_reach) = (canvas.extent(), self.triangle_reach(), self.layer_reach());
        let gaps = Gaps::among(tops, &core, reach);
        let mut bands = vec![Vec::new(); self.layers.len() + 1];
        for top in tops {
            let limit = gaps.reach_of(top).map(|limit| limit.max(layer_reach));
            if limit.is_some_and(|limit| squared_distance(&core, top) <= limit * limit) {
                bands[self.layers.partition_point(|&start| start <= top[2])].push(*top);
            }
        }

        // Each layer has the points of the one above, so one triangulation grows through them all.
        let mut delaunay = Delaunay::framing(&core, reach, bands.iter().map(Vec::len).sum());
        for band in bands.drain(1..).rev().filter(|band| !band.is_empty()) {
            let first_new = delaunay.vertices.len();
            delaunay.insert(&band);
            delaunay.each_triangle(first_new, self.layer_edge, |triangle| canvas.draw(&triangle));
        }
        delaunay.insert(&bands[0]);
        delaunay.each_triangle(0, self.limits.max_edge, |triangle| canvas.draw(&triangle));
        fill_margin(canvas, tops, self.limits.margin);
    }
}

/// The highest point in each cell of the lattice, of those in `zone`. Ties go to the greatest x, then y.
fn highest(points: &[Point], cells: &Cells, zone: &Extent) -> Vec<Point> {
    const NONE: u32 = u32::MAX;
    let [cols, rows] = cells.window.size.map(i64::from);
    // Each cell's place in `tops`. A halo may be a great many cells wide, so its cells are kept sparsely.
    let (mut inside, mut outside) = (vec![NONE; (cols * rows) as usize], FxHashMap::default());
    let mut tops: Vec<Point> = Vec::new();
    for &point in points.iter().filter(|[x, y, z]| zone.contains(*x, *y) & z.is_finite()) {
        let [col, row] =
            [0, 1].map(|axis| floor(cells.lattice.position(axis, point[axis])) - cells.window.first[axis]);
        let slot = if (0..cols).contains(&col) && (0..rows).contains(&row) {
            &mut inside[(row * cols + col) as usize]
        } else {
            outside.entry([col, row]).or_insert(NONE)
        };
        match tops.get_mut(*slot as usize) {
            Some(top) if (point[2], point[0], point[1]) > (top[2], top[0], top[1]) => *top = point,
            Some(_) => {}
            None => {
                *slot = tops.len() as u32;
                tops.push(point);
            }
        }
    }
    tops
}
