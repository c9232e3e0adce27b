//! The `classify-noise` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::{
    files::Files,
    heights::high_class,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
};
use swathe_points::{
    Operation,
    noise::{Isolated, MeanDistances, Outliers, Relabel},
    tile::Units,
};
use swathe_tiling::When;

use crate::chain::{Chain, Hook};

const MAX_NEIGHBOURS: u32 = 256;
const RADIUS_METRES: std::ops::RangeInclusive<f64> = 0.1..=10_000.0;

/// Labels noise: low points as class 7, and high points as 18, or as 7 in LAS point formats 0 to 5. Lengths are in
/// metres, whatever the data's units.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClassifyNoiseArgs {
    /// `isolated` labels lone points far above or below their neighbours. `statistical` labels as class 7 the points
    /// whose mean distance to their nearest neighbours is unusually large. Default: `isolated`.
    pub method: NoiseMethod,
    /// How far away, horizontally, a neighbour may be. Default: 10 for `isolated`, and 50 for `statistical`.
    pub radius: Option<f64>,
    /// For `isolated`: how far below its neighbours a low point is. Default: 3.
    pub below: Option<f64>,
    /// For `isolated`: how far above its neighbours a high point is. Default: 8.
    pub above: Option<f64>,
    /// For `statistical`: how many neighbours, up to 256. Default: 8.
    pub k: Option<u32>,
    /// For `statistical`: how many standard deviations above the run's mean an outlier's distance is. Default: 3.
    pub multiplier: Option<f64>,
    /// Labels points of any class, and makes earlier noise unclassified. Without it, only classes 0, 1 and 2 change.
    pub reset: bool,
}

/// A way to find noise.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum NoiseMethod {
    #[default]
    Isolated,
    Statistical,
}

impl Hook for ClassifyNoiseArgs {
    const NAMES: &'static [&'static str] = &["classify-noise", "classify_noise"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        match self.method {
            NoiseMethod::Isolated if self.k.is_some() || self.multiplier.is_some() => {
                fail!(InvalidArgument, "`k` and `multiplier` are for `method=statistical`")
            }
            NoiseMethod::Statistical if self.below.is_some() || self.above.is_some() => {
                fail!(InvalidArgument, "`below` and `above` are for `method=isolated`")
            }
            _ => {}
        }
        for (name, value) in [("below", self.below), ("above", self.above), ("multiplier", self.multiplier)] {
            if let Some(value) = value.filter(|value| !(value.is_finite() && *value > 0.0)) {
                fail!(InvalidArgument, "`{name}` must be above 0, and is {value}");
            }
        }
        if let Some(radius) = self.radius.filter(|radius| !RADIUS_METRES.contains(radius)) {
            fail!(InvalidArgument, "`radius` must be from 0.1 to 10000 metres, and is {radius}");
        }
        if let Some(k) = self.k.filter(|k| !(1..=MAX_NEIGHBOURS).contains(k)) {
            fail!(InvalidArgument, "`k` must be from 1 to {MAX_NEIGHBOURS}, and is {k}");
        }
        chain.needs_neighbours = true;
        chain.push::<Self>(self)
    }
}

impl Map for ClassifyNoiseArgs {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let units = planner.tile_units()?;
            let operations = self.operations(units, high_class(&planner.pipelines));
            planner.add_tile_operations(operations, When::Always).await
        })
    }
}

impl ClassifyNoiseArgs {
    /// The operations, for points in `units`.
    pub fn operations(&self, units: Units, high_class: u8) -> Vec<Operation> {
        let relabel = if self.reset { Relabel::All } else { Relabel::UnclassifiedAndGround };
        match self.method {
            NoiseMethod::Isolated => {
                let radius = self.radius.unwrap_or(Isolated::RADIUS_METRES) / units.horizontal;
                let [below, above] = [
                    self.below.unwrap_or(Isolated::BELOW_METRES),
                    self.above.unwrap_or(Isolated::ABOVE_METRES),
                ]
                .map(|gap| gap / units.vertical);
                vec![Isolated { radius, below, above, high_class, relabel }.into()]
            }
            NoiseMethod::Statistical => {
                let (k, radius) = (self.k.unwrap_or(8), self.radius.unwrap_or(50.0) / units.horizontal);
                vec![
                    MeanDistances { k, radius, z_scale: units.vertical / units.horizontal }.into(),
                    Outliers { multiplier: self.multiplier.unwrap_or(3.0), relabel }.into(),
                ]
            }
        }
    }
}
