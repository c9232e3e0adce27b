//! Planning heights above the ground.

use swathe_core::Result;
use swathe_formats::precision::Precision;
use swathe_points::{
    ground::GroundFilter,
    noise::{HIGH_NOISE, Isolated, LOW_NOISE, Relabel},
    surface::{Heights, TinLimits},
};
use swathe_tiling::When;

use crate::{pipeline::Pipeline, planner::Planner};

pub const GROUND_CLASS: u8 = 2;
/// Ground and water, so that a lake with returns is no void.
pub const TERRAIN_CLASSES: [u8; 2] = [GROUND_CLASS, 9];
/// The usual longest edge in a TIN of the ground. It bridges all but the largest buildings.
pub const MAX_EDGE_METRES: f64 = 100.0;
/// How far the ground is carried past its last point, as a share of the longest edge.
const MARGIN: f64 = 0.25;

/// The surface that heights are measured from.
pub struct Ground {
    pub classes: Vec<u8>,
    /// The longest edge in its TIN, in metres.
    pub max_edge: f64,
}

impl Default for Ground {
    fn default() -> Self {
        Self { classes: TERRAIN_CLASSES.into(), max_edge: MAX_EDGE_METRES }
    }
}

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

    /// Whether an earlier hook has put heights above the ground in z. They must not be measured again: a filter may
    /// have removed the ground since, and the lowest branches would then be taken for it.
    pub fn has_heights_in_z(&self) -> bool {
        self.pipelines.iter().all(|pipeline| pipeline.is_above_ground)
    }

    /// Puts each point's height above the ground in `column`, which may be `z`, unless z already holds that height.
    pub async fn add_heights(&mut self, column: &str) -> Result<()> {
        match self.has_heights_in_z() {
            true => Ok(()),
            false => self.add_heights_above(&Ground::default(), column).await,
        }
    }

    /// Puts each point's height above `ground` in `column`, which may be `z`.
    pub async fn add_heights_above(&mut self, ground: &Ground, column: &str) -> Result<()> {
        if ground.classes.contains(&GROUND_CLASS) {
            self.find_ground_if_none().await?;
        }
        let max_edge = ground.max_edge / self.tile_units()?.horizontal;
        let limits = TinLimits { max_edge, margin: MARGIN * max_edge };
        let heights = Heights { ground: ground.classes.clone(), limits, column: column.to_owned() };
        self.add_tile_operation(heights.into(), When::Always).await?;
        for pipeline in self.pipelines.iter_mut().filter(|_| column == "z") {
            pipeline.is_above_ground = true;
            // The source's offset might put 0 between two steps.
            if let Some(step) = pipeline.precision[2].step() {
                pipeline.precision[2] = Precision::Computed { step };
            }
        }
        Ok(())
    }
}

/// The class of high noise for these sources. LAS point formats 0 to 5 have none of its own.
pub fn high_class(pipelines: &[Pipeline]) -> u8 {
    let is_old = |pipeline: &Pipeline| {
        pipeline.source.reader.las().is_some_and(|las| !las.header.format.is_extended())
    };
    if pipelines.iter().all(is_old) { LOW_NOISE } else { HIGH_NOISE }
}
