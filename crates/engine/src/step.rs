//! A step: what a worker does to each piece of points, and what the planner must know of it.

use swathe_core::{Chunk, Result};

use crate::{portable::Encode, tally::Tally};

/// A map from points to points. No method has a default, since a wrong guess at one would give wrong results.
pub trait Step: Encode {
    fn effects(&self) -> Effects;
    /// Applies the step to `chunk`, which has at least one point.
    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()>;
}

/// What a step is given other than the points.
pub struct StepContext<'a> {
    /// Where the step counts the points that it removes.
    pub tally: &'a mut Tally,
    /// What the step's early pass found for this piece, or the patches of its grids. Empty if it has neither.
    pub prepared: &'a [u8],
}

/// What a step needs and changes.
pub struct Effects {
    /// The columns that the step reads, other than x, y and z.
    pub reads: Vec<String>,
    /// The columns that the step adds or changes.
    pub writes: Vec<(String, Change)>,
    pub reach: Reach,
}

/// How a step changes a column.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Each value is multiplied by `factor`, and then `offset` is added. The file's rounding is rescaled with it.
    Rescaled { factor: f64, offset: f64 },
    /// The values no longer follow from how the file rounded them.
    Recomputed,
    /// Some points are given this class.
    Flagged(u8),
}

/// Which other points decide what a step does to a point. It tells how a run can be split by tile.
#[derive(Clone, PartialEq)]
pub enum Reach {
    /// The step looks at each point alone.
    Point,
    /// The step depends on the other points of the piece, as when reprojection chooses one datum
    /// shift for them.
    Piece,
    /// The step depends on the points within these distances along x and y.
    Halo([f64; 2]),
    /// The step may depend on any point. The text says why it cannot be split by tile.
    Unbounded(String),
}

impl Effects {
    /// The effects of a step that looks at each point alone.
    pub fn per_point(reads: &[&str], writes: &[(&str, Change)]) -> Self {
        Self {
            reads: reads.iter().map(|&column| column.to_owned()).collect(),
            writes: writes.iter().map(|&(column, change)| (column.to_owned(), change)).collect(),
            reach: Reach::Point,
        }
    }

    pub fn change_of(&self, column: &str) -> Option<Change> {
        self.writes.iter().find(|(written, _)| written == column).map(|(_, change)| *change)
    }

    /// Whether removing some points ahead of the step could change what it does to the others.
    pub fn needs_neighbours(&self) -> bool {
        matches!(self.reach, Reach::Halo(_) | Reach::Unbounded(_))
    }
}
