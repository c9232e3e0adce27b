//! Finding the values that have given ranks, counted from 0 in ascending order. No value is NaN or -0.

use std::cmp::Ordering;

/// Each pass of a [`RankSearch`] settles so many bits of the answer.
const DIGIT_BITS: u32 = 8;
const SIGN: u64 = 1 << 63;

/// Moves the values of `ranks`, which ascend, to the places that sorting would give them. The first value has the rank
/// `first`.
pub fn select(values: &mut [f64], first: u64, ranks: &[u64]) {
    if let (lower, [rank, higher @ ..]) = ranks.split_at(ranks.len() / 2) {
        let ascending = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or(Ordering::Equal);
        let (below, _, above) = values.select_nth_unstable_by((rank - first) as usize, ascending);
        select(below, first, lower);
        select(above, rank + 1, higher);
    }
}

/// A radix selection, for values that are too many to hold and are read several times.
pub struct RankSearch {
    /// Among the values that begin with `prefix`.
    rank: u64,
    prefix: u64,
    settled_bits: u32,
    /// How many of those values have each next digit.
    counts: Vec<u64>,
}

impl RankSearch {
    pub fn new(rank: u64) -> Self {
        Self { rank, prefix: 0, settled_bits: 0, counts: vec![0; 1 << DIGIT_BITS] }
    }

    pub fn add(&mut self, values: &[f64]) {
        let shift = u64::BITS - self.settled_bits - DIGIT_BITS;
        for digits in values.iter().map(|&value| sortable(value) >> shift) {
            if digits >> DIGIT_BITS == self.prefix {
                self.counts[digits as usize % (1 << DIGIT_BITS)] += 1;
            }
        }
    }

    /// Returns the value, once enough passes have found it.
    pub fn end_pass(&mut self) -> Option<f64> {
        let mut digit = 0;
        while self.rank >= self.counts[digit] {
            self.rank -= self.counts[digit];
            digit += 1;
        }
        self.counts.fill(0);
        self.prefix = self.prefix << DIGIT_BITS | digit as u64;
        self.settled_bits += DIGIT_BITS;
        let bits = if self.prefix & SIGN == 0 { !self.prefix } else { self.prefix ^ SIGN };
        (self.settled_bits == u64::BITS).then(|| f64::from_bits(bits))
    }
}

/// An integer that sorts as the value does.
fn sortable(value: f64) -> u64 {
    if value < 0.0 { !value.to_bits() } else { value.to_bits() | SIGN }
}
