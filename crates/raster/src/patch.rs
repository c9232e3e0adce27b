//! A piece of a DEM with the cells around it. Arrays are indexed by row and then column, and NaN marks an empty cell.

use std::ops::Range;

use ndarray::{Array2, ArrayBase, ArrayView2, Axis, Ix2, RawData};
use serde::{Deserialize, Serialize};
use swathe_core::vectorized;

/// The cells that a result is wanted for, which are its core, and the halo around them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    /// The column and row of its first cell in the DEM. A halo may begin outside the DEM.
    pub first: [i32; 2],
    /// The columns and rows of the core, counted within the patch.
    pub core: [Range<usize>; 2],
    /// The core and the halo, stored row by row.
    #[serde(with = "bulk_cells")]
    pub cells: Array2<f32>,
    /// For a search past the patch, the nearest valid cell above it in each column, and below it. Otherwise empty.
    pub beyond: [Vec<ValidCell>; 2],
}

/// The nearest valid cell up or down a column.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ValidCell {
    /// Its row in the DEM.
    pub row: i32,
    /// Its height.
    pub z: f32,
}

impl ValidCell {
    /// Stand-ins for a column with none above, and with none below. They are further away than any search goes.
    pub const NONE: [Self; 2] = [Self { row: -(1 << 28), z: 0.0 }, Self { row: 1 << 28, z: 0.0 }];
}

impl Patch {
    /// A patch whose core lies `halo` cells inside each edge of `cells`.
    pub fn new(first: [i32; 2], cells: Array2<f32>, halo: usize) -> Self {
        let core = [cells.ncols(), cells.nrows()].map(|length| halo..length - halo);
        Self { first, core, cells, beyond: Default::default() }
    }

    /// The column and row of the core's first cell in the DEM.
    pub fn core_first(&self) -> [u32; 2] {
        [0, 1].map(|axis| (self.first[axis] + self.core[axis].start as i32) as u32)
    }

    /// The core alone.
    pub fn core_cells(&self) -> ArrayView2<'_, f32> {
        cropped(self.cells.view(), self.core.clone())
    }

    /// The core alone, stored row by row.
    pub fn into_core(self) -> Array2<f32> {
        let [columns, rows] = &self.core;
        if (rows.len(), columns.len()) == self.cells.dim() {
            return self.cells;
        }
        let lines: Vec<_> = rows.clone().map(|row| &self.row(row)[columns.clone()]).collect();
        cells_from_rows(lines.concat(), columns.len())
    }

    /// A row as a slice, over which loops vectorise.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        let width = self.cells.ncols();
        &flat(&self.cells)[row * width..][..width]
    }
}

/// Whole rows of `width` cells as an array.
pub fn cells_from_rows(cells: Vec<f32>, width: usize) -> Array2<f32> {
    let height = cells.len().checked_div(width).unwrap_or(0);
    Array2::from_shape_vec((height, width), cells).expect("the cells make whole rows")
}

/// Some columns and rows of a view. The `s!` macro cannot be used where `unsafe` is forbidden.
pub fn cropped<S: RawData>(
    mut cells: ArrayBase<S, Ix2>,
    [columns, rows]: [Range<usize>; 2],
) -> ArrayBase<S, Ix2> {
    cells.slice_axis_inplace(Axis(0), rows.into());
    cells.slice_axis_inplace(Axis(1), columns.into());
    cells
}

/// The rows of `cells`, end to end.
#[inline]
pub fn flat(cells: &Array2<f32>) -> &[f32] {
    cells.as_slice().expect("cells are stored row by row")
}

/// Like [`flat`], to change the cells.
#[inline]
pub(crate) fn flat_mut(cells: &mut Array2<f32>) -> &mut [f32] {
    cells.as_slice_mut().expect("cells are stored row by row")
}

