//! How one directory's cells are stored.

use serde::{Deserialize, Serialize};
use swathe_core::{Grouped, NumberType, Result, fail};
use tiff_core::constants::*;

use super::{codec::Codec, directory::Directory, table::BlockTable};

/// A larger block is unpacked a few rows at a time, if its codec allows.
const MAX_WHOLE_BYTES: u64 = 16 << 20;
/// The limit for strips is lower: the stored bytes, the unpacked strip and its cells must all fit the smallest memory
/// budget.
const MAX_WHOLE_STRIP_BYTES: u64 = 8 << 20;
const MAX_WHOLE_CELLS: u64 = 4 << 20;
/// The limit on a block for the codecs that can only unpack it whole.
const MAX_PICTURE_BYTES: u64 = 64 << 20;
const PHOTOMETRIC_YCBCR: u64 = 6;

/// A raster, an overview or a mask.
pub struct Image {
    pub size: [u32; 2],
    /// A tile's columns and rows, or a strip's.
    pub block: [u32; 2],
    is_tiled: bool,
    pub samples: usize,
    pub alpha: Option<usize>,
    pub encoding: BlockEncoding,
    pub offsets: BlockTable,
    pub lengths: BlockTable,
}

/// What a worker needs to know to unpack a block.
#[derive(Clone, Serialize, Deserialize)]
pub struct BlockEncoding {
    pub codec: Codec,
    pub predictor: Predictor,
    pub is_big_endian: bool,
    /// The bits in one stored sample, which may be narrower than `number`.
    pub bits: usize,
    pub number: NumberType,
    /// How many samples of each cell a block holds: all of them, or one.
    pub interleaved: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Predictor {
    None,
    Words,
    BytePlanes,
}

impl BlockEncoding {
    pub fn row_bytes(&self, columns: u32) -> u64 {
        (u64::from(columns) * (self.interleaved * self.bits) as u64).div_ceil(8)
    }
}

/// The size of the image in `directory`.
pub async fn size(directory: &Directory<'_>) -> Result<[u32; 2]> {
    sides(
        "image",
        [directory.integer(TAG_IMAGE_WIDTH, 0).await?, directory.integer(TAG_IMAGE_LENGTH, 0).await?],
    )
}

fn sides(what: &str, [width, height]: [u64; 2]) -> Result<[u32; 2]> {
    if ![width, height].iter().all(|side| (1..1 << 31).contains(side)) {
        fail!(Damaged, "the {what} is said to be {width} by {height} cells");
    }
    Ok([width as u32, height as u32])
}

impl Image {
    pub async fn read(directory: &Directory<'_>) -> Result<Self> {
        let size = size(directory).await?;
        let is_tiled = directory.field(TAG_TILE_WIDTH).is_some();
        let block = if is_tiled {
            [directory.integer(TAG_TILE_WIDTH, 0).await?, directory.integer(TAG_TILE_LENGTH, 0).await?]
        } else {
            [size[0].into(), directory.integer(TAG_ROWS_PER_STRIP, u64::MAX).await?.min(size[1].into())]
        };
        let block = sides("block", block)?;
        let samples = match directory.integer(TAG_SAMPLES_PER_PIXEL, 1).await? {
            samples @ 1..=65_535 => samples as usize,
            samples => fail!(Damaged, "the image is said to have {samples} bands"),
        };
        let is_planar = match directory.integer(TAG_PLANAR_CONFIGURATION, 1).await? {
            code @ (1 | 2) => code == 2,
            code => fail!(Damaged, "planar configuration {code} does not exist"),
        };
        let encoding = encoding(directory, if is_planar { 1 } else { samples }).await?;

        let extras = directory.integers(TAG_EXTRA_SAMPLES).await?;
        let alpha = extras.iter().rev().position(|kind| matches!(kind, 1 | 2));
        let alpha = alpha.and_then(|from_end| samples.checked_sub(from_end + 1)).filter(|&band| band > 0);
        let [across, down] = [0, 1].map(|axis| u64::from(size[axis].div_ceil(block[axis])));
        let blocks = (across * down).saturating_mul((samples / encoding.interleaved) as u64);
        let offsets = BlockTable::new(directory, [TAG_TILE_OFFSETS, TAG_STRIP_OFFSETS], blocks)?;
        let lengths = BlockTable::new(directory, [TAG_TILE_BYTE_COUNTS, TAG_STRIP_BYTE_COUNTS], blocks)?;
        let image = Self { size, block, is_tiled, samples, alpha, encoding, offsets, lengths };
        image.check_limits()?;
        Ok(image)
    }

    fn check_limits(&self) -> Result<()> {
        let [width, height] = self.block;
        if self.encoding.row_bytes(width) > MAX_WHOLE_BYTES || u64::from(width) > MAX_WHOLE_CELLS {
            let most = Grouped(MAX_WHOLE_CELLS);
            fail!(
                TooLarge,
                "its blocks are {width} cells wide, and the limit for a row is {most} cells or 16 MiB"
            );
        }
        if self.encoding.codec.is_picture() && self.block_bytes() > MAX_PICTURE_BYTES {
            fail!(
                TooLarge,
                "its blocks have {width} by {height} cells, and the limit for {} is 64 MiB a block; \
                 rewrite the file with tiles",
                self.encoding.codec.name()
            );
        }
        Ok(())
    }

