//! Weights that are computed from another value, such as a confidence or a year.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, fail, unknown_name};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    step::{Change, Effects, Step, StepContext},
};

/// The least magnitude of a divisor.
const LEAST_DIVISOR: f64 = f32::EPSILON as f64;

/// From a value to a weight.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Formula {
    Inverse {
        scale: f64,
        offset: f64,
    },
    InverseSquared {
        scale: f64,
        offset: f64,
    },
    Line {
        slope: f64,
        intercept: f64,
    },
    /// 1 at `seed`, and twice as much for each `half_life` beyond it.
    Doubling {
        seed: f64,
        half_life: f64,
    },
}

/// Multiplies each point's weight by what a formula gives for one of its columns.
#[derive(Clone, Serialize, Deserialize)]
pub struct Weighing {
    pub column: String,
    pub formula: Formula,
    /// The least and greatest weight that the formula gives.
    pub limits: [f64; 2],
}

impl Weighing {
    pub fn of(&self, value: f64) -> f64 {
        let weight = match self.formula {
            Formula::Inverse { scale, offset } if (value + offset).abs() < LEAST_DIVISOR => {
                scale / LEAST_DIVISOR
            }
            Formula::Inverse { scale, offset } => scale / (value + offset),
            Formula::InverseSquared { scale, offset } => scale / (value * value + offset).max(LEAST_DIVISOR),
            Formula::Line { slope, intercept } => intercept + slope * value,
            Formula::Doubling { seed, half_life } => libm::exp2((value - seed) / half_life),
        };
        weight.max(self.limits[0]).min(self.limits[1])
    }
}

impl Map for Weighing {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let column = &self.column;
            if column == "z" || column == "u" {
                planner.share_height_unit_with_hook();
            }
            let wanted = ["w".to_owned(), column.clone()];
            planner.pipelines.iter_mut().for_each(|pipeline| pipeline.provide(&wanted));
            if !planner.pipelines.iter().any(|pipeline| pipeline.has(column)) {
                return Err(unknown_name("column", column, planner.pipelines[0].column_names()));
            }
            for pipeline in &mut planner.pipelines {
                match pipeline.has(column) {
                    true => pipeline.push(self.clone()),
                    false => {
                        planner.notes.warn(pipeline.name(), &format!("there is no `{column}` to weigh by"))
                    }
                }
            }
            Ok(())
        })
    }
}

impl Step for Weighing {
    fn effects(&self) -> Effects {
        Effects::per_point(&["w", &self.column], &[("w", Change::Recomputed)])
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        let Some(values) = chunk.get(&self.column).map(|values| values.to_f64()) else {
            fail!(Internal, "there is no `{}` to weigh by", self.column)
        };
        let [weights] = chunk.floats(["w"])?;
        let known = weights.iter_mut().zip(values).filter(|(_, value)| !value.is_nan());
        known.for_each(|(weight, value)| *weight *= self.of(value));
        Ok(())
    }
}
