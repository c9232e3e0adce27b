//! Undoing a chunk's filters.

use std::array::from_fn;

use hdf5_reader::{
    filters::{FILTER_DEFLATE, FILTER_FLETCHER32, FILTER_SCALEOFFSET, FILTER_SHUFFLE, FILTER_SZIP},
    filters::{fletcher32, scaleoffset, shuffle, szip},
    messages::filter_pipeline::FilterDescription,
};
use ruzstd::decoding::FrameDecoder;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Result, fail};
use wide::u8x16;

use super::{explain, lzf};
use crate::inflate::{check_zstd, inflate_whole};

const FILTER_LZF: u16 = 32000;
const FILTER_ZSTD: u16 = 32015;
const SUPPORTED: [u16; 7] = [
    FILTER_DEFLATE,
    FILTER_SHUFFLE,
    FILTER_FLETCHER32,
    FILTER_SZIP,
    FILTER_SCALEOFFSET,
    FILTER_LZF,
    FILTER_ZSTD,
];
const OTHERS: [(u16, &str); 7] = [
    (5, "n-bit"),
    (307, "bzip2"),
    (32001, "Blosc"),
    (32004, "LZ4"),
    (32008, "bitshuffle"),
    (32013, "ZFP"),
    (32026, "Blosc2"),
];
/// A filter's output may exceed the chunk's size by an eighth plus this, because of another filter's overhead.
const SLACK_BYTES: usize = 1024;

/// How a dataset's elements become stored bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Filters {
    /// The bytes in one element.
    pub element: usize,
    /// Each filter's id and parameters, in the order of writing.
    filters: Vec<(u16, Vec<u32>)>,
}

/// Buffers that are reused from one chunk to the next.
#[derive(Default)]
pub struct FilterBuffers([Vec<u8>; 2]);

impl Filters {
    pub fn plain(element: usize) -> Self {
        Self { element, filters: Vec::new() }
    }

    pub(super) fn new(element: usize, filters: &[FilterDescription]) -> Result<Self> {
        if let Some(filter) = filters.iter().find(|filter| !SUPPORTED.contains(&filter.id)) {
            let known = OTHERS.iter().find(|(id, _)| *id == filter.id).map(|(_, name)| *name);
            let name = known.or(filter.name.as_deref()).unwrap_or("unknown");
            let remedy = "rewrite the file with `h5repack -f GZIP=4` or `nccopy -d 4`";
            fail!(Unsupported, "the {name} filter (id {}) is not supported; {remedy}", filter.id);
        }
        if element == 0 || filters.len() > 32 {
            fail!(Damaged, "its type or its list of filters is invalid");
        }
        Ok(Self { element, filters: filters.iter().map(|it| (it.id, it.client_data.clone())).collect() })
    }

    /// Whether a chunk can only be read whole.
    pub fn is_filtered(&self) -> bool {
        !self.filters.is_empty()
    }

