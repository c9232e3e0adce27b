//! Compresses one tile's cells.
//!
//! The floating-point predictor shrinks a smooth surface, but spreads each gap and each repeated value over four
//! planes, and so can double a sparse grid. A directory has one predictor for all its tiles. Each tile therefore
//! estimates what the predictor would save, and the sum of the estimates decides.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail, vectorized};

use super::deflate::{deflate, deflate_runs};
use crate::{inflate::inflate_whole, predictor};

/// Cells along a tile's side.
pub const TILE_SIDE: usize = 256;
/// How many of a tile's rows are compressed both ways, for the estimate.
const SAMPLE_ROWS: usize = 16;
/// The level for cells that repeat themselves, such as sparse counts, where the deepest search pays.
pub const THOROUGH: u8 = 9;

/// A little-endian `f32`.
pub type Word = [u8; 4];
pub type Row = [Word; TILE_SIDE];

/// A compressed tile.
#[derive(Serialize, Deserialize)]
pub struct Tile {
    /// The zlib stream.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Whether the cells went through the predictor.
    pub is_predicted: bool,
    /// About how many bytes the predictor saves. It depends on the cells alone.
    pub saving: i64,
}

/// What a tile of floats is likely to take, without the predictor and with it.
struct Estimate {
    filled: usize,
    bytes: [usize; 2],
}

/// Compresses a tile of floats, with the predictor if `predicts` holds for its saving.
pub fn compress_floats(rows: &[Row], empty: Word, predicts: &dyn Fn(i64) -> bool) -> Tile {
    let estimate = Estimate::of(rows, empty);
    let saving = estimate.bytes[0] as i64 - estimate.bytes[1] as i64;
    let is_predicted = predicts(saving);
    Tile { bytes: encode(rows, is_predicted, estimate.level(is_predicted)), is_predicted, saving }
}

/// The cells of a tile from [`compress_floats`].
pub fn decompress_floats(bytes: &[u8], is_predicted: bool) -> Result<Vec<Row>> {
    let mut rows = vec![[[0; 4]; TILE_SIDE]; TILE_SIDE];
    let all = rows.as_flattened_mut().as_flattened_mut();
    if inflate_whole(bytes, all) != Some(all.len()) {
        fail!(Internal, "a tile changed while it waited to be written");
    }
    let mut planes = Vec::new();
    for row in rows.iter_mut().filter(|_| is_predicted) {
        let stored = *row;
        predictor::restore(stored.as_flattened(), 1, &mut planes, row);
    }
    Ok(rows)
}

/// Applies TIFF's horizontal predictor and DEFLATE to a tile of bytes.
pub fn compress_levels(rows: &[[u8; TILE_SIDE]]) -> Result<Tile> {
    let mut predicted = Vec::with_capacity(size_of_val(rows));
    for row in rows {
        predicted.push(row[0]);
        predicted.extend(row[1..].iter().zip(row).map(|(level, left)| level.wrapping_sub(*left)));
    }
    Ok(Tile { bytes: deflate_runs(&predicted)?, is_predicted: true, saving: 0 })
}

pub fn encode(rows: &[Row], is_predicted: bool, level: u8) -> Vec<u8> {
    if !is_predicted {
        return deflate(rows.as_flattened().as_flattened(), level);
    }
    let (mut predicted, mut planes) = (vec![[0; size_of::<Row>()]; rows.len()], Vec::new());
    vectorized(
        #[inline(always)]
        || {
            for (row, differences) in rows.iter().zip(&mut predicted) {
                predictor::predict(row, &mut planes, differences);
            }
        },
    );
    deflate(predicted.as_flattened(), level)
}

impl Estimate {
    fn of(rows: &[Row], empty: Word) -> Self {
        let (mut filled, mut edges, mut used_rows) = (0, 0, Vec::with_capacity(rows.len()));
        vectorized(
            #[inline(always)]
            || {
                let is_filled = |cell: &Word| u32::from_ne_bytes(*cell) != u32::from_ne_bytes(empty);
                for row in rows {
                    let count = row.iter().map(|cell| u32::from(is_filled(cell))).sum::<u32>() as usize;
                    let pairs = row.iter().zip(&row[1..]);
                    edges +=
                        pairs.map(|(a, b)| u32::from(is_filled(a) != is_filled(b))).sum::<u32>() as usize;
                    filled += count;
                    used_rows.extend((count > 0).then_some((row, count)));
                }
            },
        );
        // Scattered cells need no trial. In real surveys, the predictor costs about two bytes at each edge of a gap.
        if 4 * edges >= 3 * filled {
            return Self { filled, bytes: [3 * filled, 3 * filled + 2 * edges] };
        }
        let middle = used_rows[used_rows.len().saturating_sub(SAMPLE_ROWS) / 2..].iter().take(SAMPLE_ROWS);
        let (sample, sampled): (Vec<Row>, Vec<usize>) = middle.map(|&(row, count)| (*row, count)).unzip();
        let sampled: usize = sampled.iter().sum();
        let [plain, predicted] =
            [false, true].map(|is_predicted| encode(&sample, is_predicted, 1).len() * filled / sampled);
        // Under three bytes a cell, values repeat, and a whole tile has more earlier values to match than its sample.
        let repeats = ((3 * filled).saturating_sub(plain) / 2).min(plain / 10);
        Self { filled, bytes: [plain - repeats, predicted] }
    }

    /// The fastest level that comes near the size of the slow ones. Noise has no matches for a search to find.
    fn level(&self, is_predicted: bool) -> u8 {
        let quarter_bytes_per_cell = 4 * self.bytes[usize::from(is_predicted)] / self.filled.max(1);
        match quarter_bytes_per_cell {
            0 => THOROUGH,
            1..4 => 7,
            4..7 => 4,
            _ if is_predicted => 1,
            _ if self.filled < TILE_SIDE * TILE_SIDE / 5 => 4,
            _ => 2,
        }
    }
}
