//! A grid's sums: in tiles while they fit and fill them, and from then on in a journal.
//!
//! The journal takes each cell's sums so far, and then everything that would have been added to them. Replaying it
//! makes the same additions in the same order, so the result has the same bits wherever the change came.

use swathe_core::{Host, Result, Window, apart};
use swathe_raster::{Cell, Statistic, SumGrid};

use crate::scratch::Journal;

/// A bucket of the journal is a square of cells, so a byte each tells a cell's column and row within it.
const SIDE: usize = 1 << u8::BITS;
/// Past this, tiles that are mostly empty take more time and memory than a journal does.
const SPARSE_BYTES: u64 = 32 << 20;

pub struct Sums<'a, H: Host> {
    host: &'a H,
    pub statistic: Statistic,
    allowance: u64,
    /// Every cell or, once there is a journal, those of `replayed`.
    held: SumGrid,
    journal: Option<Journal<'a, H>>,
    replayed: Option<Window>,
    /// How many times a cell of `held` has been added to.
    additions: u64,
}

impl<'a, H: Host> Sums<'a, H> {
    /// It holds about `allowance` bytes in memory.
    pub fn new(host: &'a H, statistic: Statistic, allowance: u64) -> Self {
        Self {
            host,
            statistic,
            allowance,
            held: SumGrid::new(statistic),
            journal: None,
            replayed: None,
            additions: 0,
        }
    }

    /// An empty grid with the same allowance.
    pub fn blank(&self) -> Self {
        Self::new(self.host, self.statistic, self.allowance)
    }

    pub fn bands(&self) -> usize {
        self.statistic.bands().len()
    }

    pub async fn add(&mut self, mut cells: impl Iterator<Item = Cell<'_>>) -> Result<()> {
        if self.journal.is_none() {
            let counted = cells.by_ref().inspect(|_| self.additions += 1);
            if !merge_within(&mut self.held, counted, self.allowance) {
                apart(self.spill(Journal::new(self.host, self.allowance))).await?;
            } else if self.is_sparse() {
                // The tiles and their records are both held while it changes over.
                let journal =
                    if 3 * self.held.bytes() <= self.allowance { Journal::reluctant } else { Journal::new };
                apart(self.spill(journal(self.host, self.allowance))).await?;
            }
        }
        let Some(journal) = &mut self.journal else { return Ok(()) };
        record(journal, cells);
        journal.settle().await
    }

    /// Whether there are more than two cells in its tiles for each addition.
    fn is_sparse(&self) -> bool {
        let added_bytes = self.additions * (self.statistic.width() * size_of::<f64>()) as u64;
        self.held.bytes() > SPARSE_BYTES.max(2 * added_bytes)
    }

    pub async fn absorb(&mut self, mut other: Self) -> Result<()> {
        for square in other.squares() {
            self.add(other.around(square).await?.cells(square)).await?;
        }
        Ok(())
    }

    /// Ends the adding, and frees memory if `bytes` more would not fit in `room`. Returns what it still holds.
    pub async fn make_room(&mut self, bytes: u64, room: u64) -> Result<u64> {
        if self.journal.is_none() && self.held.bytes() + bytes > room {
            apart(self.spill(Journal::new(self.host, self.allowance))).await?;
        }
        let Some(journal) = &mut self.journal else { return Ok(self.held.bytes()) };
        if journal.bytes() + bytes > room {
            journal.write_all().await?;
        }
        Ok(journal.bytes())
    }

    async fn spill(&mut self, mut journal: Journal<'a, H>) -> Result<()> {
        for square in self.squares() {
            record(&mut journal, self.held.cells(square));
            journal.write_latest().await?;
        }
        (self.held, self.journal) = (SumGrid::new(self.statistic), Some(journal));
        Ok(())
    }

    /// Squares that hold every filled cell between them. Their order does not depend on where the sums are.
    pub fn squares(&self) -> Vec<Window> {
        let mut corners = match &self.journal {
            Some(journal) => journal.keys(),
            None => self.held.corners().map(corner_of).collect(),
        };
        corners.sort_unstable();
        corners.dedup();
        corners.into_iter().map(|first| Window { first, size: [SIDE as u32; 2] }).collect()
    }

    /// A grid that has at least the cells of `window`. Nothing may be added afterwards.
    pub async fn around(&mut self, window: Window) -> Result<&SumGrid> {
        if let Some(journal) = self.journal.as_mut().filter(|_| self.replayed != Some(window)) {
            (self.held, self.replayed) = (SumGrid::new(self.statistic), Some(window));
            let (held, width) = (&mut self.held, self.statistic.width());
            for corner in window.squares(SIDE) {
                journal.replay(corner, &mut |records| replay(held, records, width, corner, window)).await?;
            }
        }
        Ok(&self.held)
    }
}

/// Whether it took all the cells without passing `allowance`. A few scattered points can claim many tiles.
#[inline(never)]
fn merge_within<'a>(held: &mut SumGrid, cells: impl Iterator<Item = Cell<'a>>, allowance: u64) -> bool {
    for cell in cells {
        held.merge(cell);
        if held.bytes() > allowance {
            return false;
        }
    }
    true
}

#[inline(never)]
fn record<'a>(journal: &mut Journal<impl Host>, cells: impl Iterator<Item = Cell<'a>>) {
    cells.for_each(|(place, sums)| {
        journal.push(corner_of(place), &place.map(|at| at as u8), bytemuck::cast_slice(sums));
    });
}

fn replay(held: &mut SumGrid, records: &[u8], width: usize, corner: [i64; 2], window: Window) {
    let (mut sums, [columns, rows]) = (vec![0.0; width], [0, 1].map(|axis| window.range(axis)));
    for record in records.chunks_exact(2 + size_of_val(&sums[..])) {
        let place = [0, 1].map(|axis| corner[axis] + i64::from(record[axis]));
        if columns.contains(&place[0]) && rows.contains(&place[1]) {
            bytemuck::cast_slice_mut(&mut sums).copy_from_slice(&record[2..]);
            held.merge((place, &sums));
        }
    }
}

#[inline(always)]
fn corner_of(place: [i64; 2]) -> [i64; 2] {
    place.map(|at| at & -(SIDE as i64))
}
