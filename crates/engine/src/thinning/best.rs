//! The driver's side of thinning: choosing among the candidates of every piece of every source.

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use rustc_hash::{FxBuildHasher, FxHashMap};
use swathe_core::{Host, Result, out_of_line};
use swathe_spill::scratch::Journal;

use super::nominate::{Candidate, Candidates, Nominate, Pick, Picks, Thinning};
use crate::{sink::Fold, tally::Tally};

/// Cells are kept in squares of 4 by 4, which saves most of a hash table's cost and wastes little on sparse points.
const SIDE_BITS: u32 = 2;
type Square = [Best; 1 << (2 * SIDE_BITS)];
/// The memory of one square, including its entry in the hash table.
const SQUARE_BYTES: u64 = size_of::<Square>() as u64 + 48;

/// Cells that do not fit in memory are hashed into this many buckets. Each bucket must fit in
/// memory.
const BUCKETS: u64 = 4096;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Best {
    score: f64,
    piece: u32,
    row: u32,
}

struct Piece {
    source: usize,
    key: u64,
    points: usize,
}

/// The best candidate so far in each cell.
#[derive(Default)]
struct Table(FxHashMap<[i64; 2], Box<Square>>);

/// The fold of thinning's early pass, which keeps the best point of each cell.
pub struct BestPoints<'a, H: Host> {
    host: &'a H,
    allowance: u64,
    pieces: Vec<Piece>,
    latest: Table,
    /// Earlier tables, which were spilled when they filled the allowance.
    earlier: Journal<'a, H>,
}

impl<'a, H: Host> BestPoints<'a, H> {
    /// A fold that holds about `allowance` bytes of cells in memory.
    pub fn new(host: &'a H, allowance: u64) -> Self {
        let earlier = Journal::new(host, allowance / 4);
        Self { host, allowance, pieces: Vec::new(), latest: Table::default(), earlier }
    }

    /// Takes in a piece of which only the number of points matters, as for decimation.
    pub fn add_count(&mut self, source: usize, key: u64, points: usize) {
        self.pieces.push(Piece { source, key, points });
    }

    /// Ends the pass, and returns the points that stay for each of the `sources` sources.
    pub async fn finish(mut self, thinning: Thinning, sources: usize) -> Result<Vec<Picks>> {
        let mut before = 0;
        let blank = |piece: &Piece| match thinning {
            Thinning::Every(step) => {
                let first = (step - before % step) % step;
                before += piece.points as u64;
                Pick::every(piece.points, first, step)
            }
            Thinning::Cells(..) => Pick::none(piece.points),
        };
        let mut picks: Vec<Pick> = self.pieces.iter().map(blank).collect();
        for bucket in self.end().await? {
            let table = self.table(bucket).await?;
            table.into_winners().for_each(|(_, best)| picks[best.piece as usize].add(best.row as usize));
        }
        let mut by_source = vec![Picks::default(); sources];
        for (piece, pick) in self.pieces.iter().zip(picks) {
            by_source[piece.source].0.insert(piece.key, pick);
        }
        Ok(by_source)
    }

    async fn keep_within_allowance(&mut self) -> Result<()> {
        // The table gets half the allowance, since the journal fills before the table's memory is
        // released.
        let is_full = self.latest.0.len() as u64 * SQUARE_BYTES > self.allowance / 2;
        if is_full { out_of_line(self.spill()).await } else { Ok(()) }
    }

    async fn spill(&mut self) -> Result<()> {
        for (cell, best) in std::mem::take(&mut self.latest).into_winners() {
            // The low bits are skipped because the hash table uses them.
            let hash = FxBuildHasher.hash_one(square_of(cell)) >> 20;
            for half in [bytemuck::bytes_of(&cell), bytemuck::bytes_of(&best)] {
                self.earlier.buckets.push([(hash % BUCKETS) as i64, 0], half);
            }
            self.earlier.settle().await?;
        }
        Ok(())
    }

    /// Returns the buckets to read. Each cell is in the [`table`](Self::table) of exactly one of
    /// them.
    async fn end(&mut self) -> Result<Vec<[i64; 2]>> {
        if self.earlier.buckets.keys().is_empty() {
            return Ok(vec![[0; 2]]);
        }
        out_of_line(self.spill()).await.map(|()| self.earlier.buckets.keys())
    }

    async fn table(&mut self, bucket: [i64; 2]) -> Result<Table> {
        let mut table = std::mem::take(&mut self.latest);
        let mut take = |records: &[u8]| {
            for record in records.chunks_exact(size_of::<([i64; 2], Best)>()) {
                let (cell, best) = record.split_at(size_of::<[i64; 2]>());
                table.challenge(bytemuck::pod_read_unaligned(cell), bytemuck::pod_read_unaligned(best));
            }
        };
        self.earlier.replay(bucket, &mut take).await?;
        Ok(table)
    }
}

impl Table {
    /// Replaces the cell's best candidate if `later` is better. On a tie the earlier one stays.
    #[inline]
    fn challenge(&mut self, cell: [i64; 2], later: Best) {
        let vacant = || Box::new([Best { score: f64::INFINITY, piece: 0, row: 0 }; _]);
        let [column, row] = cell.map(|number| (number & ((1 << SIDE_BITS) - 1)) as usize);
        let best = &mut self.0.entry(square_of(cell)).or_insert_with(vacant)[row << SIDE_BITS | column];
        if later.score < best.score {
            *best = later;
        }
    }

    fn into_winners(self) -> impl Iterator<Item = ([i64; 2], Best)> {
        let cells = self.0.into_iter().flat_map(|([x, y], square)| {
            let cell = move |at: i64| {
                [x << SIDE_BITS | at & ((1 << SIDE_BITS) - 1), y << SIDE_BITS | at >> SIDE_BITS]
            };
            (0..).map(cell).zip(*square)
        });
        cells.filter(|(_, best)| best.score < f64::INFINITY)
    }
}

fn square_of(cell: [i64; 2]) -> [i64; 2] {
    cell.map(|number| number >> SIDE_BITS)
}

impl<H: Host> Fold for BestPoints<'_, H> {
    type Sink = Nominate;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, partial: Option<Candidates>, _: &Tally) -> Result<()> {
        let Some(candidates) = partial else { return Ok(()) };
        let piece = self.pieces.len() as u32;
        self.pieces.push(Piece { source: candidates.source, key: candidates.key, points: candidates.points });
        for some in candidates.best.chunks(1 << 12) {
            for Candidate { cell, score, row } in some {
                self.latest.challenge(*cell, Best { score: *score, piece, row: *row as u32 });
            }
            self.keep_within_allowance().await?;
        }
        Ok(())
    }

    fn scratch(&self) -> Self {
        Self::new(self.host, self.allowance)
    }

    async fn absorb(&mut self, mut scratch: Self) -> Result<()> {
        let before = self.pieces.len() as u32;
        self.pieces.append(&mut scratch.pieces);
        for bucket in scratch.end().await? {
            for (cell, best) in scratch.table(bucket).await?.into_winners() {
                self.latest.challenge(cell, Best { piece: best.piece + before, ..best });
                self.keep_within_allowance().await?;
            }
        }
        Ok(())
    }
}
