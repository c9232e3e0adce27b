//! The LASzip VLR: how a file's points are compressed.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::fields::Fields;
use crate::record::{RecordFormat, WAVE_PACKET_LENGTH, bytes_at};

/// The most points in a chunk that [`Compression::decode`] accepts.
pub const MAX_CHUNK_POINTS: u32 = 1 << 24;

/// Where the list of items starts in the VLR.
const ITEMS_OFFSET: usize = 34;

/// The VLR's numbers for the three kinds of compression.
const UNCHUNKED: u16 = 1;
const POINTWISE: u16 = 2;
const LAYERED: u16 = 3;
/// The VLR's number for the only entropy coder.
const ARITHMETIC_CODER: u16 = 0;

/// How a file's points are divided into chunks that decode independently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Chunking {
    /// One stream, with no chunk table and no offset to one.
    Unchunked,
    /// Every chunk but the last holds this many points.
    Fixed(u32),
    /// The chunk table gives each chunk's points.
    Variable,
}

/// One compressed chunk.
#[derive(Clone, Copy, Debug)]
pub struct ChunkBytes<'a> {
    /// Exactly the chunk's bytes.
    pub bytes: &'a [u8],
    /// The points it holds.
    pub points: u32,
}

/// A part of the record that has a codec of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Item {
    Point,
    GpsTime,
    Rgb,
    RgbNir,
    WavePacket,
    ExtraBytes,
}

/// Everything needed to decode a file's chunks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compression {
    format: RecordFormat,
    chunking: Chunking,
    versions: Vec<(Item, u16)>,
}

impl Compression {
    /// Reads the payload of the VLR `laszip encoded` 22204, and checks it against the header's record format.
    pub fn parse(payload: &[u8], format: RecordFormat) -> Result<Self> {
        let Some((head, listed)) = payload.split_at_checked(ITEMS_OFFSET) else {
            fail!(Damaged, "the LASzip VLR has {} bytes, too few to describe a compression", payload.len());
        };
        let word = |bytes: &[u8], at| u16::from_le_bytes(bytes_at(bytes, at));
        let (compressor, coder, count) = (word(head, 0), word(head, 2), usize::from(word(head, 32)));
        if coder != ARITHMETIC_CODER {
            fail!(Unsupported, "LASzip coder {coder} is not the arithmetic coder");
        }
        let chunking = match (compressor, format.is_extended(), u32::from_le_bytes(bytes_at(head, 12))) {
            (UNCHUNKED, false, _) => Chunking::Unchunked,
            (POINTWISE, false, 0 | u32::MAX) | (LAYERED, true, 0 | u32::MAX) => Chunking::Variable,
            (POINTWISE, false, size) | (LAYERED, true, size) => Chunking::Fixed(size),
            _ => fail!(
                Unsupported,
                "LASzip compressor {compressor} with point format {}",
                format.point_format()
            ),
        };

        let listed = listed.chunks_exact(6).take(count);
        let found: Vec<_> = listed.clone().map(|item| (word(item, 0), usize::from(word(item, 2)))).collect();
        let expected = items_of(format);
        if !found.iter().copied().eq(expected.iter().map(|&(_, code, length)| (code, length))) {
            fail!(
                Damaged,
                "the LASzip items {found:?} (type, bytes) do not make up point format {} with {}-byte records",
                format.point_format(),
                format.record_length()
            );
        }
        let mut versions = Vec::new();
        for (entry, (item, code, _)) in listed.zip(expected) {
            let version = word(entry, 4);
            if !matches!((format.is_extended(), version), (false, 1 | 2) | (true, 3 | 4)) {
                fail!(Unsupported, "version {version} of LASzip item type {code}");
            }
            versions.push((item, version));
        }
        Ok(Self { format, chunking, versions })
    }

    /// The compression that the encoder uses: the item versions that every current reader accepts.
    pub(crate) fn for_writing(format: RecordFormat, chunk_points: Option<u32>) -> Self {
        let version = |item| match item {
            _ if format.is_extended() => 3,
            // Wave packets have only one pointwise coding, and LASzip refuses any other number for it.
            Item::WavePacket => 1,
            _ => 2,
        };
        let versions = items_of(format).into_iter().map(|(item, ..)| (item, version(item))).collect();
        let chunking = match chunk_points {
            None | Some(0 | u32::MAX) => Chunking::Variable,
            Some(points) => Chunking::Fixed(points),
        };
        Self { format, chunking, versions }
    }

    /// Whether every item has the version that the encoder gives it.
    pub(crate) fn has_written_versions(&self) -> bool {
        self.versions == Self::for_writing(self.format, None).versions
    }

    /// The inverse of [`Self::parse`].
    pub(crate) fn to_vlr(&self) -> Vec<u8> {
        let chunked = if self.is_layered() { LAYERED } else { POINTWISE };
        let (compressor, chunk_points) = match self.chunking {
            Chunking::Unchunked => (UNCHUNKED, 0),
            Chunking::Fixed(points) => (chunked, points),
            Chunking::Variable => (chunked, u32::MAX),
        };
        let mut payload = [
            &compressor.to_le_bytes()[..],
            &ARITHMETIC_CODER.to_le_bytes(),
            &[2, 2, 0, 0], // LASzip 2.2, revision 0.
            &[0; 4],       // No options.
            &chunk_points.to_le_bytes(),
            &[0xFF; 16], // The count and the offset of special EVLRs are both -1.
            &(self.versions.len() as u16).to_le_bytes(),
        ]
        .concat();
        for ((_, code, length), &(_, version)) in items_of(self.format).into_iter().zip(&self.versions) {
            payload.extend([code, length as u16, version].map(u16::to_le_bytes).as_flattened());
        }
        payload
    }

    /// The layout of the decoded records.
    pub fn format(&self) -> RecordFormat {
        self.format
    }

    /// How the points are divided into chunks.
    pub fn chunking(&self) -> Chunking {
        self.chunking
    }

    /// Whether each attribute has its own stream in a chunk (formats 6 to 10), so that unwanted ones cost nothing.
    pub fn is_layered(&self) -> bool {
        self.format.is_extended()
    }

    /// The version of an item's codec, if the records have that item.
    pub(crate) fn version(&self, item: Item) -> Option<u16> {
        self.versions.iter().find(|(other, _)| *other == item).map(|&(_, version)| version)
    }
}

/// The items that make up a record, each with its LASzip type code and length.
fn items_of(format: RecordFormat) -> Vec<(Item, u16, usize)> {
    let has = |field| format.fields().contains(field);
    let extended = format.is_extended();
    let code = |pointwise, layered| if extended { layered } else { pointwise };
    let items = [
        (true, (Item::Point, code(6, 10), if extended { 30 } else { 20 })),
        (has(Fields::GPS_TIME) && !extended, (Item::GpsTime, 7, 8)),
        (has(Fields::RGB) && !has(Fields::NIR), (Item::Rgb, code(8, 11), 6)),
        (has(Fields::NIR), (Item::RgbNir, 12, 8)),
        (has(Fields::WAVE_PACKET), (Item::WavePacket, code(9, 13), WAVE_PACKET_LENGTH)),
        (has(Fields::EXTRA_BYTES), (Item::ExtraBytes, code(0, 14), format.extra_bytes())),
    ];
    items.into_iter().filter_map(|(present, item)| present.then_some(item)).collect()
}
