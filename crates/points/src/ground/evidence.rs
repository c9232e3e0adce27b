//! What kind of place each coarse cell is in. The filter's tolerances adapt to this, and to nothing survey-wide.

use super::grid::{Area, COARSE, Cell, Grid, Low, Offset};

/// The squared radius of a cell's close surroundings, which are 3 by 3 cells.
const CLOSE: i32 = 2;
/// The squared radius of its wide surroundings, which are about 28 m across.
const WIDE: i32 = 10;
/// Vegetation is canopy from this height, in metres.
const CANOPY_HEIGHT: f32 = 2.0;
/// A cell with more relief than this, in metres, holds an object or a cliff.
const CLUTTER_HEIGHT: f32 = 2.5;

/// Degrees from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Pulses pass through something tall here, so a low point may be a branch or a shrub.
    pub canopy: f32,
    /// The canopy goes on all around, so there is no large roof here.
    pub forest: f32,
    /// Nearly every square metre has several points, so the lowest of them follow the ground closely.
    pub dense: f32,
    /// Little stands above the surface, so a bump is probably ground.
    pub bare: f32,
}

/// The place of each cell of the coarse grid.
pub struct Evidence {
    places: Vec<Place>,
    start: [i32; 2],
    first: usize,
    width: usize,
}

/// How many cells show something, out of how many.
#[derive(Clone, Copy, Default)]
struct Tally {
    yes: u16,
    all: u16,
}

/// A factor that goes from 1 to `full` as `degree` goes from 0 to 1.
pub fn factor(degree: f32, full: f32) -> f32 {
    1.0 + degree * (full - 1.0)
}

impl Evidence {
    /// Measures the cells in `area`. Density is known only well inside the fine grid.
    pub fn gather(coarse: &Grid, fine: &Grid, area: Area) -> Self {
        let tally = |shows: fn(&Cell) -> bool| -> Vec<Tally> {
            let of = |cell: &Cell| Tally {
                yes: (cell.has_low() && shows(cell)).into(),
                all: cell.has_low().into(),
            };
            coarse.cells.iter().map(of).collect()
        };
        let penetrated = tally(|cell| {
            cell.relief() > CANOPY_HEIGHT && (cell.top_has_later_return() || cell.low.has_earlier_return())
        });
        let leafy = tally(|cell| cell.relief() > CANOPY_HEIGHT && cell.top_has_later_return());
        let cluttered = tally(|cell| cell.relief() > CLUTTER_HEIGHT);
        let mut crowded = vec![Tally::default(); coarse.cells.len()];
        for cell in fine.cells.iter().filter(|cell| cell.has_low()) {
            let tally = &mut crowded[coarse.index(cell.low.x, cell.low.y)];
            tally.yes += u16::from(cell.relief() > 0.0);
            tally.all += 1;
        }

        let (close, wide) = (coarse.disc(CLOSE), coarse.disc(WIDE));
        let mut places = vec![Place::default(); coarse.cells.len()];
        for index in coarse.occupied_in(area) {
            places[index] = Place {
                canopy: ramp(share(&penetrated, index, &close), 0.3, 0.8),
                forest: ramp(share(&leafy, index, &wide), 0.5, 0.8),
                dense: ramp(share(&crowded, index, &close), 0.7, 1.0),
                bare: 1.0 - ramp(share(&cluttered, index, &wide), 0.0, 0.55),
            };
        }
        let start = coarse.area.start;
        Self { places, start, first: coarse.index(start[0], start[1]), width: coarse.width }
    }

    /// The place of a cell of the coarse grid.
    pub fn of(&self, index: usize) -> Place {
        self.places[index]
    }

    /// The place where a low of any grid is.
    pub fn at(&self, low: Low) -> Place {
        let [column, row] = [low.x - self.start[0], low.y - self.start[1]].map(|at| (at >> COARSE) as usize);
        self.places[self.first + row * self.width + column]
    }
}

/// The share of a cell and its surroundings that show something.
fn share(tallies: &[Tally], index: usize, surroundings: &[Offset]) -> f32 {
    let Tally { mut yes, mut all } = tallies[index];
    for offset in surroundings {
        let other = tallies[offset.from(index)];
        yes += other.yes;
        all += other.all;
    }
    f32::from(yes) / f32::from(all.max(1))
}

/// Rises from 0 at `from` to 1 at `to`.
fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}
