//! What the metrics read of each point.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, NumberType, Result, Values};

use super::Metric;
use crate::tile::{Column, Points, snap};

/// Holds heights above ground that only metrics read. No source's own column is likely to have this name.
pub const HEIGHT_COLUMN: &str = "height for metrics";

const COVER_METRES: f64 = 2.0;
/// A height that passes the limit by less than this does so only through rounding.
const ROUNDING_METRES: f64 = 1e-7;

/// Which metrics to compute, and from which columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampling {
    /// In the order of the results.
    pub metrics: Vec<Metric>,
    /// The column that is summarised. A point with no finite value in it counts only towards cover.
    pub value: Column,
    /// The column of heights above ground, which is read only for cover.
    pub heights: String,
    /// The metres in one unit of those heights.
    pub metres_per_unit: f64,
    /// Whether the column `w` weighs sums, means and standard deviations.
    pub is_weighted: bool,
}

/// The counts whose ratio is canopy cover.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cover {
    /// Those whose height is known.
    pub first_returns: u64,
    /// Those of them that are over 2 m above the ground.
    pub covered: u64,
}

/// The columns of some points, as the metrics read them.
pub struct Sample<'a> {
    pub(super) values: Cow<'a, [f64]>,
    pub(super) weights: Option<Cow<'a, [f64]>>,
    /// For each point: whether it is a first return with a height, and whether it is also covered. It is empty unless
    /// cover is wanted.
    pub(super) cover: Vec<[bool; 2]>,
}

impl Sampling {
    /// The columns that it reads beside x, y and z. A source may lack `return_number`.
    pub fn columns(&self) -> Vec<Column> {
        let mut wanted = vec![self.value.clone()];
        wanted.extend(self.is_weighted.then(|| Column::new("w", NumberType::F64)));
        if self.wants_cover() {
            wanted.extend([Column::new(&self.heights, NumberType::F64), Column::bytes("return_number")]);
        }
        let mut columns: Vec<Column> = Vec::new();
        for column in wanted {
            if column.name != "z" && columns.iter().all(|other| other.name != column.name) {
                columns.push(column);
            }
        }
        columns
    }

    /// The points of a piece that has just been read, with the [`columns`](Self::columns). As in a tile, its file's
    /// offsets leave no trace in their coordinates.
    pub fn points_of(&self, mut chunk: Chunk) -> Result<Points> {
        let [x, y, z] = chunk.floats(["x", "y", "z"])?.map(|axis| {
            snap(axis);
            axis.to_vec()
        });
        if chunk.get(HEIGHT_COLUMN).is_some() {
            chunk.floats([HEIGHT_COLUMN])?.into_iter().for_each(snap);
        }
        let mut points = Points { x, y, z, columns: chunk.columns };
        points.narrow_to(&self.columns());
        Ok(points)
    }

    /// `points` have the [`columns`](Self::columns).
    pub fn sample<'a>(&self, points: &'a Points) -> Result<Sample<'a>> {
        let mut cover = Vec::new();
        if self.wants_cover() {
            let limit = (COVER_METRES + ROUNDING_METRES) / self.metres_per_unit;
            let (heights, returns) = (doubles(points, &self.heights)?, doubles(points, "return_number")?);
            cover.extend(heights.iter().zip(&*returns).map(|(&height, &number)| {
                // A return number of 0 means that the source has none.
                let is_first = (number <= 1.0) & !height.is_nan();
                [is_first, is_first & (height > limit)]
            }));
        }
        let weights = self.is_weighted.then(|| doubles(points, "w")).transpose()?;
        Ok(Sample { values: doubles(points, &self.value.name)?, weights, cover })
    }

    fn wants_cover(&self) -> bool {
        self.metrics.contains(&Metric::Cover)
    }
}

impl Sample<'_> {
    /// A point's value, if it has one. Adding zero turns -0 into 0, since the two would tie in either order.
    #[inline]
    pub(super) fn value(&self, row: usize) -> Option<f64> {
        Some(self.values[row] + 0.0).filter(|value| value.is_finite())
    }
}

impl Cover {
    /// Takes in the counts of other points.
    pub fn add(&mut self, other: Self) {
        self.first_returns += other.first_returns;
        self.covered += other.covered;
    }

    #[inline]
    pub(super) fn count(&mut self, [is_first, is_covered]: [bool; 2]) {
        self.add(Self { first_returns: is_first.into(), covered: is_covered.into() });
    }
}

fn doubles<'a>(points: &'a Points, name: &str) -> Result<Cow<'a, [f64]>> {
    if name == "z" {
        return Ok(Cow::Borrowed(&points.z));
    }
    Ok(match points.column(name)? {
        Values::F64(values) => Cow::Borrowed(values),
        values => Cow::Owned(values.to_f64()),
    })
}
