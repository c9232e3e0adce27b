//! The driver's side of thinning: choosing among the candidates of every piece of every source.

use rustc_hash::FxHashMap;
use swathe_core::{Grouped, Result, fail};

use crate::{
    drive::Fold,
    work::{Folded, Pick, Picks, Tally, Thinning},
};

/// Cells are kept in squares of 4 by 4, which saves most of a hash table's cost and wastes little on sparse points.
const SIDE_BITS: u32 = 2;
type Square = [Best; 1 << (2 * SIDE_BITS)];
/// With its entry in the table.
const SQUARE_BYTES: u64 = size_of::<Square>() as u64 + 48;

#[derive(Clone, Copy)]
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

/// The best so far.
pub struct Contest {
    pieces: Vec<Piece>,
    squares: FxHashMap<[i64; 2], Box<Square>>,
    memory: u64,
}

impl Contest {
    pub fn new(memory: u64) -> Self {
        Self { pieces: Vec::new(), squares: FxHashMap::default(), memory }
    }

    /// The picks of each of `sources`.
    pub fn finish(self, thinning: Thinning, sources: usize) -> Vec<Picks> {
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
        for best in
            self.squares.into_values().flat_map(|square| *square).filter(|best| best.score < f64::INFINITY)
        {
            picks[best.piece as usize].add(best.row as usize);
        }
        let mut by_source = vec![Picks::new(); sources];
        for (piece, pick) in self.pieces.iter().zip(picks) {
            by_source[piece.source].insert(piece.key, pick);
        }
        by_source
    }

    fn square(&mut self, place: [i64; 2]) -> &mut Square {
        self.squares
            .entry(place)
            .or_insert_with(|| Box::new([Best { score: f64::INFINITY, piece: 0, row: 0 }; _]))
    }

    fn check_memory(&self) -> Result<()> {
        if self.squares.len() as u64 * SQUARE_BYTES > self.memory {
            fail!(
                TooLarge,
                "the thinning cells take more than {} bytes; use larger cells or a region, or raise `memory`",
                Grouped(self.memory)
            );
        }
        Ok(())
    }
}

impl Best {
    fn challenge(&mut self, later: Self) {
        if later.score < self.score {
            *self = later;
        }
    }
}

impl Fold for Contest {
    async fn add(&mut self, folded: Folded, _: &Tally) -> Result<()> {
        let Folded::Candidates(candidates) = folded else { return Ok(()) };
        let piece = self.pieces.len() as u32;
        self.pieces.push(Piece { source: candidates.source, key: candidates.key, points: candidates.points });
        for candidate in candidates.best {
            let [column, row] = candidate.cell.map(|number| (number & ((1 << SIDE_BITS) - 1)) as usize);
            let square = self.square(candidate.cell.map(|number| number >> SIDE_BITS));
            square[row << SIDE_BITS | column].challenge(Best {
                score: candidate.score,
                piece,
                row: candidate.row as u32,
            });
        }
        self.check_memory()
    }

    fn scratch(&self) -> Self {
        Self::new(self.memory)
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        let before = self.pieces.len() as u32;
        self.pieces.extend(scratch.pieces);
        for (place, theirs) in scratch.squares {
            let pairs = self.square(place).iter_mut().zip(*theirs);
            pairs.for_each(|(ours, theirs)| ours.challenge(Best { piece: theirs.piece + before, ..theirs }));
        }
        self.check_memory()
    }
}
