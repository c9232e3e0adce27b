//! The stored form of a stack's state.
//!
//! The signature and a little-endian `u32` version come first, then frames: a `u32` length, a `u32` CRC-32 and so
//! many bytes. The first frame is the [`Header`] in postcard's encoding. The next hold the tiles of
//! [`SumGrid::stored`], and an empty one ends the file. A change to any of this needs a new version.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, File, Host, Result, fail};
use swathe_crs::VerticalDatum;
use swathe_raster::SumGrid;
use zlib_rs::crc32::crc32;

use crate::{sums::Sums, write::Appender};

const SIGNATURE: &[u8; 12] = b"SWATHE-STACK";
const VERSION: u32 = 1;
const FRAME_BYTES: usize = 1 << 20;
/// A header of about a million sources.
const MAX_FRAME_BYTES: u32 = 256 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub strategy: String,
    /// An EPSG code or WKT.
    pub crs: Option<String>,
    /// West, north, cell width and cell height.
    pub lattice: [f64; 4],
    /// West, east, south and north, in the grid's CRS.
    pub region: Option<[f64; 4]>,
    pub central_meridian: Option<f64>,
    /// Its name, and its length in metres.
    pub z_unit: (String, f64),
    pub datum: Option<VerticalDatum>,
    pub has_mixed_datums: bool,
    /// Of the points so far.
    pub extent: [f64; 4],
    /// In the order that they were added.
    pub sources: Vec<Stacked>,
}

/// A source whose points are in the sums.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stacked {
    /// An absolute path, or a URL without its credentials.
    pub place: String,
    pub size: u64,
    /// A digest of its time or ETag, and of the bytes at its ends.
    pub stamp: Option<[u8; 32]>,
    /// A digest of its bytes.
    pub contents: [u8; 32],
    /// A digest of the arguments and hooks that its points went through.
    pub treatment: [u8; 32],
    pub weight: f64,
    /// As its cells have it.
    pub rank: u32,
}

pub struct StateReader<'a> {
    file: &'a dyn File,
    offset: u64,
}

impl<'a> StateReader<'a> {
    /// Fails for any file but a state that this release could have written.
    pub async fn open(file: &'a dyn File) -> Result<Self> {
        let start = file.read(0..file.size().min(16)).await?;
        match start.strip_prefix(SIGNATURE).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes) {
            Some(VERSION) => Ok(Self { file, offset: 16 }),
            Some(version) => {
                fail!(
                    Unsupported,
                    "it is a state of version {version}, and this release reads version {VERSION}"
                )
            }
            None if start.starts_with(b"II") || start.starts_with(b"MM") => fail!(
                Unsupported,
                "it is a GeoTIFF. Fetchez's FUSION_STATE knows its sources only by name and size, so it cannot be \
                 resumed safely, and it is left as it is; give `state` another name"
            ),
            None => fail!(
                Unsupported,
                "it is not the state of a stack, and is left as it is; give `state` another name"
            ),
        }
    }

    pub async fn header(&mut self) -> Result<Header> {
        let header = postcard::from_bytes(&self.frame().await?);
        header.map_err(|cause| ErrorCode::Damaged.error(format!("its header cannot be read: {cause}")))
    }

    /// Follows [`header`](Self::header).
    pub async fn sums(
        mut self,
        sums: &mut Sums<'_, impl Host>,
        rerank: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<()> {
        loop {
            let mut tiles = &self.frame().await?[..];
            if tiles.is_empty() {
                return Ok(());
            }
            while !tiles.is_empty() {
                let cells = SumGrid::restored(&mut tiles, rerank)?;
                sums.add(cells.iter().map(|(place, sums)| (*place, &sums[..]))).await?;
            }
        }
    }

    async fn frame(&mut self) -> Result<Vec<u8>> {
        let start = self.offset + 8;
        let words = self.file.read(self.offset..start).await?;
        let [length, checksum] = [0, 1].map(|word| u32::from_le_bytes(words.as_chunks().0[word]));
        if length <= MAX_FRAME_BYTES {
            self.offset = start + u64::from(length);
            let bytes = self.file.read(start..self.offset).await?;
            if checksum == crc32(crc32(0, &words[..4]), &bytes) {
                return Ok(bytes);
            }
        }
        fail!(Damaged, "the state is damaged after byte {start}; set `resume=false` to start afresh")
    }
}

/// Leaves `file` for the caller to commit.
pub async fn write<H: Host>(file: H::Output, header: &Header, sums: &mut Sums<'_, H>) -> Result<H::Output> {
    let header = postcard::to_stdvec(header).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    if header.len() > MAX_FRAME_BYTES as usize {
        fail!(TooLarge, "a state cannot list so many sources; divide the region");
    }
    let mut file = Appender::new(file);
    file.append(&[&SIGNATURE[..], &VERSION.to_le_bytes()].concat()).await?;
    let (mut bytes, mut squares) = (header, sums.squares().into_iter());
    loop {
        let length = (bytes.len() as u32).to_le_bytes();
        file.append(&[&length[..], &crc32(crc32(0, &length), &bytes).to_le_bytes(), &bytes].concat()).await?;
        if bytes.is_empty() {
            return Ok(file.file);
        }
        bytes.clear();
        while bytes.len() < FRAME_BYTES
            && let Some(square) = squares.next()
        {
            sums.around(square).await?.stored(square).for_each(|tile| bytes.extend(tile));
        }
    }
}
