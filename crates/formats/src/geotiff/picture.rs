//! The image codecs: JPEG, WebP and LERC. Each returns a block's bytes as they would be stored uncompressed.
//!
//! They are never inlined, since a WebAssembly engine would then optimise them all along with the other codecs.

use std::{borrow::Cow, io::Cursor};

use lerc_core::PixelData;
use swathe_core::{NumberType, Result, fail};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::codec::{Codec, Decompressor, damaged};

/// The dimensions that a decoded block must have.
#[derive(Clone, Copy)]
pub struct Shape {
    pub width: usize,
    /// The least and greatest height, since writers differ on whether to pad the last strip.
    pub heights: [usize; 2],
    pub samples: usize,
}

impl Shape {
    fn check(&self, width: usize, height: usize, samples: usize) -> Result<()> {
        let [least, most] = self.heights;
        if (width, samples) != (self.width, self.samples) || !(least..=most).contains(&height) {
            fail!(
                Damaged,
                "it holds {width} by {height} cells of {samples} samples, in place of {} by {least} of {}",
                self.width,
                self.samples
            );
        }
        Ok(())
    }
}

/// Decodes a JPEG block. `tables` is a JPEG stream with no picture, which all blocks share.
#[inline(never)]
pub fn jpeg(block: &[u8], tables: &[u8], is_ycbcr: bool, shape: Shape) -> Result<Vec<u8>> {
    let stream = match (tables.strip_suffix(b"\xff\xd9"), block.strip_prefix(b"\xff\xd8")) {
        (Some(tables), Some(block)) => Cow::Owned([tables, block].concat()),
        _ => Cow::Borrowed(block),
    };
    // A lenient decoder would paint what is missing grey.
    let options =
        DecoderOptions::default().set_strict_mode(true).set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&stream[..]), options);
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().unwrap_or_default();
    shape.check(info.width.into(), info.height.into(), info.components.into())?;
    // In a TIFF only the photometric tag calls for a conversion, whatever the stream looks like.
    let colours = decoder.input_colorspace().filter(|_| !is_ycbcr).unwrap_or(ColorSpace::RGB);
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    decoder.decode().map_err(damaged)
}

#[inline(never)]
pub fn webp(block: &[u8], shape: Shape) -> Result<Vec<u8>> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(block)).map_err(damaged)?;
    let ((width, height), samples) = (decoder.dimensions(), 3 + usize::from(decoder.has_alpha()));
    // The encoder leaves out an alpha channel that hides nothing.
    let is_opaque = (samples, shape.samples) == (3, 4);
    shape.check(width as usize, height as usize, samples + usize::from(is_opaque))?;
    let mut cells = vec![0; width as usize * height as usize * samples];
    decoder.read_image(&mut cells).map_err(damaged)?;
    Ok(if is_opaque {
        cells.as_chunks().0.iter().flat_map(|&[r, g, b]| [r, g, b, 255]).collect()
    } else {
        cells
    })
}

/// Decodes a LERC block. LERC's own mask means NaN in floats. In bytes, it replaces an alpha band of 0 and 255.
#[inline(never)]
pub fn lerc(block: &[u8], wrapper: &Codec, number: NumberType, shape: Shape) -> Result<Vec<u8>> {
    let (size, mut blob) = (number.size(), Cow::Borrowed(block));
    if let Some(mut decompressor) = Decompressor::new(wrapper) {
        let most = shape.width * shape.heights[1] * shape.samples * size;
        let mut unwrapped = vec![0; most + most / 2 + 1024 * shape.samples];
        let length = decompressor.whole(block, &mut unwrapped)?;
        unwrapped.truncate(length);
        blob = Cow::Owned(unwrapped);
    }
    let info = lerc_reader::inspect_first(&blob).map_err(damaged)?;
    let depth = info.depth as usize;
    let samples = depth.saturating_mul(lerc_reader::get_band_count(&blob).map_err(damaged)?);
    let hides_alpha = number == NumberType::U8 && depth == samples && samples == shape.samples - 1;
    shape.check(info.width as usize, info.height as usize, samples + usize::from(hides_alpha))?;

    let cell_bytes = shape.samples * size;
    let mut cells = vec![255; shape.width * info.height as usize * cell_bytes];
    let (_, bands, masks) = lerc_reader::decode_band_set(&blob).map_err(damaged)?.into_parts();
    for (index, (band, mask)) in bands.iter().zip(&masks).enumerate() {
        let bytes: &[u8] = match (band, number) {
            (PixelData::I8(values), NumberType::I8) => bytemuck::cast_slice(values),
            (PixelData::U8(values), NumberType::U8) => values,
            (PixelData::I16(values), NumberType::I16) => bytemuck::cast_slice(values),
            (PixelData::U16(values), NumberType::U16) => bytemuck::cast_slice(values),
            (PixelData::I32(values), NumberType::I32) => bytemuck::cast_slice(values),
            (PixelData::U32(values), NumberType::U32) => bytemuck::cast_slice(values),
            (PixelData::F32(values), NumberType::F32) => bytemuck::cast_slice(values),
            (PixelData::F64(values), NumberType::F64) => bytemuck::cast_slice(values),
            _ => fail!(Damaged, "its number type is not the image's"),
        };
        let own = index * depth * size..(index + 1) * depth * size;
        if bytes.len() == cells.len() {
            cells.copy_from_slice(bytes);
        } else {
            let pairs = cells.chunks_exact_mut(cell_bytes).zip(bytes.chunks_exact(own.len()));
            pairs.for_each(|(cell, samples)| cell[own.clone()].copy_from_slice(samples));
        }
        let hidden =
            cells.chunks_exact_mut(cell_bytes).zip(mask.iter().flatten()).filter(|(_, shown)| **shown == 0);
        for (cell, _) in hidden {
            match number {
                // All bits set is a NaN in either byte order.
                NumberType::F32 | NumberType::F64 => cell[own.clone()].fill(255),
                _ if hides_alpha => cell.fill(0),
                _ => cell[own.clone()].fill(0),
            }
        }
    }
    Ok(cells)
}
