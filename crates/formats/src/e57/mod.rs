//! ASTM E57: scans of bit-packed points, each with a pose that places it in the file's common frame.
//!
//! The `e57` crate needs a blocking reader, which a browser cannot give, and decodes on one thread.

mod decode;
mod packets;
mod pages;
mod scans;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{File, Result, fail};
use swathe_crs::{Crs, Declared, Unit};

pub use self::decode::DECODING;
use self::{packets::Packets, pages::Pages, scans::Scan};
use crate::{Count, Decoder, Metadata, Piece, Query, Reader, features::decode_text};

/// How every file begins.
pub const SIGNATURE: &[u8] = b"ASTM-E57";
const HEADER_BYTES: usize = 48;
const MAX_XML_BYTES: u64 = 64 << 20;

/// All the scans of an E57 file, placed by their poses. It has no arguments of its own.
#[derive(Default, Deserialize, JsonSchema)]
pub struct E57Args {}

struct E57 {
    scans: Vec<Scan>,
    metadata: Metadata,
}

/// Reads the header and the XML.
pub async fn open(file: &dyn File) -> Result<Box<dyn Reader>> {
    if file.read(0..file.size().min(8)).await? != SIGNATURE {
        fail!(Damaged, "it does not begin as an E57 file does");
    }
    let header = Pages::new(file, 0, HEADER_BYTES as u64).take(HEADER_BYTES).await?;
    let [length, xml_start, xml_length] = [16, 24, 32].map(|at| pages::integer(&header[at..at + 8]));
    if length > file.size() {
        fail!(Damaged, "cut short: it has {} of its {length} bytes", file.size());
    }
    if xml_length > MAX_XML_BYTES {
        fail!(TooLarge, "its XML has {xml_length} bytes, and the limit is {} MiB", MAX_XML_BYTES >> 20);
    }
    let xml = Pages::new(file, xml_start, xml_length).take(xml_length as usize).await?;
    let (scans, crs) = scans::parse(&decode_text(&xml), file.size())?;
    let mut metadata = Metadata {
        format: "E57".into(),
        // The standard fixes the metre.
        declared: Declared { horizontal_unit: Some(Unit::metre()), ..Declared::default() },
        count: Count::Stated(scans.iter().map(|scan| scan.count).sum()),
        columns: decode::columns(&scans),
        ..Metadata::default()
    };
    match crs.as_deref().map(Crs::parse) {
        Some(Ok(crs)) => metadata.declared = crs.into(),
        Some(Err(error)) => metadata.warnings.push(format!("its CRS cannot be used: {error}")),
        None => {}
    }
    Ok(Box::new(E57 { scans, metadata }))
}

impl Reader for E57 {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        let wanted: Vec<_> =
            self.metadata.columns.iter().filter(|(name, _)| columns.contains(name)).collect();
        Decoder::new(DECODING.kind, &wanted)
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, _: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let of_scan = move |(index, scan): (usize, &'a Scan)| {
            let pieces = stream::once(Packets::open(file, scan)).map_ok(|packets| {
                stream::try_unfold(packets, async |mut packets| {
                    Ok(packets.piece().await?.map(|piece| (piece, packets)))
                })
            });
            pieces
                .try_flatten()
                .map_err(move |error: swathe_core::Error| error.within(format_args!("scan {}", index + 1)))
        };
        stream::iter(self.scans.iter().enumerate().filter(|(_, scan)| scan.count > 0))
            .flat_map(of_scan)
            .boxed_local()
    }

    fn reads_everything(&self, _: &Query) -> bool {
        true
    }
}
