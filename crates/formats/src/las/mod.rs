//! LAS 1.0 to 1.5 and LAZ.

mod args;
mod blanks;
mod chunks;
mod column;
mod decode;
mod extra_bytes;
mod header;
mod plan;
mod records;
mod sample;
mod whole;
pub mod write;

use swathe_core::{File, NumberType, Result, fail, unknown_name};
use swathe_crs::Declared;
use swathe_laz::{Chunking, Compression};

pub use self::{args::LasArgs, decode::Decoder, header::Header};
use self::{
    column::{Column, Origin},
    records::{Listed, Records},
};
pub(crate) use self::{
    extra_bytes::{RESERVED, take_name},
    plan::{BYTES_PER_POINT, ChunkSpan, PIECE_BYTES, PIECE_POINTS, PieceQueue},
    records::EVLR_HEAD,
    whole::decode_whole,
};
use crate::{Count, Metadata, original::RECORD, rounding::Rounding};

/// A suffix on a column's name that asks for its stored numbers, before scale and offset. No real name can contain it.
pub const STORED: char = '\0';

/// A LAS file's header and variable-length records.
#[derive(Clone)]
pub struct LasFile {
    /// The public header block.
    pub header: Header,
    /// The CRS and units that the file declares.
    pub declared: Declared,
    /// Problems that do not prevent reading.
    pub warnings: Vec<String>,
    compression: Option<Compression>,
    columns: Vec<Column>,
    /// Every variable-length record, and the extra-bytes descriptors in force, so that a writer can copy them.
    listed: Vec<Listed>,
    descriptors: Vec<u8>,
    pub(crate) recover: bool,
}

impl LasFile {
    /// The rounding of a column that is decoded from scaled integers or from extra bytes.
    pub(crate) fn rounding(&self, name: &str) -> Option<Rounding> {
        match self.columns.iter().find(|column| column.name == name)?.origin {
            Origin::Coordinate { axis } => {
                Some(Rounding::of(NumberType::I32, Some([self.header.scale[axis], self.header.offset[axis]])))
            }
            Origin::ExtraBytes { number, scale_and_offset, .. } => {
                Some(Rounding::of(number, scale_and_offset))
            }
            // Steps are multiplied in float32.
            Origin::ScanAngle { degrees } if degrees != 1.0 => {
                Some(Rounding::within(360.0 * f64::from(f32::EPSILON)))
            }
            _ => None,
        }
    }

    /// Reads the header and the variable-length records. With `recover`, damage that leaves
    /// some whole points readable is passed over.
    pub async fn open(bytes: &dyn File, recover: bool) -> Result<Self> {
        let header = Header::read(bytes, recover).await?;
        let mut warnings = Vec::new();
        let records = Records::read(bytes, &header, recover, &mut warnings).await?;
        let compression = match (&records.laszip, header.compressed) {
            (Some(payload), true) => Some(Compression::parse(payload, header.format)?),
            (None, true) => fail!(Damaged, "the points are compressed, but the LASzip record is missing"),
            (_, false) => None,
        };
        let mut declared =
            Declared::from_las(records.wkt.as_deref(), records.keys.as_ref(), header.prefers_wkt);
        warnings.append(&mut declared.warnings);
        let mut columns = column::standard(header.format);
        let is_described = extra_bytes::add_columns(
            &mut columns,
            &records.extra_bytes,
            header.format.extra_bytes(),
            &mut warnings,
        );
        let descriptors = if is_described { records.extra_bytes } else { Vec::new() };
        Ok(Self {
            header,
            declared,
            warnings,
            compression,
            columns,
            listed: records.listed,
            descriptors,
            recover,
        })
    }

    /// The metadata from the file's header and records.
    pub fn metadata(&self) -> Metadata {
        let ([major, minor], compressed) = (self.header.version, self.header.compressed);
        Metadata {
            format: format!("{} {major}.{minor}", if compressed { "LAZ" } else { "LAS" }),
            declared: self.declared.clone(),
            count: Count::Stated(self.header.count),
            bounds: Some(self.header.bounds),
            columns: self
                .columns
                .iter()
                .map(|column| (column.name.clone(), column.origin.number()))
                .collect(),
            warnings: self.warnings.clone(),
        }
    }

    /// Whether the points are in layered chunks of varying size, as the nodes of a COPC are.
    pub(crate) fn has_variable_layered_chunks(&self) -> bool {
        let is_so = |compression: &Compression| {
            compression.is_layered() && compression.chunking() == Chunking::Variable
        };
        self.compression.as_ref().is_some_and(is_so)
    }

    /// Whether the points are in chunks that have no layers, and none of which will be passed over.
    pub(crate) fn has_whole_pointwise_chunks(&self) -> bool {
        !self.recover && self.compression.as_ref().is_some_and(|compression| !compression.is_layered())
    }

    /// A decoder of the named columns. A name that ends in [`STORED`] gives a column before its scale and offset.
    pub fn decoder(&self, names: &[String]) -> Result<Decoder> {
        let find = |name: &String| match self
            .columns
            .iter()
            .find(|column| column.name == name.trim_end_matches(STORED))
        {
            _ if name == RECORD => Ok(Column { name: name.clone(), origin: Origin::RecordNumber }),
            Some(column) if name.ends_with(STORED) => {
                Ok(Column { name: name.clone(), origin: column.origin.stored() })
            }
            Some(column) => Ok(column.clone()),
            None => Err(unknown_name("column", name, self.columns.iter().map(|column| column.name.as_str()))),
        };
        let columns = names.iter().map(find).collect::<Result<_>>()?;
        Ok(Decoder::new(&self.header, self.compression.clone(), columns, self.recover))
    }

    /// Finds the points, and checks that the file holds as many as it claims.
    pub(crate) async fn plan(&self, bytes: &dyn File) -> Result<PieceQueue> {
        match &self.compression {
            Some(compression) => chunks::plan(bytes, &self.header, compression, self.recover).await,
            None => PieceQueue::of_records(bytes, &self.header, self.recover).await,
        }
    }
}

/// The first `N` bytes from `at`, which the caller has checked are there.
#[inline]
pub(crate) fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let bytes = &bytes[at..at + N];
    std::array::from_fn(|index| bytes[index])
}

/// A fixed-width string. Writers leave junk after the terminator, and use any encoding.
pub(crate) fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}
