//! Reading a DEM ahead of the rows in work, so that a fill can find the nearest valid cells below
//! them.

use std::collections::{BTreeMap, VecDeque};

use futures::StreamExt;
use swathe_core::{Host, Result, fail};
use swathe_formats::raster::CellWindow;
use swathe_raster::ValidCell;
use swathe_spill::scratch::{BlockStore, StoredBlock};

use super::{PATCH_SIZE, operation::Halo};
use crate::blocks::{Block, Blocks};

const STRIP: u32 = PATCH_SIZE[1];

pub struct Lookahead<'a, H: Host> {
    blocks: Blocks<'a>,
    size: [u32; 2],
    halo: Halo,
    store: BlockStore<'a, H>,
    /// Blocks that have been read and not yet taken.
    ahead: VecDeque<(CellWindow, StoredBlock<f32>)>,
    /// The rows before this one have been read.
    read: u32,
    /// The windows of the blocks that have valid cells and that a patch may still reach.
    occupied: VecDeque<CellWindow>,
    /// Each column's first valid cell in each strip of rows, keyed by the strip's first row. A
    /// strip starts where a row of patches ends.
    firsts: BTreeMap<u32, Vec<ValidCell>>,
}

impl<'a, H: Host> Lookahead<'a, H> {
    /// `blocks` begin at the row `top` of a DEM of `size`.
    pub fn new(blocks: Blocks<'a>, size: [u32; 2], top: u32, halo: Halo, store: BlockStore<'a, H>) -> Self {
        let (ahead, occupied, firsts) = Default::default();
        Self { blocks, size, halo, store, ahead, read: top, occupied, firsts }
    }

    /// The next block's window and cells.
    pub async fn next(&mut self) -> Result<(CellWindow, Vec<f32>)> {
        match self.ahead.pop_front() {
            Some((window, cells)) => Ok((window, self.store.take(cells).await?)),
            None => self.pull().await,
        }
    }

    /// Whether the blocks read so far have no valid cell in `window`.
    pub fn is_empty(&self, window: CellWindow) -> bool {
        self.occupied.iter().all(|block| block.overlap(&window).is_none())
    }

    /// Forgets the blocks above `row`, which no later patch can reach.
    pub fn forget_above(&mut self, row: u32) {
        while self.occupied.pop_front_if(|block| block.range(1).end <= row).is_some() {}
    }

    /// Each column's first valid cell at or below row `end`, within `reach`. This stands in for
    /// `reach` rows of halo, and reads ahead only while some column has none.
    pub async fn below(&mut self, end: u32, reach: u32) -> Result<Vec<ValidCell>> {
        let (width, limit) = (self.size[0] as usize, (end + reach).min(self.size[1]));
        let (mut below, mut open): (_, Vec<_>) = (vec![ValidCell::NONE[1]; width], (0..width).collect());
        for start in (end..limit).step_by(STRIP as usize) {
            while !open.is_empty() && self.read < limit.min(start + STRIP) {
                let (window, cells) = self.pull().await?;
                self.ahead.push_back((window, self.store.put(cells).await?));
            }
            if let Some(firsts) = self.firsts.get(&start) {
                open.retain(|&column| {
                    below[column] = firsts[column];
                    is_unknown(firsts[column])
                });
            }
        }
        // With a short reach, a strip that was passed while half read is recorded again, so all
        // passed strips are dropped.
        self.firsts.retain(|&start, _| start > end);
        Ok(below)
    }

    async fn pull(&mut self) -> Result<(CellWindow, Vec<f32>)> {
        let Some(block) = self.blocks.next().await else { fail!(Internal, "a DEM's blocks ended early") };
        let Block { window, cells, .. } = block?;
        if window.range(0).end == self.size[0] {
            self.read = window.range(1).end;
        }
        if cells.iter().all(|z| z.is_nan()) {
            return Ok((window, Vec::new()));
        }
        self.occupied.push_back(window);
        if let Halo::NearestValid { margin, .. } = self.halo {
            self.note_firsts(window, &cells, margin);
        }
        Ok((window, cells))
    }

    fn note_firsts(&mut self, window: CellWindow, cells: &[f32], margin: u32) {
        let (west, width, mut open) = (window.first[0] as usize, window.size[0] as usize, Vec::new());
        let rows = window.range(1).zip(cells.chunks_exact(width));
        for (row, cells) in rows.filter(|(row, _)| *row >= STRIP + margin) {
            let start = row - (row - margin) % STRIP;
            let firsts =
                self.firsts.entry(start).or_insert_with(|| vec![ValidCell::NONE[1]; self.size[0] as usize]);
            let firsts = &mut firsts[west..west + width];
            if row == start || row == window.first[1] {
                open = (0..width).filter(|&column| is_unknown(firsts[column])).collect();
            }
            record_valid(row, cells, &mut open, firsts);
        }
    }
}

fn is_unknown(cell: ValidCell) -> bool {
    cell.row == ValidCell::NONE[1].row
}

/// For each `open` column that is valid in `row`, records its cell in `nearest` and removes it from
/// `open`.
pub fn record_valid(row: u32, cells: &[f32], open: &mut Vec<usize>, nearest: &mut [ValidCell]) {
    open.retain(|&column| {
        let z = cells[column];
        if !z.is_nan() {
            nearest[column] = ValidCell { row: row as i32, z };
        }
        z.is_nan()
    });
}
