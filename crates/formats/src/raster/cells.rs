//! Runs in a worker: turns an unpacked window into cells that are marked valid or empty.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, Values, fail, min_max};

use super::{Band, CellWindow};
use crate::{
    Detail,
    correction::tolerance,
    markers::{HUGE, is_apart, is_usual},
    with_numbers,
};

/// From this magnitude on, several integers round to each `f64`.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// No negative number that usually stands for nodata is above this.
const HIGHEST_MARKER: f32 = -9999.0;

/// What a worker needs to know of one format's file, and of the bands that were asked for.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is named for its format")]
pub enum Unpacker {
    GeoTiff(Detail),
    Hdf5(Detail),
    RowGrid(Detail),
    Vrt(Detail),
    Hfa(Detail),
}

/// A window's cells as the file stores them, row by row.
pub struct Stored {
    /// The values of each band asked for, in the layout's number type.
    pub bands: Vec<Values>,
    /// False where the file marks a cell of every band as empty, by any means other than nodata and NaN.
    pub mask: Option<Vec<bool>>,
    /// A mask for each band alone, like `mask`. Empty if the format has no such masks.
    pub band_masks: Vec<Option<Vec<bool>>>,
}

/// Turns pieces into cells.
#[derive(Serialize, Deserialize)]
pub struct CellDecoder {
    pub(crate) unpacker: Unpacker,
    /// The bands that the decoder gives.
    pub bands: Vec<Band>,
    /// The index, among the unpacked bands, of the alpha band. It comes last if it was not asked for.
    pub(super) alpha: Option<usize>,
}

/// The cells of a window.
pub struct Cells {
    /// The window that the cells fill.
    pub window: CellWindow,
    /// The cells of each band asked for.
    pub bands: Vec<BandCells>,
}

/// One band of a window, row by row.
pub struct BandCells {
    /// The values as stored, before scale and offset.
    pub values: Values,
    /// False for a cell that is nodata, masked or not finite.
    pub valid: Vec<bool>,
}

impl CellDecoder {
    /// Marks each cell of an unpacked window as valid or empty, by nodata, masks and alpha.
    pub(crate) fn mark_valid(&self, window: CellWindow, stored: Stored) -> Result<Cells> {
        let Stored { bands, mask, band_masks } = stored;
        let opaque = self.alpha.map(|alpha| with_numbers!(&bands[alpha], values => are_not_zero(values)));
        let judge = |(index, (values, band)): (usize, (Values, &Band))| {
            let mut valid = validity(&values, band.nodata);
            if valid.len() as u64 != window.cells() {
                fail!(Internal, "a band has {} cells, and its window {}", valid.len(), window.cells());
            }
            let own = band_masks.get(index).and_then(Option::as_ref);
            let second = band.second_nodata.map(|nodata| validity(&values, Some(nodata)));
            for mask in mask
                .iter()
                .chain(own)
                .chain(&second)
                .chain(opaque.iter().filter(|_| self.alpha != Some(index)))
            {
                valid.iter_mut().zip(mask).for_each(|(valid, shown)| *valid &= shown);
            }
            Ok(BandCells { values, valid })
        };
        Ok(Cells {
            window,
            bands: bands.into_iter().zip(&self.bands).enumerate().map(judge).collect::<Result<_>>()?,
        })
    }
}

fn are_not_zero<T: Default + PartialEq>(values: &[T]) -> Vec<bool> {
    values.iter().map(|value| *value != T::default()).collect()
}

/// Marks which values are valid. Nodata is compared in the band's own type, since files write it with too few digits or
/// too many.
pub(crate) fn validity(values: &Values, nodata: Option<f64>) -> Vec<bool> {
    let nodata = nodata.unwrap_or(f64::NAN);
    let tolerance = tolerance(nodata);
    let [low, high] = [nodata - tolerance, nodata + tolerance];
    macro_rules! floats {
        ($values:ident, $type:ty) => {{
            let [low, high] = [low as $type, high as $type];
            let is_valid =
                move |&value: &$type| (value.abs() < <$type>::INFINITY) & !((value >= low) & (value <= high));
            $values.iter().map(is_valid).collect()
        }};
    }
    macro_rules! by_type {
        ($($variant:ident($type:ty)),+) => {
            match values {
                Values::F32(values) => floats!(values, f32),
                Values::F64(values) => floats!(values, f64),
                $(Values::$variant(values) => match nodata as $type {
                    _ if size_of::<$type>() == 8 && nodata.abs() >= INEXACT => {
                        values.iter().map(|&value| value as f64 != nodata).collect()
                    }
                    stored if stored as f64 == nodata => values.iter().map(|&value| value != stored).collect(),
                    _ => vec![true; values.len()],
                }),+
            }
        };
    }
    by_type!(U8(u8), I8(i8), U16(u16), I16(i16), U32(u32), I32(i32), U64(u64), I64(i64))
}

impl BandCells {
    /// In a band of heights, empties the cells whose value stands for nodata though `band` does not declare it.
    ///
    /// A value such as -3.4e38 always does. One such as -9999 does if the band declares no nodata, and no other cell
    /// gets halfway to it.
    pub fn leave_out_markers(&mut self, band: &Band) {
        fn has_suspects<T: Copy>(values: &[T], valid: &[bool], as_single: fn(T) -> f32) -> bool {
            let is_suspect = |value: f32| (value <= HIGHEST_MARKER) | (value >= HUGE as f32);
            values
                .iter()
                .zip(valid)
                .fold(false, |any, (&value, &valid)| any | (valid & is_suspect(as_single(value))))
        }
        #[allow(clippy::unnecessary_cast, reason = "it is needed for every type but one")]
        if !with_numbers!(&self.values, values => has_suspects(values, &self.valid, |value| value as f32)) {
            return;
        }
        let (values, is_declared) = (self.values.to_f64(), band.nodata.or(band.second_nodata).is_some());
        let ordinary = values.iter().zip(&self.valid).filter(|&(&value, &valid)| valid && !is_usual(value));
        let ends = min_max(&ordinary.map(|(&value, _)| value).collect::<Vec<_>>());
        for (valid, value) in self.valid.iter_mut().zip(values) {
            *valid &= value.abs() < HUGE && (is_declared || !is_usual(value) || !is_apart(value, ends));
        }
    }

    /// The values after the scale and offset of `band`.
    pub fn scaled(&self, band: &Band) -> Vec<f64> {
        let mut values = self.values.to_f64();
        band.rescale(&mut values);
        values
    }
}
