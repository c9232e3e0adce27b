//! TIFF's compression schemes, and the ones among them that unpack a little at a time.

use std::{fmt::Display, io::Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Result, fail};
use tiff_core::constants::{TAG_COMPRESSION, TAG_JPEG_TABLES, TAG_LERC_PARAMETERS};
use weezl::{BitOrder, decode::Configuration};
use zlib_rs::{Inflate, InflateFlush, Status};

use super::directory::Directory;
use crate::inflate::{check_zstd, inflate_whole};

/// With this much input, or else all of it, a [`Decompressor`] always makes progress.
pub const STEP_BYTES: usize = 256 << 10;
/// The Zstandard window that compression level 22 declares, however small the block.
const MAX_ZSTD_WINDOW: u64 = 128 << 20;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Codec {
    None,
    Lzw,
    Deflate,
    Zstd,
    PackBits,
    Jpeg {
        tables: Vec<u8>,
        is_ycbcr: bool,
    },
    WebP,
    /// LERC, and the codec that wraps it.
    Lerc(Box<Codec>),
}

impl Codec {
    pub async fn read(directory: &Directory<'_>, is_ycbcr: bool) -> Result<Self> {
        let code = directory.integer(TAG_COMPRESSION, 1).await?;
        let name = match code {
            1 => return Ok(Self::None),
            5 => return Ok(Self::Lzw),
            8 | 32946 => return Ok(Self::Deflate),
            50000 => return Ok(Self::Zstd),
            32773 => return Ok(Self::PackBits),
            7 => return Ok(Self::Jpeg { tables: directory.bytes(TAG_JPEG_TABLES).await?, is_ycbcr }),
            50001 => return Ok(Self::WebP),
            34887 => match directory.integers(TAG_LERC_PARAMETERS).await?.get(1) {
                None | Some(0) => return Ok(Self::Lerc(Self::None.into())),
                Some(1) => return Ok(Self::Lerc(Self::Deflate.into())),
                Some(2) => return Ok(Self::Lerc(Self::Zstd.into())),
                Some(_) => "this kind of LERC",
            },
            2..=4 => "CCITT fax",
            6 => "old-style JPEG",
            34925 => "LZMA",
            33003 | 33005 | 34712 => "JPEG 2000",
            50002 | 52546 => "JPEG XL",
            _ => "this",
        };
        fail!(Unsupported, "{name} compression ({code}) is not supported; rewrite the file with DEFLATE")
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::None => "uncompressed",
            Self::Lzw => "LZW",
            Self::Deflate => "DEFLATE",
            Self::Zstd => "zstd",
            Self::PackBits => "PackBits",
            Self::Jpeg { .. } => "JPEG",
            Self::WebP => "WebP",
            Self::Lerc(_) => "LERC",
        }
    }

    /// Whether this is an image codec, which knows of rows and columns and unpacks only whole blocks.
    pub fn is_picture(&self) -> bool {
        matches!(self, Self::Jpeg { .. } | Self::WebP | Self::Lerc(_))
    }
}

/// The error for a block that its codec refuses.
pub fn damaged(cause: impl Display) -> Error {
    ErrorCode::Damaged.error(cause.to_string())
}

/// How far a Zstandard frame has been read.
#[derive(Clone, Copy)]
pub enum ZstdStage {
    Header,
    Blocks { awaits_checksum: bool },
}

/// The state of a compressed stream that is partly unpacked.
pub enum Decompressor {
    Lzw(weezl::decode::Decoder),
    /// The flag says whether the stream has reached its checksum.
    Deflate(Box<Inflate>, bool),
    Zstd(Box<FrameDecoder>, ZstdStage),
    /// What is left of the current run, and its byte if it repeats one.
    PackBits(usize, Option<u8>),
}

impl Decompressor {
    pub fn new(codec: &Codec) -> Option<Self> {
        let lzw = Configuration::with_tiff_size_switch(BitOrder::Msb, 8).with_yield_on_full_buffer(true);
        match codec {
            Codec::Lzw => Some(Self::Lzw(lzw.build())),
            Codec::Deflate => Some(Self::Deflate(Inflate::new(true, 15).into(), false)),
            Codec::Zstd => Some(Self::Zstd(FrameDecoder::new().into(), ZstdStage::Header)),
            Codec::PackBits => Some(Self::PackBits(0, None)),
            _ => None,
        }
    }

