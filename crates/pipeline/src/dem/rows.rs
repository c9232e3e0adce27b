//! A band of a DEM's rows that moves down it, and the patches that are cut from the band.

use std::{collections::VecDeque, ops::Range};

use futures::{StreamExt, stream::LocalBoxStream};
use swathe_core::{Grouped, Result, fail};
use swathe_formats::raster::CellWindow;
use swathe_raster::{Fill, Known, Patch};

use super::Operation;
use crate::work::{Block, Treatment};

/// Every cell once. Rows are whole when their easternmost block has come.
pub type Blocks<'a> = LocalBoxStream<'a, Result<Block>>;

pub struct Rows<'a> {
    blocks: Blocks<'a>,
    size: [u32; 2],
    budget: u64,
    /// The first row that is held.
    top: u32,
    held: VecDeque<Vec<f32>>,
    /// The rows before this one are whole.
    whole: u32,
    /// For filling: in each column, the nearest valid cell above the present patches, and below them.
    beyond: [Vec<Known>; 2],
}

impl<'a> Rows<'a> {
    pub fn new(blocks: Blocks<'a>, size: [u32; 2], budget: u64) -> Self {
        Self { blocks, size, budget, top: 0, held: VecDeque::new(), whole: 0, beyond: Default::default() }
    }

    /// What a worker needs to make `core`. Cores come a row at a time, from the north-west.
    pub async fn cut(&mut self, core: CellWindow, operation: &Operation) -> Result<(Patch, Treatment)> {
        let margin = match operation {
            Operation::Fill(fill) => fill.smoothing,
            Operation::Shade(_) => 1,
        };
        let [columns, rows] = [0, 1].map(|axis| {
            core.first[axis].saturating_sub(margin)..(core.range(axis).end + margin).min(self.size[axis])
        });
        if core.first[0] == 0 {
            if let Operation::Fill(fill) = operation {
                self.look_beyond(&rows, fill).await?;
            }
            self.load(rows.end).await?;
            self.held.drain(..(rows.start - self.top) as usize);
            self.top = rows.start;
        }
        let signed = |range: Range<u32>| range.start as i32..range.end as i32;
        Ok(match operation {
            Operation::Fill(fill) => {
                let columns = self.widened(columns, &rows, fill.max_dist as u32);
                let beyond = self
                    .beyond
                    .each_ref()
                    .map(|known| known[columns.start as usize..columns.end as usize].to_vec());
                (self.patch(core, [columns, rows].map(signed)), Treatment::Fill(*fill, beyond))
            }
            Operation::Shade(hillshade) => {
                let padded =
                    [0, 1].map(|axis| signed(core.range(axis))).map(|range| range.start - 1..range.end + 1);
                (self.patch(core, padded), Treatment::Shade(*hillshade))
            }
        })
    }

    fn row(&self, row: u32) -> &[f32] {
        &self.held[(row - self.top) as usize]
    }

    /// Reads on until the rows before `end` are whole.
    async fn load(&mut self, end: u32) -> Result<()> {
        let width = self.size[0] as usize;
        while self.whole < end {
            let Some(block) = self.blocks.next().await else { fail!(Internal, "a DEM's blocks ended early") };
            let Block { window, cells, .. } = block?;
            let count = (window.range(1).end - self.top) as usize;
            if count as u64 * width as u64 * 4 > self.budget {
                fail!(
                    TooLarge,
                    "{} rows of {} cells are needed at once, which is more than the limit on memory allows; raise \
                     `memory`, or for a fill lower `max_dist`",
                    Grouped(count as u64),
                    Grouped(width as u64)
                );
            }
            self.held.resize_with(count.max(self.held.len()), || vec![0.0; width]);
            let rows = self.held.range_mut((window.first[1] - self.top) as usize..);
            for (row, cells) in rows.zip(cells.chunks_exact(window.size[0] as usize)) {
                row[window.first[0] as usize..][..cells.len()].copy_from_slice(cells);
            }
            if window.range(0).end == self.size[0] {
                self.whole = window.range(1).end;
            }
        }
        Ok(())
    }

    /// This takes the place of `max_dist` rows of halo. It reads ahead only while some column is still empty.
    async fn look_beyond(&mut self, rows: &Range<u32>, fill: &Fill) -> Result<()> {
        self.load(rows.end).await?;
        let width = self.size[0] as usize;
        let [mut above, mut below] = std::mem::take(&mut self.beyond);
        above.resize(width, Known::NONE[0]);
        below.resize(width, Known::NONE[1]);
        let mut open: Vec<_> = (0..width).collect();
        for row in (self.top..rows.start).rev() {
            self.settle(row, &mut open, &mut above);
        }
        open = (0..width).collect();
        below.fill(Known::NONE[1]);
        for row in rows.end..(rows.end + fill.max_dist as u32).min(self.size[1]) {
            if !open.is_empty() {
                self.load(row + 1).await?;
                self.settle(row, &mut open, &mut below);
            }
        }
        self.beyond = [above, below];
        Ok(())
    }

    /// Records and closes the `open` columns that are valid in `row`.
    fn settle(&self, row: u32, open: &mut Vec<usize>, known: &mut [Known]) {
        let cells = self.row(row);
        open.retain(|&column| {
            let z = cells[column];
            if !z.is_nan() {
                known[column] = Known { row: row as i32, z };
            }
            z.is_nan()
        });
    }

    /// Out to the valid cells that close every row's gaps, or to `reach`.
    fn widened(&self, columns: Range<u32>, rows: &Range<u32>, reach: u32) -> Range<u32> {
        let (first, last, reach) = (columns.start as usize, columns.end as usize - 1, reach as usize);
        let (least, most) = (first.saturating_sub(reach), (last + reach).min(self.size[0] as usize - 1));
        let (mut west, mut east, is_valid) = (first, last, |z: &f32| !z.is_nan());
        for cells in rows.clone().map(|row| self.row(row)) {
            if west > least {
                west = west.min(least + cells[least..=first].iter().rposition(is_valid).unwrap_or(0));
            }
            if east < most {
                east =
                    east.max(cells[last..=most].iter().position(is_valid).map_or(most, |past| last + past));
            }
        }
        west as u32..east as u32 + 1
    }

    /// Cells outside the DEM are empty.
    fn patch(&self, core: CellWindow, [columns, rows]: [Range<i32>; 2]) -> Patch {
        let (width, inside) = (columns.len(), columns.start.max(0)..columns.end.min(self.size[0] as i32));
        let mut cells = Vec::with_capacity(width * rows.len());
        for row in rows.clone() {
            let start = cells.len();
            if (0..self.size[1] as i32).contains(&row) {
                cells.resize(start + (inside.start - columns.start) as usize, f32::NAN);
                cells.extend(&self.row(row as u32)[inside.start as usize..inside.end as usize]);
            }
            cells.resize(start + width, f32::NAN);
        }
        let within = |axis: usize, start: i32| {
            let first = (core.first[axis] as i32 - start) as usize;
            first..first + core.size[axis] as usize
        };
        Patch { top: rows.start, width, core: [within(0, columns.start), within(1, rows.start)], cells }
    }
}
