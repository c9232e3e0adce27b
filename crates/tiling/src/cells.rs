//! The cells that tiles have computed, kept until the raster is written.

use serde::{Deserialize, Serialize};
use swathe_core::{Host, Result, Window};
use swathe_points::tile::Band;
use swathe_spill::scratch::Journal;

/// Cells are journalled in squares of this side, counted from the grid's corner as a GeoTIFF's tiles are.
const SIDE: u32 = 256;

/// The west column, north row, columns and rows of a record's cells.
type Head = [i64; 4];

/// Some cells of a grid.
#[derive(Serialize, Deserialize)]
pub struct CellBlock {
    pub window: Window,
    /// Band after band, each row by row. There are none if all are empty.
    #[serde(with = "swathe_core::bulk")]
    pub cells: Vec<f32>,
}

pub struct GridCells<'a, H: Host> {
    pub window: Window,
    pub bands: Vec<Band>,
    /// The value of an empty cell in each band.
    empty: Vec<f32>,
    journal: Journal<'a, H>,
}

impl<'a, H: Host> GridCells<'a, H> {
    /// It holds about `allowance` bytes in memory.
    pub fn new(host: &'a H, allowance: u64, window: Window, bands: &[Band]) -> Self {
        let empty = bands.iter().map(|band| band.empty).collect();
        Self { window, bands: bands.to_vec(), empty, journal: Journal::in_memory_first(host, allowance) }
    }

    /// Keeps the cells of a block that are in the grid. No two blocks may overlap.
    pub async fn add(&mut self, block: &CellBlock) -> Result<()> {
        if block.cells.is_empty() {
            return Ok(());
        }
        for (key, square) in self.squares(block.window) {
            let Some(part) = square.overlap(&block.window) else { continue };
            let mut cells = vec![0.0; area(part) * self.empty.len()];
            let bands = cells.chunks_mut(area(part)).zip(block.cells.chunks(area(block.window)));
            bands.for_each(|(to, from)| copy_overlap(from, block.window, to, part));
            if !self.are_empty(cells.chunks(area(part))) {
                let head: Head = [part.first[0], part.first[1], part.size[0].into(), part.size[1].into()];
                self.journal.buckets.push(key, bytemuck::bytes_of(&head));
                self.journal.buckets.push(key, bytemuck::cast_slice(&cells));
            }
        }
        self.journal.settle().await
    }

    /// The cells of `part` in each band, row by row. There are no bands if every cell is NaN.
    pub async fn read(&mut self, part: Window) -> Result<Vec<Vec<f32>>> {
        let (empty, mut bands) = (&self.empty, Vec::new());
        let blank = || empty.iter().map(|&empty| vec![empty; area(part)]).collect::<Vec<_>>();
        if !empty.iter().all(|empty| empty.is_nan()) {
            bands = blank();
        }
        let mut take = |mut records: &[u8]| {
            while let Some(head) = records.split_off(..size_of::<Head>()) {
                let [column, row, width, height]: Head = bytemuck::pod_read_unaligned(head);
                let window = Window { first: [column, row], size: [width as u32, height as u32] };
                if bands.is_empty() {
                    bands = blank();
                }
                for band in &mut bands {
                    let bytes = records.split_off(..size_of::<f32>() * area(window)).unwrap_or_default();
                    copy_overlap(&bytemuck::pod_collect_to_vec(bytes), window, band, part);
                }
            }
        };
        for (key, _) in self.squares(part) {
            self.journal.replay(key, &mut take).await?;
        }
        Ok(bands)
    }

    /// Windows that hold every cell with a value between them, in a fixed order.
    pub fn filled_windows(&self) -> Vec<Window> {
        let mut keys = self.journal.buckets.keys();
        keys.sort_unstable();
        keys.into_iter().filter_map(|key| self.square(key)).collect()
    }

    /// Frees memory if `bytes` more would not fit in `room`. Returns what it still holds.
    pub async fn make_room(&mut self, bytes: u64, room: u64) -> Result<u64> {
        if self.journal.buckets.bytes() + bytes > room {
            self.journal.write_all().await?;
        }
        Ok(self.journal.buckets.bytes())
    }

    fn are_empty<'c>(&self, bands: impl Iterator<Item = &'c [f32]>) -> bool {
        let is_empty = |cell: f32, empty: f32| cell == empty || cell.is_nan() && empty.is_nan();
        bands.zip(&self.empty).all(|(cells, &empty)| cells.iter().all(|&cell| is_empty(cell, empty)))
    }

    /// The grid's cells in one square.
    fn square(&self, key: [i64; 2]) -> Option<Window> {
        let first = [0, 1].map(|axis| self.window.first[axis] + key[axis] * i64::from(SIDE));
        Window { first, size: [SIDE; 2] }.overlap(&self.window)
    }

    /// The squares of the grid that meet `part`, with their keys.
    fn squares(&self, part: Window) -> Vec<([i64; 2], Window)> {
        let relative =
            Window { first: [0, 1].map(|axis| part.first[axis] - self.window.first[axis]), ..part };
        let keys = relative.squares(SIDE as usize).map(|corner| corner.map(|cells| cells / i64::from(SIDE)));
        keys.filter_map(|key| Some((key, self.square(key)?))).collect()
    }
}

fn area(window: Window) -> usize {
    window.size[0] as usize * window.size[1] as usize
}

/// Copies the cells that two windows share.
fn copy_overlap(from: &[f32], from_window: Window, to: &mut [f32], to_window: Window) {
    let Some(both) = from_window.overlap(&to_window) else { return };
    for row in both.range(1) {
        let [source, target] = [from_window, to_window].map(|Window { first, size }| {
            ((row - first[1]) * i64::from(size[0]) + both.first[0] - first[0]) as usize
        });
        to[target..][..both.size[0] as usize].copy_from_slice(&from[source..][..both.size[0] as usize]);
    }
}
