//! A step: what a worker does to each piece of points, and what the planner must know of it.

use swathe_core::{Chunk, Result};

use crate::{portable::Encode, tally::Tally};

/// A map from points to points. No method has a default, since a wrong guess at one would give wrong results.
pub trait Step: Encode {
    fn effects(&self) -> Effects;
    /// `chunk` has at least one point.
    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()>;
}

/// What a step has to hand, beside the points.
pub struct StepContext<'a> {
    /// Where the step counts the points that it removes.
    pub tally: &'a mut Tally,
    /// What the step's early pass found for this piece. Empty if it has no such pass.
    pub prepared: &'a [u8],
}

/// What a step needs and changes.
pub struct Effects {
    /// The columns that it reads, beside x, y and z.
    pub reads: Vec<String>,
    /// The columns that it adds or changes.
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
    /// None do.
    Point,
    /// Those of the same piece do, as reprojection chooses a datum shift for a whole piece.
    Piece,
    /// Those within these distances along x and y do.
    Halo([f64; 2]),
    /// Any point may. The text says why the step cannot be split by tile.
    Unbounded(String),
}

impl Effects {
    /// Of a step that looks at each point alone.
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
