//! Compresses one tile's cells.

use swathe_core::{Result, fail};
use zlib_rs::{DeflateConfig, ReturnCode, Strategy};

/// Cells along a tile's side.
pub const TILE_SIDE: usize = 256;

/// Applies TIFF's floating-point predictor and DEFLATE to a tile of little-endian `f32`.
pub fn compress_tile(cells: &[u8]) -> Result<Vec<u8>> {
    const ROW: usize = TILE_SIDE * 4;
    let mut predicted = vec![0; cells.len()];
    for (row, differences) in cells.as_chunks::<ROW>().0.iter().zip(predicted.as_chunks_mut::<ROW>().0) {
        // Group the bytes by significance, most significant first, after a leading zero.
        let mut planes = [0; ROW + 1];
        for (plane, bytes) in planes[1..].as_chunks_mut::<TILE_SIDE>().0.iter_mut().enumerate() {
            for (byte, cell) in bytes.iter_mut().zip(row.as_chunks().0) {
                *byte = (u32::from_le_bytes(*cell) >> (24 - 8 * plane)) as u8;
            }
        }
        for (at, difference) in differences.iter_mut().enumerate() {
            *difference = planes[at + 1].wrapping_sub(planes[at]);
        }
    }
    deflate(&predicted)
}

/// Applies TIFF's horizontal predictor and DEFLATE to a tile of bytes.
pub fn compress_levels(cells: &[u8]) -> Result<Vec<u8>> {
    let mut predicted = Vec::with_capacity(cells.len());
    for row in cells.as_chunks::<TILE_SIDE>().0 {
        predicted.push(row[0]);
        predicted.extend(row[1..].iter().zip(row).map(|(level, left)| level.wrapping_sub(*left)));
    }
    deflate(&predicted)
}

fn deflate(predicted: &[u8]) -> Result<Vec<u8>> {
    // Predicted heights hold runs and noise but no repeats, so searching for matches buys nothing.
    // Without the search there is no hash either, and so the bytes are the same on every processor.
    // The highest memory level makes the longest blocks, and so the fewest Huffman trees.
    let config = DeflateConfig { strategy: Strategy::Rle, mem_level: 9, ..DeflateConfig::default() };
    let mut buffer = vec![0; zlib_rs::compress_bound(predicted.len())];
    match zlib_rs::compress_slice(&mut buffer, predicted, config) {
        (compressed, ReturnCode::Ok) => Ok(compressed.to_vec()),
        (_, code) => fail!(Internal, "cannot deflate a tile: {code:?}"),
    }
}
