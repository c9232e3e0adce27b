//! The `classify-ground` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    portable::WorkerType,
};
use swathe_points::{ground::GroundFilter, noise::Relabel, tile::Units};
use swathe_tiling::When;

use crate::chain::{Chain, Hook};

/// Labels the ground as class 2, and other points as class 1. Noise and withheld points keep their classes. Lengths
/// are in metres, whatever the data's units.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClassifyGroundArgs {
    /// The width of the widest building, across its shorter side, from 1 to 500. A wider roof may be taken for
    /// ground. Default: 100.
    pub max_building: Option<f64>,
    /// How far above the ground's surface a point is still ground, from 0.01 to 10. By default it adapts to each
    /// place, from 0.15 on dense, level ground.
    pub tolerance: Option<f64>,
    /// `smooth` removes more low objects, and `rugged` keeps more crags and banks. Default: `mixed`.
    pub terrain: Terrain,
    /// Labels points of any class but noise. Without it, only classes 0, 1 and 2 change.
    pub reset: bool,
}

/// How uneven the ground may be.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Terrain {
    Smooth,
    #[default]
    Mixed,
    Rugged,
}

impl Hook for ClassifyGroundArgs {
    const NAMES: &'static [&'static str] = &["classify-ground", "classify_ground"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        for (name, value, least, greatest) in [
            ("max_building", self.max_building, 1.0, GroundFilter::WIDEST_BUILDING),
            ("tolerance", self.tolerance, 0.01, 10.0),
        ] {
            if let Some(value) = value.filter(|value| !(least..=greatest).contains(value)) {
                fail!(InvalidArgument, "`{name}` must be from {least} to {greatest} metres, and is {value}");
            }
        }
        chain.needs_neighbours = true;
        chain.push::<Self>(self)
    }
}

impl Map for ClassifyGroundArgs {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let filter = self.filter(planner.tile_units()?);
            planner.add_tile_operations(vec![filter.into()], When::Always).await
        })
    }
}

impl ClassifyGroundArgs {
    fn filter(&self, units: Units) -> GroundFilter {
        GroundFilter {
            building: self.max_building.unwrap_or(GroundFilter::default().building),
            tolerance: self.tolerance,
            ruggedness: match self.terrain {
                Terrain::Smooth => 0.7,
                Terrain::Mixed => 1.0,
                Terrain::Rugged => 1.5,
            },
            relabel: if self.reset { Relabel::All } else { Relabel::UnclassifiedAndGround },
            units,
        }
    }
}
