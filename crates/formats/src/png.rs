//! Writing PNG from bands of rows that are compressed apart, so that workers can share the job.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use zlib_rs::{
    Deflate, DeflateConfig, DeflateFlush, Strategy,
    adler32::{adler32, adler32_combine},
    crc32::crc32,
};

/// PNG's Sub filter, which subtracts the pixel to the left and so needs no other row.
const SUB: u8 = 1;
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];
/// An empty DEFLATE block that is marked as the last.
const LAST_BLOCK: [u8; 2] = [0x03, 0x00];

/// Whole rows, compressed.
#[derive(Serialize, Deserialize)]
pub struct Rows {
    #[serde(with = "serde_bytes")]
    chunk: Vec<u8>,
    adler: u32,
    length: u64,
}

impl Rows {
    /// Compresses one band of grey levels or the four of colours, each with `width` levels to a row.
    pub fn compress(mut bands: Vec<Vec<u8>>, width: usize) -> Result<Self> {
        let count = bands.len();
        let levels = match &bands[..] {
            [red, green, blue, opacity] => {
                (0..red.len()).flat_map(|at| [red[at], green[at], blue[at], opacity[at]]).collect()
            }
            _ => bands.swap_remove(0),
        };
        let mut filtered = Vec::with_capacity(levels.len() + levels.len() / width);
        for row in levels.chunks_exact(width * count) {
            filtered.push(SUB);
            filtered.extend(&row[..count]);
            filtered.extend(row[count..].iter().zip(row).map(|(level, left)| level.wrapping_sub(*left)));
        }
        let config = DeflateConfig { strategy: Strategy::Rle, window_bits: -15, ..DeflateConfig::default() };
        let (mut deflate, mut blocks) =
            (Deflate::new_with_config(config), vec![0; zlib_rs::compress_bound(filtered.len()) + 16]);
        // A flush ends on a whole byte without ending the stream, so bands can be joined.
        let flushed = deflate.compress(&filtered, &mut blocks, DeflateFlush::SyncFlush);
        if flushed.is_err() || deflate.total_out() == blocks.len() as u64 {
            fail!(Internal, "cannot deflate rows: {flushed:?}");
        }
        let chunk = chunk(b"IDAT", &blocks[..deflate.total_out() as usize]);
        Ok(Self { chunk, adler: adler32(1, &filtered), length: filtered.len() as u64 })
    }
}

/// Produces the bytes of an 8-bit image: in colours with their opacity, or in greys of which 0 is transparent.
pub struct PngWriter {
    adler: u32,
}

impl PngWriter {
    /// Returns a writer and the first bytes of the file.
    pub fn new([width, height]: [u32; 2], is_in_color: bool) -> (Self, Vec<u8>) {
        let (color_type, transparent) =
            if is_in_color { (6, Vec::new()) } else { (0, chunk(b"tRNS", &[0, 0])) };
        let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, color_type, 0, 0, 0]].concat();
        let chunks = [chunk(b"IHDR", &header), transparent, chunk(b"IDAT", &ZLIB_HEADER)];
        (Self { adler: 1 }, [&b"\x89PNG\r\n\x1a\n"[..], &chunks.concat()].concat())
    }

    /// Takes the next rows, and returns the file's next bytes.
    pub fn append(&mut self, rows: Rows) -> Vec<u8> {
        self.adler = adler32_combine(self.adler, rows.adler, rows.length);
        rows.chunk
    }

    /// Returns the file's last bytes.
    pub fn finish(self) -> Vec<u8> {
        [chunk(b"IDAT", &[&LAST_BLOCK[..], &self.adler.to_be_bytes()].concat()), chunk(b"IEND", &[])].concat()
    }
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32).to_be_bytes(), kind, data, &crc32(crc32(0, kind), data).to_be_bytes()].concat()
}
