//! The worker's side of a raster: from a piece to cells.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, Values, fail};

use super::{Band, CellWindow};
use crate::Detail;

/// What a worker needs to know of one format's file, and of the bands that were asked for.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is named for its format")]
pub enum Unpacker {
    GeoTiff,
}

impl Unpacker {
    /// `detail` and `bytes` are those of the piece that [`Raster::locate`](super::Raster::locate) gave.
    fn unpack(&self, window: CellWindow, detail: &Detail, bytes: &[u8]) -> Result<Stored> {
        let _ = (window, detail, bytes);
        match self {
            Self::GeoTiff => fail!(Unsupported, "GeoTIFF"),
        }
    }
}

/// A window as its file holds it, a row at a time from its first.
pub struct Stored {
    /// One for each band asked for, in the layout's number type.
    pub bands: Vec<Values>,
    /// False where the file marks a cell of every band as empty, by any means other than nodata and NaN.
    pub mask: Option<Vec<bool>>,
}

/// Turns pieces into cells.
#[derive(Serialize, Deserialize)]
pub struct CellDecoder {
    pub(super) unpacker: Unpacker,
    /// The bands that it gives.
    pub bands: Vec<Band>,
}

/// The cells of a window.
pub struct Cells {
    /// Where they are.
    pub window: CellWindow,
    /// One for each band asked for.
    pub bands: Vec<BandCells>,
}

/// One band of a window, a row at a time from its first.
pub struct BandCells {
    /// As stored, before scale and offset.
    pub values: Values,
    /// False for a cell that is nodata, masked or not finite.
    pub valid: Vec<bool>,
}

impl CellDecoder {
    /// Decodes one piece.
    pub fn decode(&self, detail: &Detail, bytes: &[u8]) -> Result<Cells> {
        let (window, detail) = detail.get::<(CellWindow, Detail)>()?;
        let Stored { bands, mask } = self.unpacker.unpack(window, &detail, bytes)?;
        let judge = |(values, band): (Values, &Band)| {
            let mut valid = validity(&values, band.nodata);
            if valid.len() as u64 != window.cells() {
                fail!(Internal, "a band has {} cells, and its window {}", valid.len(), window.cells());
            }
            if let Some(mask) = &mask {
                valid.iter_mut().zip(mask).for_each(|(valid, shown)| *valid &= shown);
            }
            Ok(BandCells { values, valid })
        };
        Ok(Cells { window, bands: bands.into_iter().zip(&self.bands).map(judge).collect::<Result<_>>()? })
    }
}

/// Nodata is compared in the band's own type, since files write a float's with too few digits or too many.
fn validity(values: &Values, nodata: Option<f64>) -> Vec<bool> {
    let nodata = nodata.unwrap_or(f64::NAN);
    macro_rules! by_type {
        ($($variant:ident($type:ty)),+) => {
            match values {
                Values::F32(values) => values.iter().map(|&value| value.is_finite() & (value != nodata as f32)).collect(),
                Values::F64(values) => values.iter().map(|&value| value.is_finite() & (value != nodata)).collect(),
                $(Values::$variant(values) => match nodata as $type {
                    stored if stored as f64 == nodata => values.iter().map(|&value| value != stored).collect(),
                    _ => vec![true; values.len()],
                }),+
            }
        };
    }
    by_type!(U8(u8), I8(i8), U16(u16), I16(i16), U32(u32), I32(i32), U64(u64), I64(i64))
}

impl BandCells {
    /// The values after the scale and offset of `band`.
    pub fn scaled(&self, band: &Band) -> Vec<f64> {
        let mut values = self.values.to_f64();
        if (band.scale, band.offset) != (1.0, 0.0) {
            values.iter_mut().for_each(|value| *value = *value * band.scale + band.offset);
        }
        values
    }
}
