//! Runs in a worker: decodes the stored bytes of a tile into numbers.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, Values, fail};

use super::library::{FilterBuffers, Filters, Member};

/// A rectangle of a table, as its rows and its columns. A plain list of points is one long row.
pub type TableWindow = [Range<u64>; 2];

/// How one axis of a dataset maps onto a table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Along {
    Rows,
    Columns,
    /// The axis is fixed at this index.
    At(u64),
}

/// A mapping from a table's cells to a dataset's numbers. Numbers repeat along a side that no axis follows.
#[derive(Clone, Serialize, Deserialize)]
pub struct View {
    pub member: Member,
    pub axes: Vec<Along>,
}

/// A tile of some views, and how their bytes are laid out.
#[derive(Serialize, Deserialize)]
pub struct Slab {
    pub tile: TableWindow,
    pub parts: Vec<DatasetPart>,
}

/// One dataset's share of a slab.
#[derive(Serialize, Deserialize)]
pub struct DatasetPart {
    pub path: String,
    pub codec: Filters,
    pub fill: Option<Vec<u8>>,
    /// The views of the dataset, each with its index in the result.
    pub views: Vec<(usize, View)>,
    pub blocks: Vec<StoredBlock>,
    /// Whether some of the tile was never written.
    pub has_gaps: bool,
    /// The bytes of a dataset that is stored in its own header.
    #[serde(with = "serde_bytes")]
    pub compact: Option<Vec<u8>>,
}

/// A box of elements that is stored in one run of the slab's bytes.
#[derive(Serialize, Deserialize)]
pub struct StoredBlock {
    pub sides: Vec<Range<u64>>,
    pub length: u64,
    pub skipped_filters: u32,
}

/// A view's numbers, row after row.
pub struct Numbers {
    pub values: Values,
    /// Which cells were ever written, or None if all were. The others hold the fill value.
    pub written: Option<Vec<bool>>,
}

/// The cells of a tile that lie in one block.
struct Overlap {
    size: [usize; 2],
    /// The first cell's place in the tile, and the tile's width.
    to: usize,
    width: usize,
    /// The first number's offset in the block, and the bytes to the next row and column.
    from: usize,
    strides: [usize; 2],
}

pub fn cells(sides: &[Range<u64>]) -> u64 {
    sides.iter().map(|side| side.end.saturating_sub(side.start)).product()
}

pub fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Slab {
    /// Each view's numbers, in the order that they were asked for.
    pub fn decode(&self, mut bytes: &[u8]) -> Result<Vec<Numbers>> {
        let (mut scratch, mut all) = (FilterBuffers::default(), Vec::new());
        for part in &self.parts {
            let mut numbers: Vec<_> = part.views.iter().map(|(_, view)| self.blank(part, view)).collect();
            for block in &part.blocks {
                let stored = part.compact.as_deref().or_else(|| bytes.split_off(..block.length as usize));
                let Some(stored) = stored else { fail!(Internal, "a piece lacks some of its bytes") };
                let length = cells(&block.sides) as usize * part.codec.element;
                let elements = part.codec.unpack(stored, block.skipped_filters, length, &mut scratch);
                let elements = elements.map_err(|error| error.within(format_args!("`{}`", part.path)))?;
                for ((_, view), numbers) in part.views.iter().zip(&mut numbers) {
                    if let Some(overlap) = self.overlap(view, block, part.codec.element) {
                        numbers.take(&overlap, elements);
                    }
                }
            }
            for ((place, view), mut numbers) in part.views.iter().zip(numbers) {
                if view.member.big_endian {
                    let size = view.member.number.size();
                    numbers.values.as_bytes_mut().chunks_exact_mut(size).for_each(<[u8]>::reverse);
                }
                all.push((*place, numbers));
            }
        }
        all.sort_by_key(|(place, _)| *place);
        Ok(all.into_iter().map(|(_, numbers)| numbers).collect())
    }

    fn blank(&self, part: &DatasetPart, view: &View) -> Numbers {
        let (count, Member { at, number, .. }) = (cells(&self.tile) as usize, view.member);
        let mut values = number.zeros(count);
        if let (true, Some(fill)) = (part.has_gaps, &part.fill) {
            let fill = &fill[at..][..number.size()];
            values.as_bytes_mut().chunks_exact_mut(fill.len()).for_each(|cell| cell.copy_from_slice(fill));
        }
        Numbers { values, written: part.has_gaps.then(|| vec![false; count]) }
    }

    fn overlap(&self, view: &View, block: &StoredBlock, element: usize) -> Option<Overlap> {
        let (mut shared, mut from, mut strides, mut stride) =
            (self.tile.clone(), view.member.at, [0; 2], element);
        for (along, side) in view.axes.iter().zip(&block.sides).rev() {
            let first = match *along {
                Along::At(index) => index,
                Along::Rows | Along::Columns => {
                    let axis = usize::from(*along == Along::Columns);
                    (shared[axis], strides[axis]) = (common(&shared[axis], side), stride);
                    shared[axis].start
                }
            };
            if !side.contains(&first) {
                return None;
            }
            from += (first - side.start) as usize * stride;
            stride *= (side.end - side.start) as usize;
        }
        let [row, column] = [0, 1].map(|axis| (shared[axis].start - self.tile[axis].start) as usize);
        let (size, width) = (shared.map(|side| cells(&[side]) as usize), cells(&self.tile[1..]) as usize);
        (!size.contains(&0)).then(|| Overlap { size, to: row * width + column, width, from, strides })
    }
}

impl Numbers {
    fn take(&mut self, overlap: &Overlap, block: &[u8]) {
        let copy = match self.values.number_type().size() {
            1 => copy::<1>,
            2 => copy::<2>,
            4 => copy::<4>,
            _ => copy::<8>,
        };
        copy(overlap, block, self.values.as_bytes_mut());
        if let Some(written) = &mut self.written {
            let rows = written[overlap.to..].chunks_mut(overlap.width).take(overlap.size[0]);
            rows.for_each(|row| row[..overlap.size[1]].fill(true));
        }
    }
}

fn copy<const SIZE: usize>(overlap: &Overlap, block: &[u8], tile: &mut [u8]) {
    let Overlap { size: [rows, columns], to, width, from, strides: [down, across] } = *overlap;
    for row in 0..rows {
        let source = &block[from + row * down..];
        let target = &mut tile[(to + row * width) * SIZE..][..columns * SIZE];
        if across == SIZE {
            target.copy_from_slice(&source[..columns * SIZE]);
        } else {
            for (column, number) in target.as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
                number.copy_from_slice(&source[column * across..][..SIZE]);
            }
        }
    }
}
