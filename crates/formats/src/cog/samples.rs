//! Converts heights or shades, with NaN for an empty cell, to the samples of COG tiles.

use swathe_core::Result;

use super::{Samples, TILE_SIDE, compress_tile, tile::compress_levels};

impl Samples {
    /// Compresses one row of tiles, from west to east. `cells` is `width` wide and at most one tile high.
    pub fn compress_row(self, cells: &[f32], width: usize) -> Result<Vec<Vec<u8>>> {
        let compress = |left: usize| {
            let rows = cells.chunks_exact(width).map(|row| &row[left..width.min(left + TILE_SIDE)]);
            match self {
                Self::Levels | Self::Colors => compress_levels(&tile(rows, level)),
                Self::Floats { nodata } => compress_tile(tile(rows, stored(nodata)).as_flattened()),
            }
        };
        (0..width).step_by(TILE_SIDE).map(compress).collect()
    }
}

/// Shades from 0 to 255 as bytes. An empty cell is 0.
pub fn levels(cells: &[f32]) -> Vec<u8> {
    cells.iter().copied().map(level).collect()
}

/// Converts rows to one tile, padded with empty cells.
fn tile<'a, T: Copy>(rows: impl Iterator<Item = &'a [f32]>, convert: impl Fn(f32) -> T) -> Vec<T> {
    let mut tile = vec![convert(f32::NAN); TILE_SIDE * TILE_SIDE];
    for (to, row) in tile.chunks_exact_mut(TILE_SIDE).zip(rows) {
        to.iter_mut().zip(row).for_each(|(to, &cell)| *to = convert(cell));
    }
    tile
}

/// Adding 2^23 leaves the nearest integer in the low bits, and vectorises where a cast does not.
#[inline]
fn level(cell: f32) -> u8 {
    (if cell > 0.0 { cell } else { 0.0 } + (1 << 23) as f32).to_bits() as u8
}

/// Returns a function that encodes a cell. GDAL treats any value within four epsilons of `nodata` as empty, so a real
/// height that close is nudged away.
fn stored(nodata: f32) -> impl Fn(f32) -> [u8; 4] {
    let margin = nodata.abs() * (5.0 * f32::EPSILON);
    let beside = if nodata > 0.0 { (nodata - margin).next_down() } else { (nodata + margin).next_up() };
    move |z| {
        let apart = if (z - nodata).abs() <= margin { beside } else { z };
        if z.is_nan() { nodata } else { apart }.to_le_bytes()
    }
}
