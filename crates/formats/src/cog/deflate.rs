//! The DEFLATE streams of tiles. The same cells give the same bytes on every processor.

use std::cell::RefCell;

use sirocco::{
    Format,
    deflate::{Encoder, Flush, Level, TABLES_LEN, compress_bound},
};
use swathe_core::{Result, fail};
use zlib_rs::{DeflateConfig, ReturnCode, Strategy};

thread_local! {
    /// The encoder's tables and its output. Clearing new ones would take longer than compressing a sample does.
    static BUFFERS: RefCell<(Vec<u16>, Vec<u8>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

/// Compresses `bytes` at one of zlib's levels.
pub fn deflate(bytes: &[u8], level: u8) -> Vec<u8> {
    BUFFERS.with_borrow_mut(|(tables, output)| {
        tables.resize(TABLES_LEN, 0);
        output.resize(output.len().max(compress_bound(Format::Zlib, bytes.len())), 0);
        let mut encoder = Encoder::with_tables(Format::Zlib, Level::new(level), &mut tables[..]);
        encoder.compress(bytes, output, Flush::Finish).output.to_vec()
    })
}

/// Compresses bytes that hold runs and noise but no repeats, where a search for matches would only find bad ones.
pub fn deflate_runs(bytes: &[u8]) -> Result<Vec<u8>> {
    // The highest memory level makes the longest blocks, and so the fewest Huffman trees.
    let config = DeflateConfig { strategy: Strategy::Rle, mem_level: 9, ..DeflateConfig::default() };
    let mut buffer = vec![0; zlib_rs::compress_bound(bytes.len())];
    match zlib_rs::compress_slice(&mut buffer, bytes, config) {
        (compressed, ReturnCode::Ok) => Ok(compressed.to_vec()),
        (_, code) => fail!(Internal, "cannot deflate a tile: {code:?}"),
    }
}
