//! Steps on the points' weights and uncertainties.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, fail};

use super::columns::map_column;
use crate::step::{Change, Effects, Step, StepContext};

/// Combines a source's weight and uncertainty with its points' own `w` and `u` columns.
#[derive(Serialize, Deserialize)]
pub struct Weigh {
    pub weight: f64,
    pub uncertainty: f64,
}

/// Removes the points whose `w` is zero, and refuses a `w` that cannot be a weight.
#[derive(Serialize, Deserialize)]
pub struct DropWeightless;

impl Step for Weigh {
    fn effects(&self) -> Effects {
        let scaled = |factor| Change::Rescaled { factor, offset: 0.0 };
        // Adding in quadrature leaves the file's rounding error in `u`, so limits must still allow for it.
        Effects::per_point(&[], &[("w", scaled(self.weight)), ("u", scaled(1.0))])
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        map_column(chunk, "w", |w| w * self.weight);
        map_column(chunk, "u", |u| if u.is_nan() { self.uncertainty } else { u.hypot(self.uncertainty) });
        Ok(())
    }
}

impl Step for DropWeightless {
    fn effects(&self) -> Effects {
        Effects::per_point(&["w"], &[])
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let [weights] = chunk.floats(["w"])?;
        if let Some(weight) = weights.iter().find(|weight| !(weight.is_finite() && **weight >= 0.0)) {
            fail!(Damaged, "a point has the weight {weight}, and a weight must be zero or more");
        }
        let keep: Vec<bool> = weights.iter().map(|&weight| weight > 0.0).collect();
        context.tally.left_out.weightless += chunk.retain(&keep);
        Ok(())
    }
}
