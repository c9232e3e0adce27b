//! A raster's cells as Rust programs receive them.

use ndarray::Array2;
use swathe_core::{Chunk, Result, Values, fail};
use swathe_job::{band::BandInfo, observer::WindowOrigin};

/// A rectangle of a raster's cells.
#[derive(Clone, Debug)]
pub struct RasterWindow {
    /// The file, and the position of the window in it.
    pub origin: WindowOrigin,
    /// The bands, in the order that they were asked for.
    pub bands: Vec<WindowBand>,
}

/// One band of a window.
#[derive(Clone, Debug)]
pub struct WindowBand {
    /// The band's number, scale and offset.
    pub info: BandInfo,
    /// The values as stored, row by row.
    pub values: Values,
    /// By row and column. False for a cell that is nodata, masked or not finite.
    pub valid: Array2<bool>,
}

impl WindowBand {
    /// The values by row and column, after scale and offset, with NaN in the cells that are not valid.
    pub fn to_array(&self) -> Array2<f64> {
        let (stored, BandInfo { scale, offset, .. }) = (self.values.to_f64(), &self.info);
        Array2::from_shape_fn(self.valid.dim(), |(row, column)| match self.valid[[row, column]] {
            true => stored[row * self.valid.ncols() + column] * scale + offset,
            false => f64::NAN,
        })
    }
}

impl RasterWindow {
    /// `cells` has two columns for each band: its values, and whether each is valid.
    pub(crate) fn new(cells: Chunk, origin: WindowOrigin) -> Result<Self> {
        let [width, height] = origin.size.map(|side| side as usize);
        let mut columns = cells.columns.into_iter().map(|(_, values)| values);
        let band = |info: &BandInfo| {
            let (Some(values), Some(Values::U8(valid))) = (columns.next(), columns.next()) else {
                fail!(Internal, "a window lacks band {}", info.band);
            };
            let valid =
                Array2::from_shape_fn((height, width), |(row, column)| valid[row * width + column] != 0);
            Ok(WindowBand { info: info.clone(), values, valid })
        };
        let bands = origin.bands.iter().map(band).collect::<Result<_>>()?;
        Ok(Self { origin, bands })
    }
}
