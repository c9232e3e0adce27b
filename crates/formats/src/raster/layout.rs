//! A raster's size, bands and georeferencing.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, NumberType, Result, counted, fail};

/// What is known of a raster before its cells are read.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// Columns and rows.
    pub size: [u32; 2],
    /// The type of every band's cells.
    pub number: NumberType,
    /// The bands, of which there is at least one.
    pub bands: Vec<Band>,
    /// GDAL's geotransform, from the outer corner of the first cell. None if the raster is not georeferenced.
    pub geotransform: Option<[f64; 6]>,
    /// The columns and rows that are stored together, and are best read together. Neither is 0.
    pub block: [u32; 2],
    /// A column and a row at which a block starts. Where stored rows are flipped, that row is the raster's height.
    pub block_origin: [u32; 2],
}

/// How to understand one band's cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "EncodedBand", into = "EncodedBand")]
pub struct Band {
    /// The band's name in the file.
    pub name: Option<String>,
    /// The stored value of empty cells.
    pub nodata: Option<f64>,
    /// A second nodata value, which the user gave in addition to the file's.
    pub second_nodata: Option<f64>,
    /// A cell stands for its stored value times `scale`, plus `offset`.
    pub scale: f64,
    /// See `scale`.
    pub offset: f64,
    /// The unit after scale and offset, as the file spells it.
    pub unit: Option<String>,
}

/// The serialised form of a band. Stored plans hold a digest of these bytes, so they must not change.
#[derive(Serialize, Deserialize)]
struct EncodedBand(Option<String>, EncodedNodata, f64, f64, Option<String>);

/// The first two variants serialise as an `Option` does, which keeps older digests valid.
#[derive(Serialize, Deserialize)]
enum EncodedNodata {
    None,
    Own(f64),
    WithSecond(Option<f64>, f64),
}

impl From<Band> for EncodedBand {
    fn from(Band { name, nodata, second_nodata, scale, offset, unit }: Band) -> Self {
        let nodata = match second_nodata {
            Some(second) => EncodedNodata::WithSecond(nodata, second),
            None => nodata.map_or(EncodedNodata::None, EncodedNodata::Own),
        };
        Self(name, nodata, scale, offset, unit)
    }
}

impl From<EncodedBand> for Band {
    fn from(EncodedBand(name, nodata, scale, offset, unit): EncodedBand) -> Self {
        let (nodata, second_nodata) = match nodata {
            EncodedNodata::None => (None, None),
            EncodedNodata::Own(own) => (Some(own), None),
            EncodedNodata::WithSecond(own, second) => (own, Some(second)),
        };
        Self { name, nodata, second_nodata, scale, offset, unit }
    }
}

/// A rectangle of a raster's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellWindow {
    /// The window's first column and row.
    pub first: [u32; 2],
    /// Columns and rows.
    pub size: [u32; 2],
}

impl Default for Band {
    fn default() -> Self {
        Self { name: None, nodata: None, second_nodata: None, scale: 1.0, offset: 0.0, unit: None }
    }
}

impl Band {
    /// Applies the band's scale and offset to stored values.
    #[inline]
    pub fn rescale(&self, values: &mut [f64]) {
        if (self.scale, self.offset) != (1.0, 0.0) {
            values.iter_mut().for_each(|value| *value = *value * self.scale + self.offset);
        }
    }
}

impl CellWindow {
    /// The cells of those columns and rows.
    pub fn new(columns: Range<u32>, rows: Range<u32>) -> Self {
        let size = [&columns, &rows].map(|range| range.end.saturating_sub(range.start));
        Self { first: [columns.start, rows.start], size }
    }

    /// The window's columns (axis 0) or rows (axis 1).
    pub fn range(&self, axis: usize) -> Range<u32> {
        self.first[axis]..self.first[axis] + self.size[axis]
    }

