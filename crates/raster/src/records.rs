//! A [`Partial`]'s cells as records of bytes, square by square, for a grid that does not stay in memory.

use swathe_core::Window;

use crate::{Partial, Statistic};

/// Cells along the side of a square, so that a byte each tells a cell's column and row within it.
pub const SQUARE_SIDE: usize = 1 << u8::BITS;
const PLACE_BYTES: usize = 2;

/// The first cell of the square that holds a cell.
#[inline(always)]
pub fn square_of([col, row]: [i64; 2]) -> [i64; 2] {
    [col & -(SQUARE_SIDE as i64), row & -(SQUARE_SIDE as i64)]
}

fn record_bytes(statistic: Statistic) -> usize {
    PLACE_BYTES + statistic.width() * size_of::<f64>()
}

impl Partial {
    /// Gives `take` all but the first `skipped` cells, in order, as runs of records that share a square.
    pub fn to_records(&self, skipped: usize, take: &mut dyn FnMut([i64; 2], &[u8])) {
        const RUN_RECORDS: usize = 256;
        let length = record_bytes(self.statistic);
        let (mut run, mut filled, mut square) = (vec![0; RUN_RECORDS * length], 0, [0; 2]);
        for (place, sums) in self.cells().skip(skipped) {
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

    /// The cells within `window`, of the records of the square that begins at `corner`.
    pub fn from_records(records: &[u8], statistic: Statistic, corner: [i64; 2], window: Window) -> Self {
        let (mut partial, columns, rows) = (Self::new(statistic, window), window.range(0), window.range(1));
        for record in records.chunks_exact(record_bytes(statistic)) {
            let place = [corner[0] + i64::from(record[0]), corner[1] + i64::from(record[1])];
            if columns.contains(&place[0]) && rows.contains(&place[1]) {
                partial
                    .push(place, record[PLACE_BYTES..].as_chunks().0.iter().copied().map(f64::from_ne_bytes));
            }
        }
        partial
    }
}