/// How many cells hold a value.
#[inline(never)]
pub fn count_filled(cells: &Array2<f32>) -> u64 {
    // Sums as narrow as the cells are taken several at a time.
    let count = |cells: &[f32]| cells.iter().map(|cell| u32::from(!cell.is_nan())).sum::<u32>();
    flat(cells).chunks(1 << 16).map(|cells| u64::from(count(cells))).sum()
}

/// The least and greatest valid cell. With none, the least is above the greatest.
pub fn value_range(cells: &[f32]) -> [f32; 2] {
    cells.iter().fold([f32::INFINITY, f32::NEG_INFINITY], |[low, high], &z| [low.min(z), high.max(z)])
}

/// The next overview, of half the size rounded up. Each cell is the mean of the valid ones among the four beneath it.
pub fn halve(cells: &Array2<f32>) -> Array2<f32> {
    let width = cells.ncols();
    let mut half = vec![0.0; width.div_ceil(2) * cells.nrows().div_ceil(2)];
    vectorized(
        #[inline(always)]
        || {
            for (rows, means) in flat(cells).chunks(2 * width).zip(half.chunks_exact_mut(width.div_ceil(2))) {
                // A last row or column that is alone counts twice, which leaves its mean as it is.
                let ((upper, odd), lower) = (rows[..width].as_chunks::<2>(), &rows[rows.len() - width..]);
                for ((mean, &[a, b]), &[c, d]) in means.iter_mut().zip(upper).zip(lower.as_chunks().0) {
                    *mean = mean_of_valid([a, b, c, d]);
                }
                if let &[a] = odd {
                    means[width / 2] = mean_of_valid([a, a, lower[width - 1], lower[width - 1]]);
                }
            }
        },
    );
    cells_from_rows(half, width.div_ceil(2))
}

/// Like [`halve`], for cells whose bits are flags. Each cell has every flag of the four beneath it.
pub fn halve_flags(cells: &Array2<f32>) -> Array2<f32> {
    let width = cells.ncols().div_ceil(2);
    let mut half = vec![0_u32; width * cells.nrows().div_ceil(2)];
    for (number, row) in flat(cells).chunks_exact(cells.ncols()).enumerate() {
        for (flags, pair) in half[number / 2 * width..].iter_mut().zip(row.chunks(2)) {
            *flags = pair.iter().fold(*flags, |flags, &cell| flags | cell as u32);
        }
    }
    cells_from_rows(
        half.into_iter().map(|flags| if flags == 0 { f32::NAN } else { flags as f32 }).collect(),
        width,
    )
}

#[inline(always)]
fn mean_of_valid([a, b, c, d]: [f32; 4]) -> f32 {
    let value = |cell: f32| f64::from(if cell.is_nan() { 0.0 } else { cell });
    let count = |cell: f32| i32::from(!cell.is_nan());
    ((value(a) + value(b) + value(c) + value(d)) / f64::from(count(a) + count(b) + count(c) + count(d)))
        as f32
}

/// For `#[serde(with)]`: an array as its width and one block of bytes, which crosses to a worker in a single copy.
pub mod bulk_cells {
    use ndarray::Array2;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
    use swathe_core::bulk;

    #[derive(Serialize)]
    struct Borrowed<'a> {
        shape: [usize; 2],
        #[serde(serialize_with = "bulk::serialize")]
        cells: &'a [f32],
    }

    #[derive(Deserialize)]
    struct Owned {
        shape: [usize; 2],
        #[serde(with = "bulk")]
        cells: Vec<f32>,
    }

    /// Writes the cells in this machine's byte order.
    pub fn serialize<S: Serializer>(cells: &Array2<f32>, serializer: S) -> Result<S::Ok, S::Error> {
        Borrowed { shape: [cells.nrows(), cells.ncols()], cells: super::flat(cells) }.serialize(serializer)
    }

    /// Reads what [`serialize`] wrote.
    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Array2<f32>, D::Error> {
        let Owned { shape, cells } = Owned::deserialize(deserializer)?;
        Array2::from_shape_vec(shape, cells).map_err(D::Error::custom)
    }
}
