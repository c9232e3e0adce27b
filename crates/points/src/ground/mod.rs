//! The ground filter.
//!
//! It works on the lowest point of each cell of 4, 2 and 1 m:
//!
//! 1. `seeds` picks the 4 m cells that are neither pits nor raised objects.
//! 2. `growth` adds the lowest points that lie near a plane through the ground around them, from coarse cells to fine.
//! 3. `surface` labels every point by its height above the plane of its 1 m cell.
//!
//! `evidence` measures canopy, density and clutter, to which the tolerances adapt.
//!
//! Each step is a fixed number of passes over a fixed neighbourhood, so a label has a bounded reach. Of other
//! tiles' points it needs only the lowest and the highest in each cell.

mod cloud;
mod evidence;
mod grid;
mod growth;
mod plane;
mod seeds;
mod surface;
#[cfg(test)]
mod tests;
mod walls;

use serde::{Deserialize, Serialize};
use swathe_core::{Result, counted};

use self::{
    cloud::{Cloud, GroundBlock},
    evidence::Evidence,
    grid::{COARSE, FINE, Grid, MEDIUM},
    growth::{FINE_MARGIN, Ground, SEED_MARGIN},
    seeds::Seeds,
    surface::Surface,
};
use crate::{
    noise::{HIGH_NOISE, LOW_NOISE, Relabel},
    tile::{Column, Context, Gives, Needs, Output, Points, TileInput, TileOperation, Units},
};

const UNCLASSIFIED: u8 = 1;
const GROUND: u8 = 2;
/// Metres added to a margin to give a reach, since a block is rounded out to whole coarse cells.
const ROUNDING: i32 = 5;

/// Labels points as ground or unclassified. Noise and withheld points keep their classes, and are ignored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GroundFilter {
    /// The width of the widest building, across its shorter side, in metres. At most [`Self::WIDEST_BUILDING`].
    pub building: f64,
    /// How far above the ground's surface a point is still ground, in metres. `None` adapts it to each place.
    pub tolerance: Option<f64>,
    /// Multiplies the bumps and steps that the ground's surface may have. 1 suits most land.
    pub ruggedness: f64,
    /// Which points may be labelled. The others are never taken for ground.
    pub relabel: Relabel,
    /// The units of the points.
    pub units: Units,
}

impl Default for GroundFilter {
    fn default() -> Self {
        Self {
            building: 100.0,
            tolerance: None,
            ruggedness: 1.0,
            relabel: Relabel::UnclassifiedAndGround,
            units: Units::METRES,
        }
    }
}

impl TileOperation for GroundFilter {
    fn needs(&self) -> Needs {
        let columns = ["classification", "withheld", "return_number", "number_of_returns"];
        Needs {
            columns: columns.map(Column::bytes).into(),
            reach: self.reach(self.coarse_margin()),
            least_side: 250.0 / self.units.horizontal,
            greatest_side: GroundBlock::SIDE / self.units.horizontal,
            bytes_per_point: 16,
            uses_whole_run: false,
        }
    }

    fn gives(&self) -> Gives {
        Gives::Columns(vec![Column::bytes("classification")])
    }

    fn reach_of_each(&self, points: &Points, _: &Context) -> Result<Vec<f32>> {
        let cloud = self.cloud(points)?;
        let mut reaches = vec![-1.0; points.len()];
        for block in cloud.blocks(points.len()) {
            let mut fine = Grid::new(FINE, block.area);
            cloud.each_spot(block.area, &block, points.len(), |_, spot| fine.add(spot));
            let mut coarse = Grid::new(COARSE, block.area);
            coarse.add_cells_of(&fine);
            let [near, far] = [FINE_MARGIN, self.coarse_margin()].map(|margin| self.reach(margin) as f32);
            cloud.each_spot(block.area, &block, points.len(), |row, spot| {
                // Taking each extreme once keeps repeated points out of the halos.
                if fine.take_extreme(spot) {
                    reaches[row] = if coarse.take_extreme(spot) { far } else { near };
                }
            });
        }
        Ok(reaches)
    }

    fn run(&self, TileInput { points, own, .. }: &TileInput, context: &Context) -> Result<Output> {
        let cloud = self.cloud(points)?;
        let relabelled = points.bytes("classification")?[..*own].iter().zip(points.bytes("withheld")?);
        let mut classes: Vec<u8> = relabelled
            .map(|(&class, &withheld)| if self.may_label(class, withheld) { UNCLASSIFIED } else { class })
            .collect();
        let mut found = 0_u32;
        for block in cloud.blocks(*own) {
            let surface = self.surface(&cloud, &block);
            cloud.each_spot(block.area, &block, *own, |row, spot| {
                if surface.holds(spot) {
                    classes[row] = GROUND;
                    found += u32::from(context.counts(points, row));
                }
            });
        }
        Ok(Output { values: vec![classes.into()], sums: vec![found.into()] })
    }

    fn report(&self, totals: &[i128]) -> Option<String> {
        Some(match totals.first() {
            None | Some(0) => "found no ground".to_owned(),
            Some(&count) => format!("labelled {} as ground", counted(count as u64, "point")),
        })
    }
}

impl GroundFilter {
    /// The greatest [`building`](Self::building). The work on a tile grows with its fourth power.
    pub const WIDEST_BUILDING: f64 = 500.0;

    /// The ground's surface over one block.
    fn surface(&self, cloud: &Cloud, block: &GroundBlock) -> Surface {
        // Cells beyond the points are empty, and leaving them out saves time on small inputs.
        let area_with = |margin| block.area.widened(margin).intersection(block.occupied);
        let mut fine = Grid::new(FINE, area_with(FINE_MARGIN));
        let mut medium = Grid::new(MEDIUM, fine.area);
        let mut coarse = Grid::new(COARSE, area_with(self.coarse_margin()));
        cloud.each_spot(coarse.area, block, cloud.len(), |_, spot| {
            if fine.area.holds(spot) { fine.add(spot) } else { coarse.add(spot) }
        });
        medium.add_cells_of(&fine);
        coarse.add_cells_of(&medium);

        let seeded = block.area.widened(SEED_MARGIN);
        let evidence = Evidence::gather(&coarse, &fine, seeded);
        let seeds = Seeds::pick(&coarse, &evidence, seeded, self.building);
        let ground =
            Ground::grow([coarse, medium, fine], seeds, &evidence, block.area, self.ruggedness as f32);
        Surface::fit(ground, &evidence, block.area, self.tolerance.map(|metres| metres as f32))
    }

    fn cloud<'a>(&self, points: &'a Points) -> Result<Cloud<'a>> {
        Cloud::new(points, self.units, |class, withheld| self.may_label(class, withheld), is_ignored)
    }

    fn may_label(&self, class: u8, withheld: u8) -> bool {
        !is_ignored(class, withheld) & ((class <= GROUND) | (self.relabel == Relabel::All))
    }

    /// How far around a block the coarse cells matter, in metres.
    fn coarse_margin(&self) -> i32 {
        SEED_MARGIN + Seeds::reach(self.building)
    }

    /// The reach, in the data's units, of a point that matters within `margin` metres of a block.
    fn reach(&self, margin: i32) -> f64 {
        f64::from(margin + ROUNDING) / self.units.horizontal
    }
}

fn is_ignored(class: u8, withheld: u8) -> bool {
    (class == LOW_NOISE) | (class == HIGH_NOISE) | (withheld != 0)
}
