//! Runs in a worker: unpacks the blocks of an Erdas Imagine raster.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, NumberType, Result, fail};

use super::tree::Fields;
use crate::raster::{CellWindow, Stored};

/// The least value, the number of runs, the offset of the values and the bits of each.
const PACKED_HEADER_BYTES: usize = 13;

/// How a block is stored, and how many of a piece's bytes it has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Block {
    /// It was never written, so its cells are empty.
    Missing,
    Plain(u32),
    Packed(u32),
}

/// Turns blocks into a window of cells.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Unpacker {
    pub(super) number: NumberType,
    /// The bits of a stored cell, which may be fewer than `number` has.
    pub(super) bits: u8,
    pub(super) block: [u32; 2],
}

/// The type that a code stands for, and its stored bits.
pub fn cell_type(code: u16) -> Result<(NumberType, u8)> {
    use NumberType::*;
    match code {
        0..=2 => Ok((U8, 1 << code)),
        3..=10 => {
            let number = [U8, I8, U16, I16, U32, I32, F32, F64][usize::from(code) - 3];
            Ok((number, 8 * number.size() as u8))
        }
        11 | 12 => fail!(Unsupported, "its cells are complex numbers"),
        _ => fail!(Damaged, "{code} is no type of cell"),
    }
}

impl Unpacker {
    pub(super) fn cells(&self) -> usize {
        self.block[0] as usize * self.block[1] as usize
    }

    pub(super) fn plain_bytes(&self) -> u32 {
        (self.cells() as u64 * u64::from(self.bits)).div_ceil(8) as u32
    }

    /// The columns and rows of the blocks that hold `window`.
    pub(super) fn blocks_of(&self, window: CellWindow) -> CellWindow {
        let [columns, rows] = [0, 1].map(|axis| {
            window.first[axis] / self.block[axis]..window.range(axis).end.div_ceil(self.block[axis])
        });
        CellWindow::new(columns, rows)
    }

    /// `bands` has the blocks of each band, row by row, and `bytes` their contents in the same order.
    pub(crate) fn unpack(&self, window: CellWindow, bands: &[Vec<Block>], bytes: &[u8]) -> Result<Stored> {
        let (size, mut bytes, mut buffer) = (self.number.size(), Fields(bytes), Vec::new());
        let mut stored = Stored { bands: Vec::new(), mask: None, band_masks: Vec::new() };
        for blocks in bands {
            let (mut values, mut mask) = (self.number.zeros(window.cells() as usize), None);
            for (&block, place) in blocks.iter().zip(self.blocks_of(window).cut([1, 1])) {
                let first = [0, 1].map(|axis| place.first[axis] * self.block[axis]);
                let Some(part) = window.overlap(&CellWindow { first, size: self.block }) else { continue };
                let cells = match block {
                    Block::Missing => None,
                    Block::Plain(length) if self.bits >= 8 => Some(bytes.take(length as usize)?),
                    Block::Plain(length) => {
                        let packed = bytes.take(length as usize)?;
                        buffer.clear();
                        buffer.extend((0..self.cells()).map(|cell| value_at(packed, cell, self.bits) as u8));
                        Some(&buffer[..])
                    }
                    Block::Packed(length) => {
                        self.expand(bytes.take(length as usize)?, &mut buffer)?;
                        Some(&buffer[..])
                    }
                };
                let width = part.size[0] as usize;
                for row in part.range(1) {
                    let within = |first: [u32; 2], width: u32| {
                        (row - first[1]) as usize * width as usize + (part.first[0] - first[0]) as usize
                    };
                    let (from, to) = (within(first, self.block[0]), within(window.first, window.size[0]));
                    match cells {
                        Some(cells) => values.as_bytes_mut()[to * size..][..width * size]
                            .copy_from_slice(&cells[from * size..][..width * size]),
                        None => mask.get_or_insert_with(|| vec![true; window.cells() as usize])[to..]
                            [..width]
                            .fill(false),
                    }
                }
            }
            stored.bands.push(values);
            stored.band_masks.push(mask);
        }
        Ok(stored)
    }

    /// Undoes ESRI's GRID compression, which stores differences from the least value, in runs or one for each cell.
    /// A float is treated as the integer that has its bits.
    fn expand(&self, packed: &[u8], cells: &mut Vec<u8>) -> Result<()> {
        let damaged = || ErrorCode::Damaged.error("a compressed block is damaged");
        let (size, mut fields) = (self.number.size(), Fields(packed));
        if size > 4 {
            fail!(Unsupported, "its cells of 64 bits are compressed, which the format does not define");
        }
        let (least, runs, offset, [bits]) = (fields.u32()?, fields.u32()?, fields.u32()?, fields.array()?);
        let has_runs = runs != u32::MAX;
        let (count, offset) =
            if has_runs { (runs as usize, offset as usize) } else { (self.cells(), PACKED_HEADER_BYTES) };
        let values = packed.get(offset..).ok_or_else(damaged)?;
        if !matches!(bits, 0 | 1 | 2 | 4 | 8 | 16 | 32)
            || count as u64 * u64::from(bits) > 8 * values.len() as u64
        {
            return Err(damaged());
        }
        cells.resize(self.cells() * size, 0);
        let mut rest = &mut cells[..];
        for index in 0..count {
            let mut length = 1;
            if has_runs {
                // The top two bits of a run's length count its further bytes.
                let [first] = fields.array().map_err(|_| damaged())?;
                let more = fields.take(usize::from(first >> 6)).map_err(|_| damaged())?;
                length = more.iter().fold(usize::from(first & 63), |all, &byte| all << 8 | usize::from(byte));
            }
            let value = least.wrapping_add(value_at(values, index, bits)).to_le_bytes();
            let run = rest.split_off_mut(..length * size).ok_or_else(damaged)?;
            match size {
                4 => run.as_chunks_mut().0.fill(value),
                2 => run.as_chunks_mut().0.fill([value[0], value[1]]),
                _ => run.fill(value[0]),
            }
        }
        if rest.is_empty() { Ok(()) } else { Err(damaged()) }
    }
}

/// Values of whole bytes are big-endian, and smaller ones fill a byte from its lowest bit.
#[inline]
fn value_at(values: &[u8], index: usize, bits: u8) -> u32 {
    match usize::from(bits) {
        0 => 0,
        32 => u32::from_be_bytes(values.as_chunks().0[index]),
        16 => u16::from_be_bytes(values.as_chunks().0[index]).into(),
        bits => u32::from(values[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1),
    }
}
