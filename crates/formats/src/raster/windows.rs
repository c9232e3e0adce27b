//! Dividing the part of a raster that a query needs into windows that follow its blocks.

use std::ops::Range;

use swathe_core::{Extent, min_max};

use super::{CellWindow, Layout, layout::position};

/// Small blocks are joined into windows of up to this many cells, and this many bytes.
const USUAL_CELLS: u64 = 1 << 18;
const USUAL_BYTES: u64 = 4 << 20;
/// A block of more than this many usual windows is read in several bands of rows, each of which may unpack all of it.
const MOST_WINDOWS_IN_A_BLOCK: u64 = 4;

/// What windows are for, which limits their size.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// The cells are used as cells.
    Cells,
    /// The cells become points, which take several times the memory.
    Points,
}

impl Layout {
    /// The smallest window with every cell that `extent` touches, if any. A raster with no geotransform is wholly
    /// inside.
    pub fn touching(&self, extent: &Extent) -> Option<CellWindow> {
        let (Some(geotransform), Some(own)) = (self.geotransform, self.extent(0.0)) else {
            return Some(self.whole());
        };
        if !own.meets(extent) {
            return None;
        }
        let [west, east] = [extent.west.max(own.west), extent.east.min(own.east)];
        let [south, north] = [extent.south.max(own.south), extent.north.min(own.north)];
        let corners = [[west, north], [east, north], [west, south], [east, south]];
        let corners = corners.map(|corner| position(&geotransform, corner));
        let [columns, rows] = [0, 1].map(|axis| {
            let [low, high] = min_max(&corners.map(|corner| corner[axis]));
            low.floor() as u32..high.ceil() as u32
        });
        CellWindow::new(columns, rows).overlap(&self.whole())
    }

    /// The cells that the parts of a region touch. With no region, all of them.
    pub fn wanted(&self, region: Option<&[Extent]>) -> Vec<CellWindow> {
        match region {
            Some(region) => region.iter().filter_map(|extent| self.touching(extent)).collect(),
            None => vec![self.whole()],
        }
    }

    pub(super) fn windows(
        &self,
        wanted: Vec<CellWindow>,
        bands: usize,
        purpose: Purpose,
    ) -> impl Iterator<Item = CellWindow> + Clone + use<> {
        let all = wanted.iter().copied().reduce(|all, next| all.union(&next));
        let all = all.unwrap_or(CellWindow::new(0..0, 0..0));
        let fitting = USUAL_BYTES / (bands.max(1) * self.number.size()) as u64;
        let usual = fitting.clamp(1, USUAL_CELLS);
        let most = MOST_WINDOWS_IN_A_BLOCK
            * match purpose {
                Purpose::Cells => fitting.min(4 * USUAL_CELLS),
                Purpose::Points => usual,
            };
        let ([width, height], [left, top]) = (self.step(usual), self.block_origin.map(u64::from));
        let aligned = cuts(all.range(1), height, top).flat_map(move |rows| {
            cuts(all.range(0), width, left).map(move |columns| CellWindow::new(columns, rows.clone()))
        });
        let trimmed = aligned.filter_map(move |window| {
            wanted.iter().filter_map(|part| part.overlap(&window)).reduce(|all, next| all.union(&next))
        });
        trimmed.flat_map(move |window| {
            let height = (most / u64::from(window.size[0])).max(1);
            let rows = cuts(window.range(1), height, window.first[1].into());
            rows.map(move |rows| CellWindow::new(window.range(0), rows))
        })
    }

    /// The columns and rows to read at one time when only scattered cells are wanted: one block, unless blocks are
    /// small or are strips.
    pub fn scattered_step(&self) -> [u32; 2] {
        let cells = if self.block[0] < self.size[0] { USUAL_CELLS / 4 } else { USUAL_CELLS };
        self.step(cells).map(|side| side.min(u32::MAX.into()) as u32)
    }

    /// A window size of whole blocks with about `cells` cells. It runs across first, as those blocks are usually
    /// adjacent in the file.
    fn step(&self, cells: u64) -> [u64; 2] {
        let [width, height] = self.block.map(u64::from);
        let blocks = (cells / (width * height)).max(1);
        let across = blocks.min(u64::from(self.size[0]).div_ceil(width)).max(1);
        // Rows that are stored singly can also be read in part.
        [if height == 1 { (width * across).min(cells) } else { width * across }, height * (blocks / across)]
    }
}

/// `range`, cut at every multiple of `step` from `origin`.
fn cuts(range: Range<u32>, step: u64, origin: u64) -> impl Iterator<Item = Range<u32>> + Clone {
    let from = move |start: u32| {
        let past = (u64::from(start) + step - origin % step) % step;
        (start < range.end).then(|| start..(u64::from(start) + step - past).min(range.end.into()) as u32)
    };
    std::iter::successors(from(range.start), move |part| from(part.end))
}

#[cfg(test)]
mod tests {
    use swathe_core::NumberType;

    use super::*;
    use crate::raster::{Band, layout::place};

    #[test]
    fn windows_follow_blocks_and_hold_each_wanted_cell_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let size = [random.u32(1..90), random.u32(1..90)];
            let turn = if random.bool() { 0.0 } else { random.f64() - 0.5 };
            let geotransform = [-20.0, 0.7, turn, 30.0, turn, -0.9];
            let layout = Layout {
                size,
                number: NumberType::F64,
                bands: vec![Band::default()],
                geotransform: Some(geotransform),
                block: [random.u32(1..20), random.u32(1..20)],
                block_origin: [0, if random.bool() { size[1] } else { 0 }],
            };
            let region = [(); 2].map(|()| {
                let [x, y, side] = [(); 3].map(|()| random.f64() * 60.0);
                Extent::from([x - 40.0, x - 40.0 + side, y - 50.0, y - 50.0 + side])
            });
            // So many bands that a window has 512 cells, which is more than any block.
            let windows: Vec<_> =
                layout.windows(layout.wanted(Some(&region)), 1024, Purpose::Points).collect();
            let mut owners = std::collections::HashMap::new();
            for (column, row) in (0..size[0]).flat_map(|column| (0..size[1]).map(move |row| (column, row))) {
                let holds = |window: &&CellWindow| {
                    window.range(0).contains(&column) && window.range(1).contains(&row)
                };
                let [x, y] = place(&geotransform, [column, row].map(|at| f64::from(at) + 0.5));
                let holders: Vec<_> = windows.iter().filter(holds).collect();
                let is_wanted = region.iter().any(|part| part.contains(x, y));
                assert!(holders.len() == 1 || holders.is_empty() && !is_wanted);
                let from_origin = i64::from(row) - i64::from(layout.block_origin[1]);
                let block = (column / layout.block[0], from_origin.div_euclid(layout.block[1].into()));
                assert!(holders.iter().all(|&holder| *owners.entry(block).or_insert(holder) == holder));
            }
        }
    }
}
