//! Decodes an EPT tile into named columns.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, ErrorCode, Grouped, Remedy, Result, counted, deferred_in_unit, fail};

use super::schema::Schema;
use crate::{Decoded, Detail, las, octree::Claim};

/// The limit on a tile, packed or unpacked. Real ones have a few megabytes.
pub const MAX_TILE_BYTES: u64 = 512 << 20;

/// How tiles are stored.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum TileEncoding {
    Laszip,
    Binary,
    Zstandard,
}

/// All that a worker needs to know about a tree.
#[derive(Serialize, Deserialize)]
pub struct Decoder {
    pub(super) encoding: TileEncoding,
    pub(super) schema: Schema,
    pub(super) columns: Vec<String>,
    pub(super) recover: bool,
}

impl TileEncoding {
    /// Parses the `dataType` of `ept.json`.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "laszip" => Self::Laszip,
            "binary" => Self::Binary,
            "zstandard" => Self::Zstandard,
            _ => fail!(Unsupported, "dataType `{name}` is not one of laszip, binary and zstandard"),
        })
    }

    pub fn path(self, key: crate::octree::Key) -> String {
        let extension = match self {
            Self::Laszip => "laz",
            Self::Binary => "bin",
            Self::Zstandard => "zst",
        };
        format!("ept-data/{key}.{extension}")
    }
}

impl Decoder {
    /// Decodes one tile. Where the tile and the hierarchy disagree on the number of points, the tile wins.
    pub(crate) fn decode(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
        let claim: Claim = detail.get()?;
        let path = self.encoding.path(claim.key);
        let decoded = match self.encoding {
            _ if self.recover && bytes.is_empty() => Err(ErrorCode::Damaged.error("it is missing or empty")),
            // `ept.json` says that the tiles are LAZ, so a wrong signature is damage rather than another format.
            TileEncoding::Laszip if !bytes.is_empty() && !bytes.starts_with(b"LASF") => {
                Err(ErrorCode::Damaged.error("it does not begin with `LASF`, as a LAZ tile does"))
            }
            TileEncoding::Laszip => las::decode_whole(bytes, &self.columns, self.recover, MAX_TILE_BYTES),
            TileEncoding::Binary
                if bytes.len() > self.schema.record_length && bytes.iter().all(|&byte| byte == 0) =>
            {
                Err(ErrorCode::Damaged.error("it holds nothing but zeros"))
            }
            TileEncoding::Binary => self.columns_of(&bytes),
            TileEncoding::Zstandard => {
                deferred_in_unit(|| unpack(&bytes)).and_then(|records| self.columns_of(&records))
            }
        };
        let mut decoded = match decoded {
            Err(error) if self.recover && error.code == ErrorCode::Damaged => {
                let mut nothing = self.columns_of(&[])?;
                nothing.warnings.push(format!("{path} is left out: {}", error.message));
                return Ok(nothing);
            }
            decoded => decoded.map_err(|error| error.within(&path))?,
        };
        let found = decoded.chunk.length as u64;
        if found != claim.points {
            decoded.warnings.push(format!(
                "the tile of node {} gives {}, where the hierarchy lists {}",
                claim.key,
                counted(found, "point"),
                Grouped(claim.points)
            ));
        }
        decoded.warnings.extend(claim.check(decoded.bounds.into())?);
        Ok(decoded)
    }

    fn columns_of(&self, records: &[u8]) -> Result<Decoded> {
        let length = self.schema.record_length;
        if !records.len().is_multiple_of(length) && !self.recover {
            fail!(
                Damaged,
                [Remedy::recover("read the whole ones")],
                "its {} bytes are no whole number of {length}-byte points",
                records.len()
            );
        }
        let wanted = |name: &String| self.schema.columns.iter().find(|column| column.name == *name);
        let columns = self.columns.iter().filter_map(wanted);
        let columns = columns.map(|column| Ok((column.name.clone(), column.values(records, length)?)));
        Ok(Chunk { length: records.len() / length, columns: columns.collect::<Result<_>>()? }.into())
    }
}

fn unpack(mut packed: &[u8]) -> Result<Vec<u8>> {
    let damaged =
        |cause: &dyn std::fmt::Display| ErrorCode::Damaged.error(format!("cannot unpack it: {cause}"));
    let mut records = Vec::new();
    loop {
        let mut frame = StreamingDecoder::new(&mut packed).map_err(|cause| damaged(&cause))?;
        let room = MAX_TILE_BYTES + 1 - records.len() as u64;
        frame.by_ref().take(room).read_to_end(&mut records).map_err(|cause| damaged(&cause))?;
        if records.len() as u64 > MAX_TILE_BYTES {
            fail!(TooLarge, "it unpacks to more than the limit of {} MiB", MAX_TILE_BYTES >> 20);
        }
        crate::inflate::check_zstd(&frame.decoder)?;
        if packed.is_empty() {
            return Ok(records);
        }
    }
}