    /// The number of cells in the window.
    pub fn cells(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    /// The x (axis 0) or y (axis 1) of each cell's centre, a row at a time.
    pub fn centres(&self, geotransform: &[f64; 6], axis: usize) -> Vec<f64> {
        let rows: Vec<_> = (0..self.size[1] as usize).map(|row| (row, 0..self.size[0] as usize)).collect();
        self.centres_of(&rows, geotransform, axis)
    }

    /// The same for some runs of cells, each a row and its columns, counted within the window.
    pub fn centres_of(
        &self,
        runs: &[(usize, Range<usize>)],
        geotransform: &[f64; 6],
        axis: usize,
    ) -> Vec<f64> {
        // Add in the same order as `place`, for equal bits, but compute each column's term only once.
        let [origin, by_column, by_row] = geotransform.as_chunks().0[axis];
        let across: Vec<f64> =
            self.range(0).map(|column| origin + (f64::from(column) + 0.5) * by_column).collect();
        let mut centres = Vec::with_capacity(runs.iter().map(|(_, columns)| columns.len()).sum());
        for (row, columns) in runs {
            let down = (f64::from(self.first[1] + *row as u32) + 0.5) * by_row;
            centres.extend(across[columns.clone()].iter().map(move |across| across + down));
        }
        centres
    }

    /// Cuts the window into parts of `size`, row by row from its north-west corner.
    pub fn cut(self, size: [u32; 2]) -> impl Iterator<Item = Self> {
        let cuts = move |axis: usize| {
            let (all, step) = (self.range(axis), size[axis]);
            all.clone().step_by(step as usize).map(move |start| start..all.end.min(start + step))
        };
        cuts(1).flat_map(move |rows| cuts(0).map(move |columns| Self::new(columns, rows.clone())))
    }

    /// The cells in both, if there are any.
    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let [columns, rows] = [0, 1].map(|axis| {
            let (ours, theirs) = (self.range(axis), other.range(axis));
            ours.start.max(theirs.start)..ours.end.min(theirs.end)
        });
        Some(Self::new(columns, rows)).filter(|both| both.cells() > 0)
    }

    /// The least window that holds both.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let [columns, rows] = [0, 1].map(|axis| {
            let (ours, theirs) = (self.range(axis), other.range(axis));
            ours.start.min(theirs.start)..ours.end.max(theirs.end)
        });
        Self::new(columns, rows)
    }
}

impl Layout {
    /// The window of all the raster's cells.
    pub fn whole(&self) -> CellWindow {
        CellWindow { first: [0; 2], size: self.size }
    }

    /// The index of a band that the user numbered from 1, in the argument `name`.
    pub fn band_index(&self, name: &str, number: usize) -> Result<usize> {
        if !(1..=self.bands.len()).contains(&number) {
            let bands = counted(self.bands.len() as u64, "band");
            fail!(
                InvalidArgument,
                "`{name}` asks for band {number}, but the raster has {bands}, counted from 1"
            );
        }
        Ok(number - 1)
    }

    /// The least extent that holds the raster, less `inset` cells on every side.
    pub fn extent(&self, inset: f64) -> Option<Extent> {
        let geotransform = self.geotransform?;
        let [right, bottom] = self.size.map(|cells| f64::from(cells) - inset);
        let corners = [[inset, inset], [right, inset], [inset, bottom], [right, bottom]];
        let corners = corners.map(|corner| place(&geotransform, corner));
        Some(Extent::of(&corners.map(|[x, _]| x), &corners.map(|[_, y]| y)))
    }
}

/// The x and y of a column and row, with their fractions.
#[inline]
pub fn place(geotransform: &[f64; 6], [column, row]: [f64; 2]) -> [f64; 2] {
    let [x, x_by_column, x_by_row, y, y_by_column, y_by_row] = *geotransform;
    [x + column * x_by_column + row * x_by_row, y + column * y_by_column + row * y_by_row]
}

/// The inverse of [`place`].
pub fn position(geotransform: &[f64; 6], [x, y]: [f64; 2]) -> [f64; 2] {
    let [x0, a, b, y0, c, d] = *geotransform;
    let (x, y, area) = (x - x0, y - y0, a * d - b * c);
    [(x * d - y * b) / area, (y * a - x * c) / area]
}

/// Whether a geotransform gives the cells a place and an area.
pub fn is_usable(&[x, a, b, y, c, d]: &[f64; 6]) -> bool {
    (a * d - b * c).is_normal() && (x + y).is_finite()
}