    /// The columns and rows that are best read together.
    pub fn best_block(&self) -> [u32; 2] {
        match self.encoding.codec {
            _ if self.is_tiled || !self.is_read_by_rows() => self.block,
            Codec::None => [self.size[0], 1],
            // Two rows, because single rows might be read in parts, and a compressed stream cannot rewind for the next
            // part.
            _ => [self.size[0], 2],
        }
    }

    /// The size of an unpacked block.
    pub fn block_bytes(&self) -> u64 {
        self.encoding.row_bytes(self.block[0]) * u64::from(self.block[1])
    }

    /// Whether a piece gets only the rows of a block that it needs, already unpacked, rather than the stored block.
    pub fn is_read_by_rows(&self) -> bool {
        let cells = u64::from(self.block[0]) * u64::from(self.block[1]);
        let most = if self.block[0] < self.size[0] { MAX_WHOLE_BYTES } else { MAX_WHOLE_STRIP_BYTES };
        let is_huge = self.block_bytes() > most || cells > MAX_WHOLE_CELLS;
        self.encoding.codec == Codec::None || is_huge && !self.encoding.codec.is_picture()
    }
}

async fn encoding(directory: &Directory<'_>, interleaved: usize) -> Result<BlockEncoding> {
    let shared = async |tag: u16| {
        let values = directory.integers(tag).await?;
        if values.iter().any(|value| *value != values[0]) {
            fail!(Unsupported, "bands of different number types are not supported");
        }
        Ok(values.first().copied().unwrap_or(1))
    };
    let bits = shared(TAG_BITS_PER_SAMPLE).await?;
    let number = number_type(shared(TAG_SAMPLE_FORMAT).await?, bits)?;
    let is_ycbcr = directory.integer(TAG_PHOTOMETRIC_INTERPRETATION, 1).await? == PHOTOMETRIC_YCBCR;
    let codec = Codec::read(directory, is_ycbcr).await?;
    if is_ycbcr && !(matches!(codec, Codec::Jpeg { .. }) && interleaved == 3) {
        fail!(Unsupported, "YCbCr colour is supported only in JPEG with three interleaved bands");
    }
    if directory.integer(TAG_FILL_ORDER, 1).await? == 2 {
        fail!(Unsupported, "reversed bit order (FillOrder 2) is not supported");
    }
    let is_whole_type = bits == 8 * number.size() as u64;
    let suits_codec = match codec {
        Codec::Jpeg { .. } | Codec::WebP => bits == 8,
        Codec::Lerc(_) => is_whole_type,
        _ => true,
    };
    if !suits_codec {
        fail!(Unsupported, "{} with {bits}-bit samples is not supported", codec.name());
    }
    // The predictor is part of these codecs, and means nothing to the others.
    let has_predictor = matches!(codec, Codec::Lzw | Codec::Deflate | Codec::Zstd);
    let predictor = match (if has_predictor { directory.integer(TAG_PREDICTOR, 1).await? } else { 1 }, bits) {
        (1, _) => Predictor::None,
        (2, 8 | 16 | 32 | 64) => Predictor::Words,
        (3, 16 | 32 | 64) => Predictor::BytePlanes,
        (code, _) => fail!(Unsupported, "predictor {code} with {bits}-bit samples is not supported"),
    };
    let is_big_endian = directory.tiff.is_big_endian;
    Ok(BlockEncoding { codec, predictor, is_big_endian, bits: bits as usize, number, interleaved })
}

/// The narrowest type that holds a sample.
fn number_type(format: u64, bits: u64) -> Result<NumberType> {
    Ok(match (format, bits) {
        (1 | 4, 1..=8) => NumberType::U8,
        (1 | 4, 9..=16) => NumberType::U16,
        // Programs disagree on the byte order of 24 bits.
        (1 | 4, 17..=23 | 25..=32) => NumberType::U32,
        (1 | 4, 64) => NumberType::U64,
        (2, 8) => NumberType::I8,
        (2, 16) => NumberType::I16,
        (2, 32) => NumberType::I32,
        (2, 64) => NumberType::I64,
        (3, 16 | 32) => NumberType::F32,
        (3, 64) => NumberType::F64,
        (1 | 4, _) => fail!(Unsupported, "{bits}-bit unsigned integers are not supported"),
        (2, _) => fail!(Unsupported, "{bits}-bit signed integers are not supported"),
        (3, _) => fail!(Unsupported, "{bits}-bit floating point is not supported"),
        (5 | 6, _) => fail!(Unsupported, "complex numbers are not supported"),
        _ => fail!(Unsupported, "sample format {format} is not supported"),
    })
}