    /// Unpacks a chunk to its `length` bytes. Each bit of `skipped` marks a filter that the writer left out.
    pub fn unpack<'a>(
        &self,
        stored: &'a [u8],
        skipped: u32,
        length: usize,
        FilterBuffers([latest, spare]): &'a mut FilterBuffers,
    ) -> Result<&'a [u8]> {
        let (limit, mut unpacked) = (length + length / 8 + SLACK_BYTES, None);
        for (_, (id, parameters)) in
            self.filters.iter().enumerate().rev().filter(|(at, _)| skipped >> at & 1 == 0)
        {
            let input = unpacked.map_or(stored, |length| &latest[..length]);
            let replace = |spare: &mut Vec<u8>, output: Vec<u8>| {
                *spare = output;
                spare.len()
            };
            unpacked = Some(match *id {
                FILTER_DEFLATE => inflate_whole(input, room(spare, limit))
                    .ok_or_else(|| ErrorCode::Damaged.error("a chunk cannot be inflated"))?,
                FILTER_SHUFFLE => match parameters.first().map_or(self.element, |&size| size as usize) {
                    2 => unshuffle::<2>(input, room(spare, input.len())),
                    4 => unshuffle::<4>(input, room(spare, input.len())),
                    8 => unshuffle::<8>(input, room(spare, input.len())),
                    size => replace(spare, shuffle::unshuffle(input, size)),
                },
                FILTER_FLETCHER32 => {
                    let mismatch = |_| ErrorCode::Damaged.error("a chunk fails its Fletcher-32 checksum");
                    replace(spare, fletcher32::verify_and_strip(input).map_err(mismatch)?)
                }
                FILTER_SZIP => {
                    replace(spare, szip::decompress_with_limit(input, parameters, limit).map_err(explain)?)
                }
                FILTER_SCALEOFFSET => replace(
                    spare,
                    scaleoffset::decompress_with_limit(input, parameters, limit).map_err(explain)?,
                ),
                FILTER_ZSTD => {
                    let mut frame = FrameDecoder::new();
                    let length = frame
                        .decode_all(input, room(spare, limit))
                        .map_err(|_| ErrorCode::Damaged.error("a chunk is not valid Zstandard"))?;
                    check_zstd(&frame).map_err(|error| error.within("a chunk"))?;
                    length
                }
                _ => lzf::decompress(input, room(spare, limit))
                    .ok_or_else(|| ErrorCode::Damaged.error("a chunk is not valid LZF"))?,
            });
            std::mem::swap(latest, spare);
        }
        let bytes = unpacked.map_or(stored, |length| &latest[..length]);
        if bytes.len() != length {
            fail!(Damaged, "a chunk holds {} bytes, where {length} are expected", bytes.len());
        }
        Ok(bytes)
    }
}

fn room(buffer: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if buffer.len() < length {
        *buffer = vec![0; length];
    }
    &mut buffer[..length]
}

/// Interleaves `SIZE` planes of bytes, 16 elements at a time. The library's moves one byte at a time.
fn unshuffle<const SIZE: usize>(input: &[u8], output: &mut [u8]) -> usize {
    let count = input.len() / SIZE;
    let planes: [&[[u8; 16]]; SIZE] = from_fn(|plane| input[plane * count..][..count].as_chunks().0);
    let groups = output.as_chunks_mut::<16>().0.as_chunks_mut::<SIZE>().0;
    for (index, group) in groups.iter_mut().enumerate() {
        let mut lanes: [u8x16; SIZE] = from_fn(|plane| planes[plane][index].into());
        for _ in 0..SIZE.ilog2() {
            lanes = from_fn(|at| {
                let (first, second) = (lanes[at / 2], lanes[at / 2 + SIZE / 2]);
                if at % 2 == 0 { first.interleave_low(second) } else { first.interleave_high(second) }
            });
        }
        *group = lanes.map(u8x16::to_array);
    }
    for at in count / 16 * 16 * SIZE..input.len() {
        output[at] = input[if at < count * SIZE { at % SIZE * count + at / SIZE } else { at }];
    }
    input.len()
}

#[cfg(test)]
mod tests {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    #[test]
    fn a_zstandard_chunk_is_held_to_its_checksum() {
        let (codec, bytes) = (Filters { element: 1, filters: vec![(FILTER_ZSTD, Vec::new())] }, [7; 100]);
        let mut stored = compress_to_vec(&bytes[..], CompressionLevel::Uncompressed);
        assert_eq!(codec.unpack(&stored, 0, 100, &mut FilterBuffers::default()).unwrap(), bytes);
        stored[50] ^= 1;
        assert!(
            codec
                .unpack(&stored, 0, 100, &mut FilterBuffers::default())
                .unwrap_err()
                .message
                .contains("checksum")
        );
    }

    #[test]
    fn unshuffling_agrees_with_the_library_at_any_length() {
        for length in 0..300 {
            let (input, mut output): (Vec<_>, _) =
                ((0..length).map(|at| (at * 7) as u8).collect(), vec![0; length]);
            for (size, ours) in
                [(2, unshuffle::<2> as fn(&[u8], &mut [u8]) -> _), (4, unshuffle::<4>), (8, unshuffle::<8>)]
            {
                ours(&input, &mut output);
                assert_eq!(output, shuffle::unshuffle(&input, size));
            }
        }
    }
}
