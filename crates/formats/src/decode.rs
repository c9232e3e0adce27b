//! Runs in a worker: hands each piece to the code of its format.

use swathe_core::{ErrorCode, Result, deferred_in_unit};

use crate::{
    Decoded, Decoder, Detail, copc, custom, ept, geotiff, hdf5, las,
    raster::{CellDecoder, CellWindow, Cells, Unpacker},
    raster_points::PointDecoder,
    text,
};

impl Decoder {
    /// Decodes one piece into points.
    pub fn decode(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
        match self {
            Self::BagNodes(settings) => {
                deferred_in_unit(|| settings.get::<hdf5::NodeDecoder>()?.decode(detail, &bytes))
            }
            Self::Copc(settings) => copc::decode(&settings.get()?, detail, &bytes),
            Self::Custom(settings) => Ok(settings.get::<custom::Decoder>()?.decode(detail.get()?, &bytes)),
            Self::Ept(settings) => settings.get::<ept::Decoder>()?.decode(detail, bytes),
            Self::Hdf5 { settings, .. } => {
                deferred_in_unit(|| settings.get::<hdf5::Decoder>()?.decode(detail, &bytes))
            }
            Self::Las(settings) => settings.get::<las::Decoder>()?.decode(&detail.get::<Vec<_>>()?, &bytes),
            Self::Packed => custom::Packed::decode(detail, bytes),
            Self::Raster(settings) => deferred_in_unit(|| {
                let decoder: PointDecoder = settings.get()?;
                Ok(decoder.points(&decoder.cells.decode(detail, &bytes)?))
            }),
            Self::Text(settings) => settings.get::<text::Decoder>()?.decode(detail, &bytes),
        }
    }

    /// Bytes that identify how the file is read. Stored plans hold a digest of them, so they must never change:
    /// a number for the format, and then its settings with no length before them.
    pub fn identity(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::BagNodes(settings) => tagged(0, settings),
            Self::Copc(settings) => tagged(1, settings),
            Self::Custom(settings) => tagged(2, settings),
            Self::Ept(settings) => tagged(3, settings),
            Self::Hdf5 { settings, .. } => tagged(4, settings),
            Self::Las(settings) => tagged(5, settings),
            Self::Packed => vec![6],
            Self::Raster(settings) => [vec![7], raster_identity(settings)?].concat(),
            Self::Text(settings) => tagged(8, settings),
        })
    }
}

impl CellDecoder {
    /// Decodes one piece into cells.
    pub fn decode(&self, detail: &Detail, bytes: &[u8]) -> Result<Cells> {
        let (window, detail) = detail.get::<(CellWindow, Detail)>()?;
        let stored = match &self.unpacker {
            Unpacker::GeoTiff(settings) => {
                settings.get::<geotiff::Unpacker>()?.unpack(window, &detail.get::<Vec<_>>()?, bytes)
            }
            Unpacker::Hdf5(settings) => settings.get::<hdf5::Unpacker>()?.unpack(window, &detail, bytes),
        };
        self.mark_valid(window, stored?)
    }

    /// Bytes that identify how the raster is read. Like [`Decoder::identity`], they must never change.
    pub fn identity(&self) -> Result<Vec<u8>> {
        raster_identity(&Detail::new(self)?)
    }
}

fn tagged(number: u8, settings: &Detail) -> Vec<u8> {
    [&[number], settings.as_bytes()].concat()
}

/// The identity of serialised settings that begin with an [`Unpacker`], as those of every raster do.
fn raster_identity(settings: &Detail) -> Result<Vec<u8>> {
    let (unpacker, rest) = postcard::take_from_bytes(settings.as_bytes())
        .map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    let unpacker = match unpacker {
        Unpacker::GeoTiff(settings) => tagged(0, &settings),
        Unpacker::Hdf5(settings) => tagged(1, &settings),
    };
    Ok([&unpacker, rest].concat())
}
