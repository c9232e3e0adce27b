//! A grid's sums. They are held in tiles until those outgrow memory or prove sparse, and from then
//! on in a journal. The journal gets each cell's sums so far, and then every later addition.
//! Replaying it makes the same additions in the same order, so the result has the same bits
//! whenever the switch was made.

use swathe_core::{Host, Output, Result, Window, out_of_line};
use swathe_raster::{Partial, SQUARE_SIDE, Statistic, SumGrid, square_of};
use swathe_spill::{
    checksummed::{FrameReader, FrameWriter},
    scratch::{Buckets, Journal},
};

/// Above this size, tiles that are mostly empty take more time and memory than a journal.
const SPARSE_BYTES: u64 = 32 << 20;

/// A stack has eight sums for each cell. Above this size, a journal on disk is as fast as tiles in fresh memory.
const STACK_BYTES: u64 = 128 << 20;

pub struct Sums<'a, H: Host> {
    host: &'a H,
    pub statistic: Statistic,
    allowance: u64,
    /// The cells in memory: all of them, or only the window `replayed` once there is a journal.
    held: SumGrid,
    journal: Option<Journal<'a, H>>,
    replayed: Option<Window>,
    /// How many times a cell of `held` has been added to.
    additions: u64,
}

impl<'a, H: Host> Sums<'a, H> {
    /// Empty sums that hold about `allowance` bytes in memory.
    pub fn new(host: &'a H, statistic: Statistic, allowance: u64) -> Self {
        // A browser's temporary files are slow.
        let spills_early = statistic == Statistic::Stack && host.runs_programs();
        // The other half is for the sums of pieces in flight, which can take three times what their points do.
        Self::within(host, statistic, if spills_early { STACK_BYTES.min(allowance / 2) } else { allowance })
    }

    fn within(host: &'a H, statistic: Statistic, allowance: u64) -> Self {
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
        Self::within(self.host, self.statistic, self.allowance)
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

    /// Whether the tiles are large and have more than two cells for each addition.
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

    /// Spills to disk if `bytes` more would not fit in `room`, and returns the bytes still held.
    /// Nothing may be added afterwards.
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

    /// Moves the tiles into a journal. That stays in memory if it is sure to fit in `room` beside
    /// the tiles.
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

    /// Squares that together hold every filled cell, in the same order whether or not the sums have
    /// spilled.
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
            for corner in window.squares(SQUARE_SIDE) {
                journal
                    .replay(corner, &mut |records| self.held.merge_records(records, corner, window))
                    .await?;
            }
        }
        Ok(&self.held)
    }
}

/// Adds the cells of `partial` to the journal's buckets, except the first `skipped`.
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
            self.around(square).await?.store(square, &mut bytes);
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
