//! A grid's sums: in tiles while they fit and fill them, and from then on in a journal.
//!
//! The journal takes each cell's sums so far, and then everything that would have been added to them. Replaying it
//! makes the same additions in the same order, so the result has the same bits wherever the change came.

use swathe_core::{Host, Output, Result, Window, out_of_line};
use swathe_raster::{Partial, SQUARE_SIDE, Statistic, SumGrid, square_of};
use swathe_spill::{
    checksummed::{FrameReader, FrameWriter},
    scratch::{Buckets, Journal},
};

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

    pub async fn add(&mut self, partial: &Partial) -> Result<()> {
        let mut taken = 0;
        if self.journal.is_none() {
            taken = self.held.merge(partial, self.allowance);
            self.additions += taken as u64;
            if self.held.bytes() > self.allowance || self.is_sparse() {
                out_of_line(self.spill(self.allowance)).await?;
            }
        }
        let Some(journal) = &mut self.journal else { return Ok(()) };
        record(&mut journal.buckets, partial, taken);
        journal.settle().await
    }

    /// Whether there are more than two cells in its tiles for each addition.
    fn is_sparse(&self) -> bool {
        let added_bytes = self.additions * (self.statistic.width() * size_of::<f64>()) as u64;
        self.held.bytes() > SPARSE_BYTES.max(2 * added_bytes)
    }

    pub async fn absorb(&mut self, mut other: Self) -> Result<()> {
        for square in other.squares() {
            self.add(&other.around(square).await?.cells(square)).await?;
        }
        Ok(())
    }

    /// Ends the adding, and frees memory if `bytes` more would not fit in `room`. Returns what it still holds.
    pub async fn make_room(&mut self, bytes: u64, room: u64) -> Result<u64> {
        if self.journal.is_none() && self.held.bytes() + bytes > room {
            out_of_line(self.spill(0)).await?;
        }
        let Some(journal) = &mut self.journal else { return Ok(self.held.bytes()) };
        if journal.buckets.bytes() + bytes > room {
            journal.write_all().await?;
        }
        Ok(journal.buckets.bytes())
    }

    /// The records stay in memory if they are sure to fit in `room` while the tiles are still held.
    async fn spill(&mut self, room: u64) -> Result<()> {
        let mut journal = match Buckets::memory_for(self.held.bytes()) <= room {
            true => Journal::in_memory_first(self.host, self.allowance),
            false => Journal::new(self.host, self.allowance),
        };
        for square in self.squares() {
            record(&mut journal.buckets, &self.held.cells(square), 0);
            journal.write_latest().await?;
        }
        (self.held, self.journal) = (SumGrid::new(self.statistic), Some(journal));
        Ok(())
    }

    /// Squares that hold every filled cell between them. Their order does not depend on where the sums are.
    pub fn squares(&self) -> Vec<Window> {
        let mut corners = match &self.journal {
            Some(journal) => journal.buckets.keys(),
            None => self.held.corners().map(square_of).collect(),
        };
        corners.sort_unstable();
        corners.dedup();
        corners.into_iter().map(|first| Window { first, size: [SQUARE_SIDE as u32; 2] }).collect()
    }

    /// A grid that has at least the cells of `window`. Nothing may be added afterwards.
    pub async fn around(&mut self, window: Window) -> Result<&SumGrid> {
        if let Some(journal) = self.journal.as_mut().filter(|_| self.replayed != Some(window)) {
            (self.held, self.replayed) = (SumGrid::new(self.statistic), Some(window));
            let (held, statistic) = (&mut self.held, self.statistic);
            for corner in window.squares(SQUARE_SIDE) {
                journal
                    .replay(corner, &mut |records| {
                        _ = held.merge(&Partial::from_records(records, statistic, corner, window), u64::MAX)
                    })
                    .await?;
            }
        }
        Ok(&self.held)
    }
}

/// All but the first `skipped` cells.
fn record(buckets: &mut Buckets, partial: &Partial, skipped: usize) {
    partial.to_records(skipped, &mut |square, records| buckets.push(square, records));
}

/// Tiles are stored in frames of about this size.
const FRAME_BYTES: usize = 1 << 20;

impl<H: Host> Sums<'_, H> {
    /// Appends every tile to a checksummed file.
    pub async fn store(&mut self, file: &mut FrameWriter<impl Output>) -> Result<()> {
        let (mut bytes, mut squares) = (Vec::new(), self.squares().into_iter());
        while let Some(square) = squares.next() {
            self.around(square).await?.stored(square).for_each(|tile| bytes.extend(tile));
            if bytes.len() >= FRAME_BYTES || squares.len() == 0 {
                file.frame(&bytes).await?;
                bytes.clear();
            }
        }
        Ok(())
    }

    /// Adds the tiles that fill the rest of a checksummed file.
    pub async fn restore(
        &mut self,
        mut file: FrameReader<'_>,
        rerank: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<()> {
        loop {
            let mut tiles = &file.frame().await?[..];
            if tiles.is_empty() {
                return Ok(());
            }
            while !tiles.is_empty() {
                self.add(&SumGrid::restored(&mut tiles, self.statistic, rerank)?).await?;
            }
        }
    }
}
