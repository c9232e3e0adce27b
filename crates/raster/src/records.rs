//! A [`Partial`]'s cells as records of bytes, square by square, for a grid that does not stay in memory.

use crate::{
    Partial, Statistic,
    statistic::{RANK, specialised},
};

/// Cells along the side of a square, so that a byte each tells a cell's column and row within it.
pub const SQUARE_SIDE: usize = 1 << u8::BITS;
const PLACE_BYTES: usize = 2;

/// The first cell of the square that holds a cell.
#[inline(always)]
pub fn square_of([col, row]: [i64; 2]) -> [i64; 2] {
    [col & -(SQUARE_SIDE as i64), row & -(SQUARE_SIDE as i64)]
}

#[inline(always)]
fn record_bytes(statistic: Statistic) -> usize {
    PLACE_BYTES + statistic.width() * size_of::<f64>()
}

impl Partial {
    /// Gives `take` all but the first `skipped` cells, in order, as runs of records that share a square.
    pub fn to_records(&self, skipped: usize, take: &mut dyn FnMut([i64; 2], &[u8])) {
        let statistic = self.statistic;
        specialised!(statistic => self.write_records(statistic, skipped, take));
    }

    #[inline(always)]
    fn write_records(&self, statistic: Statistic, skipped: usize, take: &mut dyn FnMut([i64; 2], &[u8])) {
        const RUN_RECORDS: usize = 256;
        let length = record_bytes(statistic);
        let (mut run, mut filled, mut square) = (vec![0; RUN_RECORDS * length], 0, [0; 2]);
        for (place, sums) in self.places().zip(self.sums.chunks_exact(statistic.width())).skip(skipped) {
            if filled == run.len() || filled > 0 && square_of(place) != square {
                take(square, &run[..std::mem::take(&mut filled)]);
            }
            let (head, rest) = run[filled..filled + length].split_at_mut(PLACE_BYTES);
            head.copy_from_slice(&place.map(|along| along as u8));
            rest.as_chunks_mut().0.iter_mut().zip(sums).for_each(|(bytes, sum)| *bytes = sum.to_ne_bytes());
            (filled, square) = (filled + length, square_of(place));
        }
        if filled > 0 {
            take(square, &run[..filled]);
        }
    }
}

/// The place and the sums of each record of the square that begins at `corner`. Sums past the width are zero.
#[inline(always)]
pub(crate) fn read_records(
    records: &[u8],
    statistic: Statistic,
    corner: [i64; 2],
) -> impl Iterator<Item = ([i64; 2], [f64; RANK + 1])> {
    records.chunks_exact(record_bytes(statistic)).map(move |record| {
        let mut sums = [0.0; RANK + 1];
        let stored = record[PLACE_BYTES..].as_chunks().0;
        sums.iter_mut().zip(stored).for_each(|(sum, bytes)| *sum = f64::from_ne_bytes(*bytes));
        ([corner[0] + i64::from(record[0]), corner[1] + i64::from(record[1])], sums)
    })
}
