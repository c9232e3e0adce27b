//! Converts heights or shades, with NaN for an empty cell, to the samples of COG tiles.

use swathe_core::{Result, deferred_in_unit, fail, vectorized};

use super::{
    Samples, TILE_SIDE, Tile,
    deflate::deflate,
    tile::{THOROUGH, Word, compress_floats, compress_levels, decompress_floats, encode},
};

/// Flags come in runs, which a shallow search finds.
const FLAGS_LEVEL: u8 = 2;

impl Samples {
    /// Cells travel as `f32`, which holds whole numbers of this many bits.
    pub const MAX_FLAGS: usize = f32::MANTISSA_DIGITS as usize;

    /// Compresses one row of tiles from west to east, in a unit. `cells` is `width` wide and at most one tile high. A
    /// tile whose cells are all empty is `None`.
    ///
    /// `saving` is the sum over the level's tiles so far, from which the level's predictor is guessed.
    pub fn compress_row(self, cells: &[f32], width: usize, saving: i64) -> Result<Vec<Option<Tile>>> {
        let compress = |left: usize| {
            let rows = cells.chunks_exact(width).map(|row| &row[left..width.min(left + TILE_SIDE)]);
            if rows.clone().all(|row| row.iter().fold(true, |all, cell| all & cell.is_nan())) {
                return Ok(None);
            }
            Ok(Some(match self {
                Self::Levels | Self::Colors => deferred_in_unit(|| compress_levels(&tile(rows, level)))?,
                Self::Flags => deferred_in_unit(|| {
                    let bytes = encode(&tile(rows, |flags| (flags as u32).to_le_bytes()), false, FLAGS_LEVEL);
                    Ok(Tile { bytes, is_predicted: false, saving: 0 })
                })?,
                Self::Floats { nodata } => {
                    compress_floats(&tile(rows, stored(nodata)), nodata.to_le_bytes(), &|own| {
                        saving + own > 0
                    })
                }
            }))
        };
        (0..width).step_by(TILE_SIDE).map(compress).collect()
    }

    /// Whether a level has the predictor, if that saves `saving` bytes over all its tiles.
    pub fn predicts(self, saving: i64) -> bool {
        saving > 0 || matches!(self, Self::Levels | Self::Colors)
    }

    /// Compresses a tile again where the guess was wrong, giving the bytes that the right guess would have given.
    pub fn switch_predictor(self, bytes: &[u8], was_predicted: bool) -> Result<Tile> {
        let Self::Floats { nodata } = self else { fail!(Internal, "tiles of bytes are always predicted") };
        Ok(compress_floats(&decompress_floats(bytes, was_predicted)?, nodata.to_le_bytes(), &|_| {
            !was_predicted
        }))
    }

    /// A compressed tile of empty cells.
    pub fn empty_tile(self, is_predicted: bool) -> Vec<u8> {
        match self {
            Self::Levels | Self::Colors => deflate(&vec![0; TILE_SIDE * TILE_SIDE], THOROUGH),
            Self::Flags => deflate(&vec![0; TILE_SIDE * TILE_SIDE * size_of::<u32>()], THOROUGH),
            Self::Floats { nodata } => {
                encode(&vec![[nodata.to_le_bytes(); TILE_SIDE]; TILE_SIDE], is_predicted, THOROUGH)
            }
        }
    }
}

/// Shades from 0 to 255 as bytes. An empty cell is 0.
pub fn levels(cells: &[f32]) -> Vec<u8> {
    cells.iter().copied().map(level).collect()
}

/// Converts rows to one tile, padded with empty cells.
fn tile<'a, T: Copy>(
    rows: impl Iterator<Item = &'a [f32]>,
    convert: impl Fn(f32) -> T,
) -> Vec<[T; TILE_SIDE]> {
    let mut tile = vec![[convert(f32::NAN); TILE_SIDE]; TILE_SIDE];
    vectorized(
        #[inline(always)]
        || {
            for (to, row) in tile.iter_mut().zip(rows) {
                for (to, &cell) in to.iter_mut().zip(row) {
                    *to = convert(cell);
                }
            }
        },
    );
    tile
}

/// Adding 2^23 leaves the nearest integer in the low bits, and vectorises where a cast does not.
#[inline]
fn level(cell: f32) -> u8 {
    (if cell > 0.0 { cell } else { 0.0 } + (1 << 23) as f32).to_bits() as u8
}

/// Returns a function that encodes a cell. GDAL treats any value within four epsilons of `nodata` as empty, so a real
/// height that close is nudged away.
fn stored(nodata: f32) -> impl Fn(f32) -> Word {
    let margin = nodata.abs() * (5.0 * f32::EPSILON);
    let beside = if nodata > 0.0 { (nodata - margin).next_down() } else { (nodata + margin).next_up() };
    move |z| {
        let apart = if (z - nodata).abs() <= margin { beside } else { z };
        if z.is_nan() { nodata } else { apart }.to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOATS: Samples = Samples::Floats { nodata: -9999.0 };

    /// A slope with `noise` metres of noise, of which the fraction `fill` has values.
    fn slope(random: &mut fastrand::Rng, [width, height]: [usize; 2], fill: f32, noise: f32) -> Vec<f32> {
        let cell = |at: usize| match random.f32() < fill {
            true => 300.0 + (at % width) as f32 / 70.3 + (at / width) as f32 / 9.1 + noise * random.f32(),
            false => f32::NAN,
        };
        (0..width * height).map(cell).collect()
    }

    fn compress(cells: &[f32], width: usize, saving: i64) -> Tile {
        FLOATS.compress_row(cells, width, saving).unwrap().swap_remove(0).unwrap()
    }

    #[test]
    fn a_tile_takes_the_predictor_only_where_that_is_smaller() {
        let mut random = fastrand::Rng::with_seed(1);
        for (fill, is_predicted) in [(1.0, true), (0.99, true), (0.4, false), (0.02, false)] {
            let tile = compress(&slope(&mut random, [TILE_SIDE; 2], fill, 0.05), TILE_SIDE, 0);
            let other = FLOATS.switch_predictor(&tile.bytes, tile.is_predicted).unwrap();
            assert_eq!(tile.is_predicted, is_predicted, "{fill}");
            assert!(tile.bytes.len() < other.bytes.len(), "{fill}");
        }
    }

    #[test]
    fn the_guess_and_earlier_tiles_change_no_byte() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..12 {
            let size = [random.usize(20..=TILE_SIDE), random.usize(1..=TILE_SIDE)];
            let (fill, noise) = (0.2 + random.f32(), random.f32().powi(8));
            let cells = slope(&mut random, size, fill, noise);
            let [plain, predicted] = [-1 << 40, 1 << 40].map(|saving| compress(&cells, size[0], saving));
            assert_eq!(plain.saving, predicted.saving);
            assert_eq!(FLOATS.switch_predictor(&predicted.bytes, true).unwrap().bytes, plain.bytes);
            assert_eq!(FLOATS.switch_predictor(&plain.bytes, false).unwrap().bytes, predicted.bytes);
        }
    }

    #[test]
    fn an_empty_tile_is_not_compressed() {
        let mut cells = [f32::NAN; 2 * TILE_SIDE + 1];
        cells[TILE_SIDE] = 1.0;
        let tiles = FLOATS.compress_row(&cells, cells.len(), 0).unwrap();
        assert!(matches!(tiles[..], [None, Some(_), None]));
    }
}
