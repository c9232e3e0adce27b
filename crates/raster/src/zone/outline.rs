//! A zone in a raster's columns and rows, and the tiles that it touches.

use std::ops::Range;

use swathe_core::{Extent, Result, fail};

use super::rings::Ring;

/// From one column and row to another, with their fractions.
pub type Edge = [[f64; 2]; 2];

const CHAIN_EDGES: usize = 32;
/// A vertex this near to a cell's side or centre line is meant to be on it, and rounding has moved it.
const SNAP_CELLS: f64 = 1e-6;
const MAX_TILES: usize = 4 << 20;

/// Rings that do not cross, with holes running against their outlines.
#[derive(Default)]
pub struct ZoneOutline {
    vertices: Vec<[f64; 2]>,
    /// Short runs of vertices and their extents, so that a tile need not look at every edge.
    chains: Vec<(Range<usize>, Extent)>,
}

/// A raster, divided into the rectangles that are read at one time.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// The raster's columns and rows.
    pub size: [u32; 2],
    /// A tile's. Neither is 0.
    pub step: [u32; 2],
    /// A column and a row at which a tile starts.
    pub origin: [u32; 2],
}

impl Tiling {
    /// The tile that holds a cell.
    pub fn tile(&self, axis: usize, cell: u32) -> i64 {
        (i64::from(cell) - i64::from(self.origin[axis])).div_euclid(self.step[axis].into())
    }

    fn tiles(&self, axis: usize, cells: &Range<u32>) -> Range<i64> {
        if cells.is_empty() { 0..0 } else { self.tile(axis, cells.start)..self.tile(axis, cells.end - 1) + 1 }
    }

    /// The part of `cells` in a tile.
    fn within(&self, axis: usize, tile: i64, cells: &Range<u32>) -> Range<u32> {
        let start = |tile: i64| tile * i64::from(self.step[axis]) + i64::from(self.origin[axis]);
        let [start, end] =
            [tile, tile + 1].map(|tile| start(tile).clamp(cells.start.into(), cells.end.into()));
        start as u32..end as u32
    }

    fn cells(&self, axis: usize, low: f64, high: f64) -> Range<u32> {
        low as u32..(high.ceil() as u32).min(self.size[axis])
    }
}

impl ZoneOutline {
    /// Adds a closed ring.
    pub fn push(&mut self, ring: Ring) {
        let snapped = |at: f64| {
            let nearest = (at * 2.0).round() / 2.0;
            if (at - nearest).abs() < SNAP_CELLS { nearest } else { at }
        };
        let first = self.vertices.len();
        self.vertices.extend(ring.into_iter().map(|at| at.map(snapped)));
        for start in (first..self.vertices.len().saturating_sub(1)).step_by(CHAIN_EDGES) {
            let chain = start..self.vertices.len().min(start + CHAIN_EDGES + 1);
            self.chains.push((chain.clone(), Extent::around(&self.vertices[chain])));
        }
    }

    fn chains_in(&self, rows: &Range<u32>) -> impl Iterator<Item = (&[[f64; 2]], &Extent)> {
        let [top, bottom] = [rows.start, rows.end].map(f64::from);
        let near = self.chains.iter().filter(move |(_, extent)| extent.north > top && extent.south < bottom);
        near.map(|(range, extent)| (&self.vertices[range.clone()], extent))
    }

    /// Adds to `edges` those that decide the coverage of some cells.
    pub fn edges_for(&self, [columns, rows]: &[Range<u32>; 2], edges: &mut Vec<Edge>) {
        for (chain, extent) in self.chains_in(rows).filter(|(_, extent)| extent.west < columns.end.into()) {
            if extent.east <= columns.start.into() {
                // To the left, only the rows that it starts and ends at matter.
                edges.push([chain[0], chain[chain.len() - 1]]);
            } else {
                edges.extend(chain.windows(2).map(|edge| [edge[0], edge[1]]));
            }
        }
    }

    /// For each tile that it touches, the columns and rows there that are within its extent.
    pub fn parts(&self, tiling: &Tiling) -> Result<Vec<[Range<u32>; 2]>> {
        let all = self.chains.iter().fold(Extent::EMPTY, |all, (_, extent)| all.union(extent));
        let (columns, rows) = (tiling.cells(0, all.west, all.east), tiling.cells(1, all.south, all.north));
        let (across, down) = (tiling.tiles(0, &columns), tiling.tiles(1, &rows));
        if across.end - across.start == 1 && down.end - down.start == 1 {
            return Ok(vec![[columns, rows]]);
        }
        let mut parts = Vec::new();
        for (band, count) in down.filter(|_| !across.is_empty()).zip(0..) {
            let rows = tiling.within(1, band, &rows);
            let mut next = across.start;
            for tiles in self.tiles_in(&rows, tiling) {
                let fresh = tiles.start.max(next)..tiles.end.min(across.end);
                if count.max(parts.len() as i64) + fresh.end - fresh.start > MAX_TILES as i64 {
                    fail!(TooLarge, "it covers more than {MAX_TILES} of the raster's tiles");
                }
                next = next.max(fresh.end);
                parts.extend(fresh.map(|tile| [tiling.within(0, tile, &columns), rows.clone()]));
            }
        }
        Ok(parts)
    }

    /// In one row of tiles: those that an edge passes through, and those whose middle line is inside. Sorted.
    fn tiles_in(&self, rows: &Range<u32>, tiling: &Tiling) -> Vec<Range<i64>> {
        let [top, bottom] = [rows.start, rows.end].map(f64::from);
        let (mut tiles, mut crossings, middle) = (Vec::<Range<i64>>::new(), Vec::new(), (top + bottom) / 2.0);
        let mut add = |a: f64, b: f64| {
            let more = tiling.tiles(0, &tiling.cells(0, a.min(b), a.max(b)));
            if !more.is_empty() && tiles.last() != Some(&more) {
                tiles.push(more);
            }
        };
        for edge in self.chains_in(rows).flat_map(|(chain, _)| chain.windows(2)) {
            let ([x0, y0], [x1, y1]) = (edge[0], edge[1]);
            if y0.max(y1) <= top || y0.min(y1) >= bottom {
                continue;
            }
            let x_at = |y: f64| x0 + (y - y0) / (y1 - y0) * (x1 - x0);
            let end =
                |x: f64, y: f64| if (top..=bottom).contains(&y) { x } else { x_at(y.clamp(top, bottom)) };
            add(end(x0, y0), end(x1, y1));
            crossings.extend(
                ((y0 > middle) != (y1 > middle)).then(|| (x_at(middle), if y1 > y0 { 1 } else { -1 })),
            );
        }
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winding = 0;
        for pair in crossings.windows(2) {
            winding += pair[0].1;
            if winding != 0 {
                add(pair[0].0, pair[1].0);
            }
        }
        tiles.sort_by_key(|tiles| tiles.start);
        tiles
    }
}
