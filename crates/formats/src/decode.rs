//! Runs in a worker: hands each piece of a raster to the code of its format.

use swathe_core::{ErrorCode, Result, deferred_in_unit};

use crate::{
    Decoding, Detail, geotiff, hdf5, hfa,
    raster::{CellDecoder, CellWindow, Cells, Unpacker},
    raster_points::{self, PointDecoder},
    row_grid, vrt,
};

/// Makes points of the centres of a raster's cells, whatever its format.
pub const RASTER_DECODING: Decoding = Decoding {
    kind: raster_points::KIND,
    decode: |settings, detail, bytes| {
        deferred_in_unit(|| {
            let decoder: PointDecoder = settings.get()?;
            Ok(decoder.points(decoder.cells.decode(detail, &bytes)?))
        })
    },
};

impl CellDecoder {
    /// Decodes one piece into cells. The driver calls this only within `when_loaded`, since rare codecs are loaded on
    /// demand.
    pub fn decode(&self, detail: &Detail, bytes: &[u8]) -> Result<Cells> {
        let (window, detail) = detail.get::<(CellWindow, Detail)>()?;
        let stored = match &self.unpacker {
            Unpacker::GeoTiff(settings) => {
                settings.get::<geotiff::Unpacker>()?.unpack(window, &detail.get::<Vec<_>>()?, bytes)
            }
            Unpacker::Hdf5(settings) => {
                deferred_in_unit(|| settings.get::<hdf5::Unpacker>()?.unpack(window, &detail, bytes))
            }
            Unpacker::RowGrid(settings) => settings.get::<row_grid::Unpacker>()?.unpack(window, bytes),
            Unpacker::Vrt(settings) => {
                settings.get::<vrt::Unpacker>()?.unpack(window, &detail, bytes, Self::decode)
            }
            Unpacker::Hfa(settings) => deferred_in_unit(|| {
                settings.get::<hfa::Unpacker>()?.unpack(window, &detail.get::<Vec<_>>()?, bytes)
            }),
        };
        self.mark_valid(window, stored?)
    }

    /// Bytes that identify how the raster is read. Stored plans hold a digest of them, so they must never change:
    /// a number for the format, and then its settings with no length before them.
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
        Unpacker::RowGrid(settings) => tagged(2, &settings),
        Unpacker::Vrt(settings) => tagged(3, &settings),
        Unpacker::Hfa(settings) => tagged(4, &settings),
    };
    Ok([&unpacker, rest].concat())
}
