//! Contour lines: each patch is [traced](Contours::trace) alone, and a [`Joiner`] links the lines that leave it.

mod join;
mod trace;

use serde::{Deserialize, Serialize};

pub use self::{join::Joiner, trace::Contours};

/// A line, or the part of one that lies within a patch.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// The value that it has all along, such as a contour's height.
    pub value: f64,
    /// Columns and rows of the raster, with their fractions. A cell's centre is at a half.
    pub vertices: Vec<[f64; 2]>,
    /// Where it continues in other patches.
    pub ends: Ends,
}

/// The two ends of a part of a line. An end with no joint is an end of the whole line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ends {
    /// The part before this one ends at the same joint.
    pub start: Option<Joint>,
    /// The part after this one starts at the same joint.
    pub end: Option<Joint>,
}

/// Where a line passes from one patch to another: between the centre of a cell and that of a neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Joint {
    /// The cell's column and row.
    pub cell: [u32; 2],
    /// Whether the neighbour is in the next row, and not the next column.
    pub is_downward: bool,
    /// Tells apart the lines that pass between the same two cells.
    pub level: i32,
}

impl Ends {
    /// Whether no other patch has a part of the line.
    pub fn is_whole(&self) -> bool {
        self.start == self.end
    }
}
