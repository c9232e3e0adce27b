//! A band of a DEM's rows that moves down it, and the patches that are cut from the band.

use std::{collections::VecDeque, ops::Range};

use swathe_core::{Host, Result};
use swathe_formats::raster::CellWindow;
use swathe_raster::{Patch, ValidCell, cells_from_rows};

use super::{
    PATCH_SIZE,
    lookahead::{Lookahead, record_valid},
    operation::Halo,
};

pub struct Rows<'a, H: Host> {
    lookahead: Lookahead<'a, H>,
    size: [u32; 2],
    halo: Halo,
    /// The first row that is held.
    top: u32,
    held: VecDeque<Vec<f32>>,
    /// The rows before this one are complete.
    whole: u32,
    /// For a search: in each column, the nearest valid cell above the present patches, and below them.
    beyond: [Vec<ValidCell>; 2],
}

impl<'a, H: Host> Rows<'a, H> {
    /// The blocks of `lookahead` begin at the row `top` of a DEM of `size`.
    pub fn new(lookahead: Lookahead<'a, H>, size: [u32; 2], top: u32, halo: Halo) -> Self {
        Self { lookahead, size, halo, top, held: VecDeque::new(), whole: top, beyond: Default::default() }
    }

    /// Moves the band to `core`. Cores come a row at a time, from the north-west.
    pub async fn advance(&mut self, core: CellWindow) -> Result<()> {
        if core.first[0] > 0 {
            return Ok(());
        }
        let ([_, rows], reach) = (self.around(core, self.halo.margin()), self.halo.reach());
        if reach.is_some() {
            self.look_above(rows.start);
        }
        self.held.drain(..(rows.start - self.top) as usize);
        self.top = rows.start;
        self.lookahead.forget_above(rows.start.saturating_sub(reach.unwrap_or(0)));
        self.load(rows.end).await?;
        if let Some(reach) = reach {
            self.beyond[1] = self.lookahead.below(rows.end, reach).await?;
        }
        Ok(())
    }

    /// Whether no valid cell is near enough to matter to `core`.
    pub fn is_empty(&self, core: CellWindow) -> bool {
        let [columns, rows] = self.around(core, self.halo.margin() + self.halo.reach().unwrap_or(0));
        self.lookahead.is_empty(CellWindow::new(columns, rows))
    }

    /// The patch that has `core` and its halo.
    pub fn cut(&self, core: CellWindow) -> Patch {
        let signed = |range: Range<u32>| range.start as i32..range.end as i32;
        match self.halo {
            Halo::NearestValid { margin, reach } => {
                let [columns, rows] = self.around(core, margin);
                let columns = self.widened(columns, &rows, reach);
                let beyond = self
                    .beyond
                    .each_ref()
                    .map(|nearest| nearest[columns.start as usize..columns.end as usize].to_vec());
                Patch { beyond, ..self.patch(core, [columns, rows].map(signed)) }
            }
            Halo::Cells(margin) => {
                let padded = |range: Range<i32>| range.start - margin as i32..range.end + margin as i32;
                self.patch(core, [0, 1].map(|axis| padded(signed(core.range(axis)))))
            }
        }
    }

    /// The columns and rows of the DEM that are within `margin` of `core`.
    fn around(&self, core: CellWindow, margin: u32) -> [Range<u32>; 2] {
        [0, 1].map(|axis| {
            core.first[axis].saturating_sub(margin)..(core.range(axis).end + margin).min(self.size[axis])
        })
    }

    fn row(&self, row: u32) -> &[f32] {
        &self.held[(row - self.top) as usize]
    }

    /// Reads on until the rows before `end` are whole.
    async fn load(&mut self, end: u32) -> Result<()> {
        let width = self.size[0] as usize;
        while self.whole < end {
            let (window, cells) = self.lookahead.next().await?;
            let count = (window.range(1).end - self.top) as usize;
            self.held.resize_with(count.max(self.held.len()), || vec![f32::NAN; width]);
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

    /// Records each column's last valid cell among the rows before `end`, which are about to be
    /// dropped.
    fn look_above(&mut self, end: u32) {
        let mut above = std::mem::take(&mut self.beyond[0]);
        above.resize(self.size[0] as usize, ValidCell::NONE[0]);
        let leaving = CellWindow::new(0..self.size[0], self.top..end).cut(PATCH_SIZE);
        let occupied = leaving.filter(|part| !self.lookahead.is_empty(*part));
        for part in occupied {
            let mut open: Vec<_> = part.range(0).map(|column| column as usize).collect();
            part.range(1).rev().for_each(|row| record_valid(row, self.row(row), &mut open, &mut above));
        }
        self.beyond[0] = above;
    }

    /// Widens `columns` until every row has a valid cell on each side, but by no more than `reach`.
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

    /// Copies `columns` and `rows`. Cells outside the DEM are empty.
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
        Patch {
            first: [columns.start, rows.start],
            core: [within(0, columns.start), within(1, rows.start)],
            cells: cells_from_rows(cells, width),
            beyond: Default::default(),
        }
    }
}
