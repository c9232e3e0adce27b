//! Runs in a worker: decodes the sources under a window, and lays them on it in order.

use std::{hint::select_unpredictable, ops::Range};

use serde::{Deserialize, Serialize};
use swathe_core::{NumberType, Result, Values, vectorized};

use super::placement::Placement;
use crate::{
    Detail,
    raster::{CellDecoder, CellWindow, Cells, Stored, validity},
    with_numbers,
};

/// Builds the cells of a mosaic.
#[derive(Serialize, Deserialize)]
pub struct Unpacker {
    pub(super) number: NumberType,
    /// For each band that was asked for, the value of a cell that no source fills.
    pub(super) fills: Vec<f64>,
}

/// One piece of a source.
#[derive(Serialize, Deserialize)]
pub struct Part {
    /// Its band's place among those that were asked for.
    pub slot: usize,
    pub name: String,
    pub decoder: CellDecoder,
    pub detail: Detail,
    /// Its share of the window's bytes.
    pub bytes: Range<usize>,
    pub placement: Placement,
    pub blend: Blend,
}

/// How a source's values go over those below.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Blend {
    /// A value that lets lower sources show.
    pub nodata: Option<f64>,
    /// Whether the source's own empty cells do too.
    pub uses_mask: bool,
    pub scale: f64,
    pub offset: f64,
}

/// Decodes a piece of any format.
type Decode = fn(&CellDecoder, &Detail, &[u8]) -> Result<Cells>;

impl Unpacker {
    pub(crate) fn unpack(
        &self,
        window: CellWindow,
        detail: &Detail,
        bytes: &[u8],
        decode: Decode,
    ) -> Result<Stored> {
        // NaN marks an empty cell until the end.
        let mut canvases = vec![vec![f64::NAN; window.cells() as usize]; self.fills.len()];
        for part in detail.get::<Vec<Part>>()? {
            let cells = decode(&part.decoder, &part.detail, &bytes[part.bytes.clone()]);
            let cells = cells.map_err(|error| error.within(format_args!("its source {}", part.name)))?;
            part.paste(&cells, window, &mut canvases[part.slot]);
        }
        let band_masks =
            canvases.iter().map(|canvas| Some(canvas.iter().map(|value| !value.is_nan()).collect()));
        let bands = canvases.iter().zip(&self.fills).map(|(canvas, &fill)| self.stored(canvas, fill));
        Ok(Stored { bands: bands.collect(), mask: None, band_masks: band_masks.collect() })
    }

    fn stored(&self, canvas: &[f64], fill: f64) -> Values {
        let (mut values, is_float) = (self.number.zeros(canvas.len()), self.number.is_float());
        let settled = |value: f64| {
            if value.is_nan() {
                fill
            } else if is_float {
                value
            } else {
                value.round()
            }
        };
        with_numbers!(&mut values, cells => {
            cells.iter_mut().zip(canvas).for_each(|(cell, &value)| *cell = settled(value) as _);
        });
        values
    }
}

impl Part {
    fn paste(&self, cells: &Cells, window: CellWindow, canvas: &mut [f64]) {
        // Pairs of a place in the window and the place under it in `cells`.
        let [columns, rows] = [0, 1].map(|axis| {
            let pair = |cell: u32| {
                let under = self.placement.under(axis, cell) - f64::from(cells.window.first[axis]);
                let is_held = (0.0..f64::from(cells.window.size[axis])).contains(&under);
                is_held.then_some(((cell - window.first[axis]) as usize, under as usize))
            };
            self.placement.covered(axis, window).filter_map(pair).collect::<Vec<_>>()
        });
        let (band, Blend { nodata, uses_mask, scale, offset }) = (&cells.bands[0], self.blend);
        let Some(&(left, own_left)) = columns.first() else { return };
        let mut shows =
            nodata.map_or_else(|| vec![true; band.valid.len()], |own| validity(&band.values, Some(own)));
        let (mut values, is_one_to_one) = (
            band.values.to_f64(),
            columns.iter().all(|&(column, own)| column - left == own.wrapping_sub(own_left)),
        );
        let (width, own_width) = (window.size[0] as usize, cells.window.size[0] as usize);
        vectorized(
            #[inline(always)]
            || {
                for ((value, shows), &valid) in values.iter_mut().zip(&mut shows).zip(&band.valid) {
                    *value = if valid { *value * scale + offset } else { f64::NAN };
                    *shows &= valid | !uses_mask;
                }
                // A source of another cell size has each row picked out once, however often it is repeated.
                let (mut picked, mut picked_row) = ((Vec::new(), Vec::new()), None);
                for (row, own_row) in rows {
                    let (values, shows) = (&values[own_row * own_width..], &shows[own_row * own_width..]);
                    if !is_one_to_one && picked_row.replace(own_row) != Some(own_row) {
                        picked = columns.iter().map(|&(_, own)| (values[own], shows[own])).unzip();
                    }
                    let (values, shows) = match is_one_to_one {
                        true => (&values[own_left..], &shows[own_left..]),
                        false => (&picked.0[..], &picked.1[..]),
                    };
                    let line = &mut canvas[row * width + left..][..columns.len()];
                    for ((cell, &value), &shows) in line.iter_mut().zip(values).zip(shows) {
                        *cell = select_unpredictable(shows, value, *cell);
                    }
                }
            },
        );
    }
}
