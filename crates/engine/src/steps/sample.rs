//! The step that makes a preview.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_sources::preview;

use crate::step::{Effects, Reach, Step, StepContext};

/// Keeps this fraction of each piece's points.
#[derive(Serialize, Deserialize)]
pub struct Sample(pub f64);

impl Step for Sample {
    fn effects(&self) -> Effects {
        Effects { reach: Reach::Piece, ..Effects::per_point(&[], &[]) }
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        context.tally.left_out.thinned += chunk.retain(&preview::sample(chunk.length, self.0));
        Ok(())
    }
}
