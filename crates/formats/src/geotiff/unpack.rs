//! Runs in a worker: unpacks the blocks under a window into its bands.

use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Result, Values, deferred_in_unit, fail};

use super::{
    codec::{Codec, Decompressor},
    image::BlockEncoding,
    picture::{self, Shape},
    row::RowDecoder,
};
use crate::{
    raster::{CellWindow, Stored},
    with_numbers,
};

/// What a worker needs to know of a GeoTIFF.
#[derive(Serialize, Deserialize)]
pub struct Unpacker {
    pub(super) image: BlockEncoding,
    pub(super) mask: Option<BlockEncoding>,
    /// The bands to unpack, each with the value that fills its missing (sparse) blocks.
    pub(super) bands: Vec<(usize, f64)>,
}

/// A block or some of its rows. A piece's bytes are those of its parts, end to end.
#[derive(Serialize, Deserialize)]
pub struct BlockPart {
    pub is_mask: bool,
    /// The first band in the block.
    pub band: usize,
    /// The cells that the part covers, including any columns of padding.
    pub area: CellWindow,
    pub length: usize,
    /// For a part that is still compressed, the most rows that it may hold, including padding.
    pub packed_rows: Option<u32>,
}

impl Unpacker {
    #[inline(never)]
    pub(crate) fn unpack(&self, window: CellWindow, parts: &[BlockPart], mut bytes: &[u8]) -> Result<Stored> {
        let cells = window.cells() as usize;
        let mut bands: Vec<_> =
            self.bands.iter().map(|&(_, fill)| filled(self.image.number, fill, cells)).collect();
        let mut mask = self.mask.as_ref().map(|_| vec![0_u8; cells]);
        let mut decoders =
            [Some(&self.image), self.mask.as_ref()].map(|encoding| encoding.map(BlockDecoder::new));
        let mut rows = RowDecoder::default();
        for part in parts {
            let (Some(decoder), Some(wanted), Some(stored)) = (
                &mut decoders[usize::from(part.is_mask)],
                part.area.overlap(&window),
                bytes.split_off(..part.length),
            ) else {
                fail!(Internal, "a part of a TIFF does not belong to its piece");
            };
            let encoding = decoder.encoding;
            let block = decoder.decode(part, stored).map_err(|error| in_block(error, encoding, part.area))?;
            let mut targets: Vec<(usize, &mut [u8])> = match &mut mask {
                Some(mask) if part.is_mask => vec![(0, mask)],
                _ => (self.bands.iter().map(|(band, _)| band).zip(&mut bands))
                    .filter(|(band, _)| (part.band..part.band + encoding.interleaved).contains(band))
                    .map(|(band, values)| (band - part.band, values.as_bytes_mut()))
                    .collect(),
            };
            let (size, row_bytes) = (encoding.number.size(), encoding.row_bytes(part.area.size[0]) as usize);
            let from_edge =
                |outer: CellWindow| [0, 1].map(|axis| (wanted.first[axis] - outer.first[axis]) as usize);
            let ([block_column, block_row], [column, first_row]) = (from_edge(part.area), from_edge(window));
            let stored_rows = block.chunks_exact(row_bytes).skip(block_row).take(wanted.size[1] as usize);
            for (stored, row) in stored_rows.zip(first_row..) {
                let numbers = rows.decode(encoding, stored, part.area.size[0] as usize);
                let start = (row * window.size[0] as usize + column) * size;
                for (sample, cells) in &mut targets {
                    let from = &numbers[(block_column * encoding.interleaved + *sample) * size..];
                    pick(
                        from,
                        &mut cells[start..][..wanted.size[0] as usize * size],
                        size,
                        encoding.interleaved,
                    );
                }
            }
        }
        let mask = mask.map(|mask| mask.iter().map(|&shown| shown != 0).collect());
        Ok(Stored { bands, mask, band_masks: Vec::new() })
    }
}

/// Says which block `error` is about.
pub fn in_block(error: swathe_core::Error, encoding: &BlockEncoding, area: CellWindow) -> swathe_core::Error {
    let ([column, row], codec) = (area.first, encoding.codec.name());
    error.within(format_args!("the {codec} block at column {column}, row {row} cannot be read"))
}

fn filled(number: NumberType, value: f64, cells: usize) -> Values {
    let mut values = number.zeros(0);
    with_numbers!(&mut values, numbers => numbers.resize(cells, value as _));
    values
}

/// Copies every `stride`th number of `size` bytes.
fn pick(from: &[u8], to: &mut [u8], size: usize, stride: usize) {
    fn words<const N: usize>(from: &[u8], to: &mut [u8], stride: usize) {
        let from = from.as_chunks::<N>().0;
        to.as_chunks_mut::<N>()
            .0
            .iter_mut()
            .enumerate()
            .for_each(|(index, word)| *word = from[index * stride]);
    }
    match size {
        _ if stride == 1 => to.copy_from_slice(&from[..to.len()]),
        1 => words::<1>(from, to, stride),
        2 => words::<2>(from, to, stride),
        4 => words::<4>(from, to, stride),
        _ => words::<8>(from, to, stride),
    }
}

/// Decodes blocks, reusing its state from one to the next, since strips can be very short.
struct BlockDecoder<'a> {
    encoding: &'a BlockEncoding,
    decompressor: Option<Decompressor>,
    block: Vec<u8>,
}

impl<'a> BlockDecoder<'a> {
    fn new(encoding: &'a BlockEncoding) -> Self {
        Self { encoding, decompressor: Decompressor::new(&encoding.codec), block: Vec::new() }
    }

    /// Returns the part's rows, uncompressed. Rows of padding may follow them.
    fn decode<'b>(&'b mut self, part: &BlockPart, stored: &'b [u8]) -> Result<&'b [u8]> {
        let Some(most_rows) = part.packed_rows else { return Ok(stored) };
        let [width, height] = part.area.size.map(|side| side as usize);
        let shape =
            Shape { width, heights: [height, most_rows as usize], samples: self.encoding.interleaved };
        let row_bytes = self.encoding.row_bytes(part.area.size[0]) as usize;
        if let Some(decompressor) = &mut self.decompressor {
            self.block.resize(row_bytes * most_rows as usize, 0);
            let length = decompressor.whole(stored, &mut self.block)?;
            self.block.truncate(length);
        } else {
            self.block = match &self.encoding.codec {
                Codec::Jpeg { tables, is_ycbcr } => {
                    deferred_in_unit(|| picture::jpeg(stored, tables, *is_ycbcr, shape))?
                }
                Codec::Lerc(wrapper) => {
                    deferred_in_unit(|| picture::lerc(stored, wrapper, self.encoding.number, shape))?
                }
                _ => deferred_in_unit(|| picture::webp(stored, shape))?,
            };
        }
        if self.block.len() < row_bytes * height {
            fail!(Damaged, "it ends after {} of its {height} rows", self.block.len() / row_bytes);
        }
        Ok(&self.block)
    }
}
