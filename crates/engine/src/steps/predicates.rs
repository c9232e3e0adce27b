//! The tests that several filtering hooks share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, fail};
use swathe_job::summary::LeftOut;

use super::filter::Test;
use crate::{
    placement::Placement,
    polygons::Polygons,
    step::{Effects, StepContext},
};

/// Passes the points within the placement's region, and within one of the polygons if there are any.
#[derive(Serialize, Deserialize)]
pub struct Within {
    pub placement: Placement,
    pub clip: Option<PolygonClip>,
}

/// Polygons to clip by, with the tolerance for one source.
#[derive(Serialize, Deserialize)]
pub struct PolygonClip {
    pub polygons: Arc<Polygons>,
    /// How far along x and y rounding may have moved a point off an edge.
    pub leeway: [f64; 2],
}

/// Passes the points whose value in a column is within a range, both ends included.
#[derive(Serialize, Deserialize)]
pub struct InRange {
    pub column: String,
    pub range: [f64; 2],
}

/// Passes every point, or none. It stands for a range test of a value that all of a source's points share.
#[derive(Serialize, Deserialize)]
pub struct Always(pub bool);

impl Test for Within {
    fn effects(&self) -> Effects {
        Effects { reach: self.placement.reach(), ..Effects::per_point(&[], &[]) }
    }

    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>> {
        let [mut x, mut y] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
        let mut inside =
            self.placement.test([&mut x, &mut y], context.tally)?.unwrap_or_else(|| vec![true; x.len()]);
        self.clip.iter().for_each(|clip| clip.polygons.narrow([&x, &y], clip.leeway, &mut inside));
        Ok(inside)
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.cropped
    }
}

impl Test for InRange {
    fn effects(&self) -> Effects {
        Effects::per_point(&[&self.column], &[])
    }

    fn passes(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<Vec<bool>> {
        let [low, high] = self.range;
        let test = |values: &[f64]| values.iter().map(|&value| (value >= low) & (value <= high)).collect();
        // A column of floats needs no copy.
        if let Ok([values]) = chunk.floats([&self.column]) {
            return Ok(test(values));
        }
        let Some(values) = chunk.get(&self.column) else {
            fail!(Internal, "there is no `{}` to filter by", self.column)
        };
        Ok(test(&values.to_f64()))
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.out_of_range
    }
}

impl Test for Always {
    fn effects(&self) -> Effects {
        Effects::per_point(&[], &[])
    }

    fn passes(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<Vec<bool>> {
        Ok(vec![self.0; chunk.length])
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.out_of_range
    }
}
