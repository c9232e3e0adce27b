//! Datasets as the bands of a raster.

use futures::{StreamExt, future::LocalBoxFuture, stream::LocalBoxStream};
use serde::{Deserialize, Serialize};
use swathe_core::{File, Result, Values, fail};

use super::{
    field::{Field, Packing},
    plan::{self, LocatedSlab},
    slab::{Along, Numbers, Slab, TableWindow},
    time::TimeAxis,
};
use crate::{
    Bytes, Detail, Piece,
    raster::{self, Band, CellWindow, Layout, Raster, Stored, Windows},
    with_numbers,
};

/// The most cells in a row or a column.
pub const MAX_SIDE: u64 = 1 << 22;

pub struct Grid {
    layout: Layout,
    fields: Vec<Field>,
    /// Whether the file's first row is the raster's last.
    is_flipped: bool,
    pub time: Option<TimeAxis>,
}

/// Turns tiles of datasets into cells.
#[derive(Serialize, Deserialize)]
pub struct Unpacker {
    packings: Vec<Packing>,
    is_flipped: bool,
}

/// An evenly spaced axis of a grid.
#[derive(Clone, Copy)]
pub struct RegularAxis {
    /// The centre of the first stored cell.
    pub first: f64,
    pub step: f64,
    pub count: u64,
}

impl Grid {
    /// Builds a grid from named bands. There must be at least one, and all must have the same number type.
    pub fn new(
        [x, y]: [RegularAxis; 2],
        bands: Vec<(Option<String>, Field)>,
        unit: Option<&str>,
    ) -> Result<Self> {
        if ![x, y].iter().all(|axis| (1..=MAX_SIDE).contains(&axis.count)) {
            fail!(
                TooLarge,
                "its grid is {} by {}, and a side must be from 1 to {MAX_SIDE}",
                x.count,
                y.count
            );
        }
        let is_flipped = y.step > 0.0;
        let top = if is_flipped { y.first + (y.count - 1) as f64 * y.step } else { y.first };
        let geotransform =
            [x.first - x.step / 2.0, x.step, 0.0, top + y.step.abs() / 2.0, 0.0, -y.step.abs()];
        let first = &bands[0].1;
        let outer = first.view.axes.iter().find(|along| !matches!(along, Along::At(_)));
        let block = [(Along::Columns, x.count), (Along::Rows, y.count)].map(|(along, count)| {
            let axis = first.view.axes.iter().position(|&own| own == along);
            let side = axis.map_or(1, |axis| first.array.chunk[axis]);
            // With no filter, any part of the outer axis is one run of bytes.
            let is_free = Some(&along) == outer && !first.array.codec.is_filtered() && side >= count;
            if is_free { 1 } else { side.min(count) as u32 }
        });
        let band = |(name, field): &(Option<String>, Field)| Band {
            name: name.clone(),
            nodata: field.packing.missing.first().copied(),
            second_nodata: None,
            scale: field.packing.scale,
            offset: field.packing.offset,
            unit: unit.map(String::from),
        };
        let layout = Layout {
            size: [x.count as u32, y.count as u32],
            number: first.view.member.number,
            bands: bands.iter().map(band).collect(),
            geotransform: Some(geotransform),
            block,
            block_origin: [0, if is_flipped { y.count as u32 } else { 0 }],
        };
        Ok(Self {
            layout,
            fields: bands.into_iter().map(|(_, field)| field).collect(),
            is_flipped,
            time: None,
        })
    }
}

/// The stored rows and columns that hold `window`. `flipped_height` is the raster's height, if its rows are flipped.
pub fn stored_tile(window: CellWindow, flipped_height: Option<u32>) -> TableWindow {
    let rows = window.range(1);
    let rows = flipped_height.map_or(rows.clone(), |height| height - rows.end..height - rows.start);
    [rows, window.range(0)].map(|side| side.start.into()..side.end.into())
}

impl Raster for Grid {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn bands_mut(&mut self) -> &mut [Band] {
        &mut self.layout.bands
    }

    fn bands_in_a_block(&self) -> usize {
        self.fields[0].depth().min(self.fields.len() as u64) as usize
    }

    fn times<'a>(&'a self, file: &'a dyn File) -> LocalBoxFuture<'a, Result<Vec<Option<String>>>> {
        Box::pin(async move {
            let Some(axis) = &self.time else { return Ok(Vec::new()) };
            axis.read(file, self.fields.len() as u64).await
        })
    }

    fn unpacker(&self, bands: &[usize]) -> Result<raster::Unpacker> {
        let packings = bands.iter().map(|&band| self.fields[band].packing.clone()).collect();
        Detail::new(&Unpacker { packings, is_flipped: self.is_flipped }).map(raster::Unpacker::Hdf5)
    }

    fn locate<'a>(
        &'a self,
        file: &'a dyn File,
        windows: Windows<'a>,
        bands: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>> {
        let fields: Vec<_> = bands.iter().map(|&band| &self.fields[band]).collect();
        let flipped_height = self.is_flipped.then_some(self.layout.size[1]);
        let piece = |planned: Result<LocatedSlab>| {
            let LocatedSlab { slab, ranges, memory } = planned?;
            Ok(Piece { bytes: Bytes::Ranges(ranges), memory, span: None, detail: Detail::new(&slab)? })
        };
        plan::plan(file, &fields, windows.map(move |window| stored_tile(window, flipped_height)))
            .map(piece)
            .boxed_local()
    }
}

impl Unpacker {
    pub(crate) fn unpack(&self, window: CellWindow, detail: &Detail, bytes: &[u8]) -> Result<Stored> {
        let decoded = detail.get::<Slab>()?.decode(bytes)?.into_iter().zip(&self.packings);
        let (bands, band_masks) = decoded.map(|(numbers, packing)| with_one_nodata(numbers, packing)).unzip();
        let (width, mut stored) = (window.size[0] as usize, Stored { bands, mask: None, band_masks });
        if self.is_flipped {
            for band in &mut stored.bands {
                let row_bytes = width * band.number_type().size();
                flip(band.as_bytes_mut(), row_bytes);
            }
            stored.band_masks.iter_mut().flatten().for_each(|mask| flip(mask, width));
        }
        Ok(stored)
    }
}

/// Gives every kind of empty cell the band's nodata. Integers that have none get a mask instead.
fn with_one_nodata(
    Numbers { mut values, written }: Numbers,
    packing: &Packing,
) -> (Values, Option<Vec<bool>>) {
    if written.is_none() && packing.valid.is_none() && packing.missing.len() < 2 {
        return (values, None);
    }
    let mut judged = values.to_f64();
    packing.blank(&mut judged, written.as_deref());
    match packing.missing.first().copied().or(values.number_type().is_float().then_some(f64::NAN)) {
        Some(nodata) => with_numbers!(&mut values, cells => {
            let empty = cells.iter_mut().zip(&judged).filter(|(_, value)| value.is_nan());
            empty.for_each(|(cell, _)| *cell = nodata as _);
        }),
        None => return (values, Some(judged.iter().map(|value| !value.is_nan()).collect())),
    }
    (values, None)
}

fn flip<T>(cells: &mut [T], width: usize) {
    let mut rows = cells.chunks_exact_mut(width);
    while let (Some(upper), Some(lower)) = (rows.next(), rows.next_back()) {
        upper.swap_with_slice(lower);
    }
}
