//! The `dynamic-weight` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::{portable::WorkerType, step::Step, worker_type};
use swathe_filters::weighing::{Formula, Weighing};

use crate::chain::{Chain, Hook};

/// The least weight of any method but `chronological`.
const USUAL_FLOOR: f64 = 1e-4;
/// The range of a reader's `weight`.
const WEIGHTS: [f64; 2] = [1e-12, 1e12];

/// Multiplies each point's weight by one that is computed from another of its columns.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DynamicWeightArgs {
    #[serde(flatten)]
    pub weight: WeightOptions,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WeightOptions {
    /// The column, or the entry's field, that gives the value `v`. Default: `confidence`.
    pub source_field: Option<String>,
    /// `inverse`: scale / (v + offset). `inverse_squared`: scale / (v² + offset). `linear`: v × scale. `linear_invert`: offset − v × scale. `chronological`: 1 in the year `seed`, and half as much for each `scale` years before it. Default: `inverse`.
    pub method: WeightMethod,
    /// For `chronological` it is the least weight, which is otherwise 0.0001. Default: 1.
    pub offset: Option<f64>,
    /// Default: 1.
    pub scale: Option<f64>,
    /// Default: 0.
    pub seed: f64,
    /// The greatest weight.
    pub cap: Option<f64>,
    /// Makes `dynamic-weight` run as `entry-weight`, which sets each entry's `weight` from a field.
    pub on_entry: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum WeightMethod {
    #[default]
    Inverse,
    InverseSquared,
    Linear,
    LinearInvert,
    Chronological,
}

impl WeightOptions {
    pub(crate) fn weighing(&self) -> Result<Weighing> {
        let (offset, scale) = (self.offset.unwrap_or(1.0), self.scale.unwrap_or(1.0));
        let (formula, floor) = match self.method {
            WeightMethod::Inverse => (Formula::Inverse { scale, offset }, USUAL_FLOOR),
            WeightMethod::InverseSquared => (Formula::InverseSquared { scale, offset }, USUAL_FLOOR),
            WeightMethod::Linear => (Formula::Line { slope: scale, intercept: 0.0 }, USUAL_FLOOR),
            WeightMethod::LinearInvert => (Formula::Line { slope: -scale, intercept: offset }, USUAL_FLOOR),
            WeightMethod::Chronological if scale <= 0.0 => {
                fail!(InvalidArgument, "`scale` is a half-life in years, and must be above zero")
            }
            WeightMethod::Chronological => (Formula::Doubling { seed: self.seed, half_life: scale }, offset),
        };
        if self.cap.is_some_and(|cap| cap < WEIGHTS[0]) {
            fail!(InvalidArgument, "`cap` must be above zero");
        }
        let limits = [floor.max(WEIGHTS[0]), self.cap.unwrap_or(WEIGHTS[1]).min(WEIGHTS[1])];
        Ok(Weighing { column: self.source_field.as_deref().unwrap_or("confidence").into(), formula, limits })
    }
}

impl Hook for DynamicWeightArgs {
    const NAMES: &'static [&'static str] = &["dynamic-weight", "dynamic_weight"];
    const WORKER_TYPES: &[WorkerType] = &[worker_type!(Weighing as dyn Step)];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        chain.push::<Self>(self.weight.weighing()?)
    }
}
