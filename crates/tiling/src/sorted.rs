//! A run's points, as workers have sorted them into squares.

use std::{collections::BTreeMap, ops::Range};

use rustc_hash::FxHashMap;
use swathe_core::{Host, Result};
use swathe_points::tile::{Census, JOIN_BLOCK_BITS, SortedPiece, Sorter, Square, Survey, add_to_numbers};
use swathe_spill::budget::Budget;

use crate::{
    PieceId,
    store::{Store, StoredRun},
};

pub struct SortedPoints<'a, H: Host> {
    pub(crate) sorter: Sorter,
    pub(crate) budget: Budget,
    pub(crate) store: Store<'a, H>,
    /// Squares of different levels may overlap.
    pub(crate) squares: BTreeMap<Square, Vec<StoredRun<'a, H>>>,
    /// The numbers of each piece's rows.
    pub(crate) pieces: FxHashMap<PieceId, Range<u64>>,
    next_number: u64,
    census: Census,
}

impl<'a, H: Host> SortedPoints<'a, H> {
    pub fn new(host: &'a H, sorter: Sorter, budget: Budget) -> Self {
        Self::in_store(Store::new(host, budget.tile_store()), sorter, budget, 0)
    }

    fn in_store(store: Store<'a, H>, sorter: Sorter, budget: Budget, next_number: u64) -> Self {
        let (squares, pieces, census) = Default::default();
        Self { sorter, budget, store, squares, pieces, next_number, census }
    }

    pub async fn add(
        &mut self,
        id: PieceId,
        SortedPiece { mut sorted, rows, census }: SortedPiece,
    ) -> Result<()> {
        let (first, mut start) = (self.next_number, 0);
        for run in &sorted.runs {
            add_to_numbers(&mut sorted.bytes[start..], first);
            start += run.bytes as usize;
        }
        self.next_number += u64::from(rows).next_multiple_of(1 << JOIN_BLOCK_BITS);
        self.pieces.insert(id, first..first + u64::from(rows));
        self.census.add(census);
        for (square, run) in self.store.put_runs(sorted).await? {
            self.squares.entry(square).or_default().push(run);
        }
        Ok(())
    }

    /// An empty set for the next source, which can be dropped if that source fails.
    pub fn for_next_source(&self) -> Self {
        Self::in_store(self.store.share(), self.sorter.clone(), self.budget, self.next_number)
    }

    /// Takes in the set that [`for_next_source`](Self::for_next_source) last gave.
    pub fn absorb(&mut self, source: Self) {
        for (square, mut runs) in source.squares {
            self.squares.entry(square).or_default().append(&mut runs);
        }
        self.pieces.extend(source.pieces);
        self.next_number = source.next_number;
        self.census.add(source.census);
    }

    pub fn survey(&self) -> Survey {
        self.census.clone().survey()
    }
}
