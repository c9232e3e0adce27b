//! The first ground: the coarse cells that are neither pits nor raised objects.
//!
//! Objects are found by opening the surface with ever wider windows, as the simple morphological filter does.
//! A hill loses a little height to each window. A building loses all of its height to one.

use super::{
    evidence::{Evidence, factor},
    grid::{Area, Grid, metres},
    walls::Profile,
};

/// The side of a coarse cell, in metres.
const SIDE: i32 = 4;
/// Pits are judged among the cells within this squared distance, which is at most 3 cells along an axis.
const PIT_SURROUNDINGS: i32 = 10;
/// The second round finds the low outliers that only other outliers kept company.
const PIT_ROUNDS: i32 = 2;
/// A neighbour keeps a cell company unless it is higher by this many metres, plus `PIT_SLOPE` of its distance.
const PIT_DEPTH: f32 = 2.5;
const PIT_SLOPE: f32 = 0.15;
/// A cell is a pit if less than this share of its neighbours keep it company.
const PIT_COMPANY: f32 = 0.2;
/// With fewer neighbours than this, the data is too sparse to show a pit.
const PIT_WITNESSES: u8 = 8;
/// An object loses more than this many metres to one window, plus `OBJECT_SLOPE` of the window's radius.
const OBJECT_HEIGHT: f32 = 0.8;
const OBJECT_SLOPE: f32 = 0.07;
/// In forest, what loses height is more often a ridge than a roof, so it must lose this many times as much.
const IN_FOREST: f32 = 2.0;
/// No ground is more than this many metres under the widest opening.
const FLOOR_DEPTH: f32 = 2.5;

/// For each cell of the coarse grid, where the ground starts and how low it can be.
pub struct Seeds {
    pub is_ground: Vec<bool>,
    /// In metres. A lower point is an outlier.
    pub floor: Vec<f32>,
}

/// Heights in metres, with the shape of the coarse grid.
struct Heights {
    values: Vec<f32>,
    spare: Vec<f32>,
    width: usize,
}

impl Seeds {
    /// How far the cells that decide a seed can be from it, in metres.
    pub fn reach(building: f64) -> i32 {
        (2 * windows(building) + 3 * PIT_ROUNDS) * SIDE
    }

    /// Picks the seeds in `area`. Pits are left out of the openings and are no seeds.
    /// Growth adds those that turn out to be ground.
    pub fn pick(coarse: &Grid, evidence: &Evidence, area: Area, building: f64) -> Self {
        let heights = without_pits(coarse);
        let mut is_ground: Vec<bool> = heights.iter().map(|height| height.is_finite()).collect();
        let mut eroded = Heights::new(heights.clone(), coarse.width, f32::INFINITY);
        let mut opened = heights.clone();
        for radius in 1..=windows(building) {
            eroded.spread(radius, lower);
            // Windows are centred only on data. Otherwise a roof at the survey's edge would hold one up.
            let centres = eroded.values.iter().zip(&heights);
            let centres = centres.map(|(&low, own)| if own.is_finite() { low } else { f32::NEG_INFINITY });
            let mut dilated = Heights::new(centres.collect(), coarse.width, f32::NEG_INFINITY);
            (1..=radius).for_each(|step| dilated.spread(step, higher));

            let limit = OBJECT_HEIGHT + OBJECT_SLOPE * (radius * SIDE) as f32;
            for (index, (before, after)) in opened.iter().zip(&dilated.values).enumerate() {
                is_ground[index] &= before - after <= limit * factor(evidence.of(index).forest, IN_FOREST);
            }
            opened = dilated.values;
        }

        let profile = Profile { heights: &heights, width: coarse.width, side: coarse.side() };
        for index in coarse.occupied_in(area) {
            if is_ground[index] && evidence.of(index).forest < 0.5 {
                is_ground[index] = !profile.is_walled(index, 2 * windows(building) - 2);
            }
        }

        let occupied = opened.iter().zip(&coarse.cells);
        let floor =
            occupied.map(|(height, cell)| if cell.has_low() { height - FLOOR_DEPTH } else { f32::INFINITY });
        let mut floor = Heights::new(floor.collect(), coarse.width, f32::INFINITY);
        floor.spread(2, lower);
        Self { is_ground, floor: floor.values }
    }
}

/// The radius, in cells, of the first window that cannot fit on the building.
fn windows(building: f64) -> i32 {
    (building / f64::from(2 * SIDE)).ceil() as i32 + 1
}

/// The height of each cell's low, or infinity where it has none or is a pit.
fn without_pits(coarse: &Grid) -> Vec<f32> {
    let mut heights = vec![f32::INFINITY; coarse.cells.len()];
    let occupied: Vec<usize> = coarse.occupied_in(coarse.area).collect();
    occupied.iter().for_each(|&index| heights[index] = metres(coarse.cells[index].low.z()));
    let surroundings = coarse.disc(PIT_SURROUNDINGS);
    let rise_at = |squared: i32| PIT_DEPTH + PIT_SLOPE * (squared as f32).sqrt() * SIDE as f32;
    let rises: Vec<f32> = surroundings.iter().map(|offset| rise_at(offset.squared)).collect();
    for _ in 0..PIT_ROUNDS {
        let is_pit = |&index: &usize| {
            let (mut witnesses, mut company) = (0_u8, 0_u8);
            for (offset, rise) in surroundings.iter().zip(&rises) {
                witnesses += u8::from(coarse.cells[offset.from(index)].has_low());
                company += u8::from(heights[offset.from(index)] - heights[index] < *rise);
                if f32::from(company) >= PIT_COMPANY * rises.len() as f32 {
                    return false;
                }
            }
            witnesses >= PIT_WITNESSES && f32::from(company) < PIT_COMPANY * f32::from(witnesses)
        };
        let pits: Vec<usize> = occupied.iter().copied().filter(is_pit).collect();
        pits.into_iter().for_each(|index| heights[index] = f32::INFINITY);
    }
    heights
}

impl Heights {
    /// `nothing` is the value of an empty cell.
    fn new(values: Vec<f32>, width: usize, nothing: f32) -> Self {
        Self { spare: vec![nothing; values.len()], values, width }
    }

    /// Gives each cell the lowest or highest value around it. Odd steps use a cross and even steps a square, so
    /// that a series of them makes an octagon.
    fn spread(&mut self, step: i32, pick: impl Fn(f32, f32) -> f32) {
        let width = self.width;
        let rows =
            self.values.windows(3 * width).step_by(width).zip(self.spare[width..].chunks_exact_mut(width));
        for (three_rows, out) in rows {
            let inner = width - 2;
            let from = |row: usize, column: usize| &three_rows[row * width + column..][..inner];
            let out = &mut out[1..][..inner];
            let [centre, west, east, south, north] =
                [from(1, 1), from(1, 0), from(1, 2), from(0, 1), from(2, 1)];
            for i in 0..inner {
                out[i] = pick(pick(pick(west[i], east[i]), pick(south[i], north[i])), centre[i]);
            }
            if step % 2 == 0 {
                let [a, b, c, d] = [from(0, 0), from(0, 2), from(2, 0), from(2, 2)];
                for i in 0..inner {
                    out[i] = pick(pick(pick(a[i], b[i]), pick(c[i], d[i])), out[i]);
                }
            }
        }
        std::mem::swap(&mut self.values, &mut self.spare);
    }
}

// `f32::min` and `f32::max` look for NaN, which slows the loops above.
fn lower(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn higher(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
