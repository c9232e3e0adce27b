//! The stored form of a stack's state. The file holds checksummed frames: the [`Header`], and then
//! the sums. A change to either needs a new version.

use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, File, Host, Remedy, Result, fail};
use swathe_crs::{Crs, Unit, VerticalDatum};
use swathe_spill::checksummed::{FrameReader, FrameWriter};

use crate::sums::Sums;

const SIGNATURE: &[u8; 12] = b"SWATHE-STACK";
const VERSION: u32 = 1;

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
    /// The name of the height unit, and its length in metres.
    pub z_unit: (String, f64),
    /// The first vertical datum that any source declared. Later sources are compared with it.
    pub datum: Option<VerticalDatum>,
    /// Whether some source has another datum or none, so that the stack claims no datum.
    pub has_mixed_datums: bool,
    /// The extent of the points so far.
    pub extent: [f64; 4],
    /// The sources, in the order that they were added.
    pub sources: Vec<Stacked>,
}

impl Header {
    pub fn unit(&self) -> Unit {
        Unit { name: self.z_unit.0.clone(), metres: self.z_unit.1 }
    }

    pub fn parsed_crs(&self) -> Option<Crs> {
        Crs::parse(self.crs.as_deref()?).ok()
    }
}

/// A source whose points are in the sums.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stacked {
    /// An absolute path, or a URL without its credentials.
    pub place: String,
    pub size: u64,
    /// A digest of the file's time or ETag, and of the bytes at its ends.
    pub stamp: Option<[u8; 32]>,
    /// A digest of the file's bytes.
    pub contents: [u8; 32],
    /// A digest of the arguments and hooks that the points went through.
    pub treatment: [u8; 32],
    pub weight: f64,
    /// The source's rank, as it is stored in the cells' sums.
    pub rank: u32,
}

pub struct StateReader<'a>(FrameReader<'a>);

impl<'a> StateReader<'a> {
    /// Fails unless the file is a state in the version that this release writes.
    pub async fn open(file: &'a dyn File) -> Result<Self> {
        let start = file.read(0..file.size().min(16)).await?;
        match start.strip_prefix(SIGNATURE).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes) {
            Some(VERSION) => {
                Ok(Self(FrameReader::new(file, "the state", "set `resume=false` to start afresh")))
            }
            Some(version) => {
                fail!(
                    Unsupported,
                    "it is a state of version {version}, and this release reads version {VERSION}"
                )
            }
            None if start.starts_with(b"II") || start.starts_with(b"MM") => fail!(
                Unsupported,
                [Remedy::hook("state", "keep the state in another file").choose("FILE")],
                "it is a GeoTIFF. Fetchez's FUSION_STATE knows its sources only by name and size, so it cannot be \
                 resumed safely, and it is left as it is"
            ),
            None => fail!(
                Unsupported,
                [Remedy::hook("state", "keep the state in another file").choose("FILE")],
                "it is not the state of a stack, and is left as it is"
            ),
        }
    }

    pub async fn header(&mut self) -> Result<Header> {
        self.0.value().await
    }

    /// Adds the stored sums to `sums`. Call it after [`header`](Self::header).
    pub async fn sums(
        self,
        sums: &mut Sums<'_, impl Host>,
        rerank: &dyn Fn(u32) -> Option<u32>,
    ) -> Result<()> {
        sums.restore(self.0, rerank).await
    }
}

/// Writes a state to `file`, and returns that for the caller to commit.
pub async fn write<H: Host>(file: H::Output, header: &Header, sums: &mut Sums<'_, H>) -> Result<H::Output> {
    let mut file = FrameWriter::new(file, SIGNATURE, VERSION).await?;
    file.value(header).await.map_err(|error| match error.code {
        ErrorCode::TooLarge => error.code.error("a state cannot list so many sources; divide the region"),
        _ => error,
    })?;
    sums.store(&mut file).await?;
    file.finish().await
}
