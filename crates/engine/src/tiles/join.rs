//! The step that gives points the values that were computed for them by tile.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, NumberType, Result, Values, fail};
use swathe_points::tile::{Column, converted, join};
use swathe_tiling::{PieceValues, Scheme};

use crate::{
    portable::decode,
    step::{Change, Effects, Reach, Step, StepContext},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Join {
    /// The columns that the points have afterwards, even if the operations that give them are not needed.
    pub columns: Vec<Column>,
    reach: f64,
    scheme: String,
}

impl Join {
    pub fn new(scheme: &Scheme) -> Result<Self> {
        Ok(Self { columns: scheme.output_columns(), reach: scheme.reach(), scheme: super::digest(scheme)? })
    }
}

impl Step for Join {
    fn effects(&self) -> Effects {
        Effects {
            reads: Vec::new(),
            writes: self.columns.iter().map(|column| (column.name.clone(), Change::Recomputed)).collect(),
            reach: Reach::Halo([self.reach; 2]),
        }
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let values: Option<PieceValues> = decode(context.prepared)?;
        let Some(PieceValues { columns, blocks, .. }) =
            values.filter(|values| values.rows == chunk.length as u64)
        else {
            fail!(
                Io,
                "its points changed between the two passes that an operation on neighbouring points takes"
            );
        };
        join(chunk, &columns, &blocks);
        join(chunk, &self.columns, &[]);
        if self.columns.iter().any(|column| column.name == "z") {
            for (_, z) in chunk.columns.iter_mut().filter(|(name, _)| name == "z") {
                *z = converted(std::mem::replace(z, Values::U8(Vec::new())), NumberType::F64);
            }
            let has_height: Vec<bool> = chunk.floats(["z"])?[0].iter().map(|z| !z.is_nan()).collect();
            context.tally.left_out.nodata += chunk.retain(&has_height);
        }
        Ok(())
    }
}
