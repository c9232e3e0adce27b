//! Steps that change z.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_formats::Correction;

use super::columns::map_column;
use crate::step::{Change, Effects, Step, StepContext};

/// Converts heights, and their uncertainties, to another unit.
#[derive(Serialize, Deserialize)]
pub struct ScaleHeights(pub f64);

/// Applies the user's `nodata`, `z_offset` and `z_scale`, or turns depths into heights.
#[derive(Serialize, Deserialize)]
pub struct Correct(pub Correction);

impl Step for ScaleHeights {
    fn effects(&self) -> Effects {
        let change = Change::Rescaled { factor: self.0, offset: 0.0 };
        Effects::per_point(&[], &[("z", change), ("u", change)])
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        ["z", "u"].into_iter().for_each(|name| map_column(chunk, name, |value| value * self.0));
        Ok(())
    }
}

impl Step for Correct {
    fn effects(&self) -> Effects {
        let Correction { scale, offset, .. } = self.0;
        Effects::per_point(&[], &[("z", Change::Rescaled { factor: scale, offset: offset * scale })])
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        context.tally.left_out.nodata += self.0.apply(chunk)?;
        Ok(())
    }
}
