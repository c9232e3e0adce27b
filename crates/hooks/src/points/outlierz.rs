//! The `outlierz` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::{portable::WorkerType, step::Step, steps::Filter, survey::Survey, worker_type};
use swathe_filters::outliers::{MeasureSpread, NearMean, RemoveOutliers};

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Removes the heights that are far from the mean of their file's. It reads each source twice.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OutlierZArgs {
    /// How far a height may be from the mean, in standard deviations. Default: 3.
    pub threshold: Option<f64>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

impl Hook for OutlierZArgs {
    const NAMES: &'static [&'static str] = &["outlierz"];
    const WORKER_TYPES: &[WorkerType] =
        &[worker_type!(Filter<NearMean> as dyn Step), worker_type!(MeasureSpread as dyn Survey)];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let threshold = self.threshold.unwrap_or(3.0);
        if threshold <= 0.0 {
            fail!(InvalidArgument, "`threshold` is {threshold}, but must be above zero");
        }
        chain.push::<Self>(RemoveOutliers(NearMean(threshold), self.filter.verdict()?))
    }
}
