//! Planning heights above the ground, with the default settings.

use swathe_core::Result;
use swathe_points::{
    ground::GroundFilter,
    noise::{HIGH_NOISE, Isolated, LOW_NOISE, Relabel},
    surface::{Heights, TinLimits},
};
use swathe_tiling::When;

use crate::{pipeline::Pipeline, planner::Planner};

const GROUND_CLASS: u8 = 2;
const LONGEST_EDGE_METRES: f64 = 100.0;
const MARGIN_METRES: f64 = 25.0;

impl Planner<'_> {
    /// Labels noise and then ground, unless the survey has ground of its own.
    pub async fn find_ground_if_none(&mut self) -> Result<()> {
        let units = self.tile_units()?;
        let noise = Isolated {
            radius: Isolated::RADIUS_METRES / units.horizontal,
            below: Isolated::BELOW_METRES / units.vertical,
            above: Isolated::ABOVE_METRES / units.vertical,
            high_class: high_class(&self.pipelines),
            relabel: Relabel::UnclassifiedAndGround,
        };
        self.add_tile_operation(noise.into(), When::NoGroundIsLabelled).await?;
        let ground = GroundFilter { units, ..GroundFilter::default() };
        self.add_tile_operation(ground.into(), When::NoGroundIsLabelled).await
    }

    /// Puts each point's height above the ground in `column`, which may be `z`.
    pub async fn add_heights(&mut self, column: &str) -> Result<()> {
        self.find_ground_if_none().await?;
        let metres = self.tile_units()?.horizontal;
        let limits = TinLimits { max_edge: LONGEST_EDGE_METRES / metres, margin: MARGIN_METRES / metres };
        let heights = Heights { ground: vec![GROUND_CLASS], limits, column: column.to_owned() };
        self.add_tile_operation(heights.into(), When::Always).await
    }
}

/// The class of high noise for these sources. LAS point formats 0 to 5 have none of its own.
pub fn high_class(pipelines: &[Pipeline]) -> u8 {
    let is_old = |pipeline: &Pipeline| {
        pipeline.source.reader.las().is_some_and(|las| !las.header.format.is_extended())
    };
    if pipelines.iter().all(is_old) { LOW_NOISE } else { HIGH_NOISE }
}