    /// Unpacks a whole stream, as far as `output` has room. Returns the bytes written.
    pub fn whole(&mut self, mut input: &[u8], output: &mut [u8]) -> Result<usize> {
        match self {
            Self::Lzw(_) if matches!(input, [0, second, ..] if second & 1 == 1) => {
                fail!(Unsupported, "the LZW of TIFF 5.0 and earlier is not supported")
            }
            Self::Lzw(decoder) => decoder.reset(),
            Self::Deflate(inflate, has_ended) => {
                if let Some(written) = inflate_whole(input, output) {
                    return Ok(written);
                }
                inflate.reset(true);
                *has_ended = false;
            }
            Self::Zstd(_, stage) => *stage = ZstdStage::Header,
            Self::PackBits(left, _) => *left = 0,
        }
        let mut written = 0;
        while let Some(more) = self.step(&mut input, &mut output[written..])? {
            written += more;
        }
        // Some writers pad the last strip. Only the checksum tells that from damage.
        while self.awaits_checksum() {
            if self.step(&mut input, &mut [0; 4096])?.is_none() {
                fail!(Damaged, "it ends before its checksum");
            }
        }
        Ok(written)
    }

    /// Whether the bytes unpacked so far are still to be verified by a checksum.
    pub fn awaits_checksum(&self) -> bool {
        matches!(self, Self::Deflate(_, false) | Self::Zstd(_, ZstdStage::Blocks { awaits_checksum: true }))
    }

    /// Consumes bytes from the front of `input`. Returns how many bytes were written, or `None` if no progress was
    /// possible. Even with `output` full, DEFLATE goes on to its checksum if that comes next.
    pub fn step(&mut self, input: &mut &[u8], output: &mut [u8]) -> Result<Option<usize>> {
        let before = input.len();
        let written = match self {
            Self::Deflate(_, true) => 0,
            Self::Deflate(inflate, has_ended) => {
                let (read, written) = (inflate.total_in(), inflate.total_out());
                let status = inflate.decompress(input, output, InflateFlush::NoFlush);
                let status =
                    status.map_err(|cause| damaged(inflate.error_message().unwrap_or(cause.as_str())))?;
                *has_ended = status == Status::StreamEnd;
                *input = &input[(inflate.total_in() - read) as usize..];
                (inflate.total_out() - written) as usize
            }
            _ if output.is_empty() => 0,
            Self::Lzw(decoder) => {
                let result = decoder.decode_bytes(input, output);
                result.status.map_err(damaged)?;
                *input = &input[result.consumed_in..];
                result.consumed_out
            }
            Self::Zstd(frame, stage @ ZstdStage::Header) => {
                // RFC 8878, 3.1.1.1.1: the descriptor follows the signature, and its bit 2 promises a checksum.
                *stage =
                    ZstdStage::Blocks { awaits_checksum: input.get(4).is_some_and(|flags| flags & 4 != 0) };
                frame.set_max_window_size(MAX_ZSTD_WINDOW);
                frame.init(&mut *input).map_err(damaged)?;
                0
            }
            Self::Zstd(frame, ZstdStage::Blocks { awaits_checksum }) => {
                if frame.can_collect() == 0 && !frame.is_finished() {
                    frame
                        .decode_blocks(&mut *input, BlockDecodingStrategy::UptoBlocks(1))
                        .map_err(damaged)?;
                }
                let written = frame.read(output).map_err(damaged)?;
                if *awaits_checksum && frame.is_finished() && frame.can_collect() == 0 {
                    *awaits_checksum = false;
                    return check_zstd(frame).map(|()| Some(written));
                }
                written
            }
            Self::PackBits(left, repeated) => unpack_run(left, repeated, input, output),
        };
        Ok((written > 0 || input.len() < before).then_some(written))
    }
}

fn unpack_run(left: &mut usize, repeated: &mut Option<u8>, input: &mut &[u8], output: &mut [u8]) -> usize {
    if *left == 0 {
        (*left, *repeated, *input) = match *input {
            [count @ ..128, rest @ ..] => (usize::from(*count) + 1, None, rest),
            [128, rest @ ..] => (0, None, rest),
            [count, byte, rest @ ..] => (257 - usize::from(*count), Some(*byte), rest),
            _ => return 0,
        };
    }
    let mut count = output.len().min(*left);
    if let Some(byte) = repeated {
        output[..count].fill(*byte);
    } else {
        count = count.min(input.len());
        output[..count].copy_from_slice(&input[..count]);
        *input = &input[count..];
    }
    *left -= count;
    count
}
