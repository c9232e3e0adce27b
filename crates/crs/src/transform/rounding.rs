//! Dropping the digits of a transform that differ between runtimes.
//!
//! `proj-core` calls the platform's `sin`, `exp` and `pow`, whose last bit differs between C libraries and
//! WebAssembly. That moves a result by a few nanometres: enough to change a grid's origin, or the cell of a point
//! that lies on an edge.

use super::metres_per_unit;
use crate::Crs;

#[derive(Clone, Copy)]
pub struct OutputRounding {
    /// A power of ten, so that round coordinates stay round.
    steps_per_unit: f64,
}

impl OutputRounding {
    /// Rounding to a micrometre on the ground, or somewhat less.
    pub fn of(crs: &Crs) -> Self {
        let (metres, mut steps_per_unit) = (metres_per_unit(crs), 1.0);
        while metres / steps_per_unit > 1.2e-6 {
            steps_per_unit *= 10.0;
        }
        Self { steps_per_unit }
    }

    pub fn position(self, position: [f64; 2]) -> [f64; 2] {
        position.map(|value| to_step(value, self.steps_per_unit))
    }

    /// Rounds a grid's edges, a hundred times more coarsely, since any difference in them shows in the file.
    pub fn edges(self, edges: [f64; 4]) -> [f64; 4] {
        edges.map(|value| to_step(value, self.steps_per_unit / 100.0))
    }
}

/// Rounds to a whole step. Adding zero turns -0 into 0, since noise would decide that sign.
fn to_step(value: f64, steps_per_unit: f64) -> f64 {
    (value * steps_per_unit).round() / steps_per_unit + 0.0
}
