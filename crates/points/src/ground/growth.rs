//! Growing the ground from its seeds, through cells of 4, 2 and 1 m.
//!
//! A pass judges each cell's low against the ground as it was before the pass, so the order of cells does not matter.

use super::{
    evidence::{Evidence, Place, factor},
    grid::{Area, COARSE, Grid, Low, Offset, RADIUS, metres},
    plane::{Neighbour, Plane},
    seeds::Seeds,
};

/// A low is judged by about this many of the nearest ground points.
const NEIGHBOURS: usize = 8;
/// Within [`RADIUS`], no more cells than this are at one distance.
const LARGEST_RING: usize = 8;
/// The damping of a plane through neighbours that may be on all sides.
pub const DAMPING: f32 = 0.01;
/// The damping of a plane through the neighbours on one side of a step, which has to be extrapolated.
const DAMPING_AT_STEP: f32 = 0.05;
/// A ground point is dropped only if it is this many times the tolerance above its neighbours.
const BENEFIT_OF_DOUBT: f32 = 1.5;

#[derive(Clone, Copy, PartialEq)]
enum GrowthPass {
    /// Adds the lows that fit the ground around them.
    Add,
    /// Drops the ground points that do not fit.
    Drop,
}

/// What is done with the cells of one size.
struct GrowthStage {
    /// A cell's side in metres.
    side: i32,
    passes: &'static [GrowthPass],
    /// The tolerance on smooth, level ground, in metres.
    bump: f32,
    /// How many neighbours it takes to show the upper side of a step.
    step_witnesses: usize,
    /// How far around the block the stage's result is needed, in metres.
    margin: i32,
}

/// `surface` looks [`RADIUS`] cells around the block.
const FINE_STAGE: GrowthStage = GrowthStage {
    side: 1,
    passes: &[GrowthPass::Add, GrowthPass::Add],
    bump: 0.3,
    step_witnesses: 3,
    margin: RADIUS,
};
const MEDIUM_STAGE: GrowthStage = GrowthStage {
    side: 2,
    passes: &[GrowthPass::Add, GrowthPass::Add, GrowthPass::Drop],
    bump: 0.4,
    step_witnesses: 4,
    margin: FINE_STAGE.margin_at(0) + 2 * RADIUS,
};
/// A mistake at this stage spreads furthest, so its bump is the least.
const COARSE_STAGE: GrowthStage = GrowthStage {
    side: 4,
    passes: &[
        GrowthPass::Drop,
        GrowthPass::Drop,
        GrowthPass::Add,
        GrowthPass::Add,
        GrowthPass::Add,
        GrowthPass::Drop,
    ],
    bump: 0.15,
    step_witnesses: 4,
    margin: MEDIUM_STAGE.margin_at(0) + 4 * RADIUS,
};

/// How far around a block the points of medium and fine cells matter, in metres.
pub const FINE_MARGIN: i32 = MEDIUM_STAGE.margin_at(0) + 2 * RADIUS;
/// How far around a block the seeds matter, in metres.
pub const SEED_MARGIN: i32 = COARSE_STAGE.margin_at(0) + 4 * RADIUS;

/// A grid, and which of its lows are ground.
pub struct Level {
    pub grid: Grid,
    pub is_ground: Vec<bool>,
    /// The cells around a cell, grouped by distance, nearest first.
    rings: Vec<Vec<Offset>>,
}

/// The levels that have been reached, from coarse to fine.
pub struct Ground {
    pub levels: Vec<Level>,
}

/// The tests of one pass at one place.
struct Judge<'a> {
    stage: &'a GrowthStage,
    place: Place,
    ruggedness: f32,
}

impl GrowthStage {
    /// How far around the block a pass must be right, for the later passes to be right where they are needed.
    const fn margin_at(&self, pass: usize) -> i32 {
        self.margin + (self.passes.len() - 1 - pass) as i32 * RADIUS * self.side
    }
}

impl Ground {
    /// Finds the ground among the lows in and just around `block`. `grids` go from coarse to fine.
    pub fn grow(
        grids: [Grid; 3],
        mut seeds: Seeds,
        evidence: &Evidence,
        block: Area,
        ruggedness: f32,
    ) -> Self {
        let mut ground = Self { levels: Vec::new() };
        let mut neighbours = Vec::new();
        for (grid, stage) in grids.into_iter().zip([&COARSE_STAGE, &MEDIUM_STAGE, &FINE_STAGE]) {
            let is_ground = match ground.levels.last() {
                None => std::mem::take(&mut seeds.is_ground),
                Some(coarser) => coarser.ground_in(&grid),
            };
            let disc = grid.disc(RADIUS * RADIUS);
            let rings = disc.chunk_by(|a, b| a.squared == b.squared).map(<[_]>::to_vec).collect();
            ground.levels.push(Level { grid, is_ground, rings });
            let depth = ground.levels.len() - 1;
            for (number, &pass) in stage.passes.iter().enumerate() {
                let (coarse, Level { grid, is_ground, .. }) = (&ground.levels[0].grid, &ground.levels[depth]);
                let changes = |&index: &usize| {
                    let low = grid.cells[index].low;
                    let mut judge = Judge { stage, place: evidence.at(low), ruggedness };
                    if grid.power == COARSE {
                        // The coarse stage reaches beyond the fine grid, where density is unknown.
                        judge.place.dense = 0.0;
                    }
                    ground.nearest(low, NEIGHBOURS, &mut neighbours);
                    match pass {
                        GrowthPass::Add => {
                            metres(low.z()) >= seeds.floor[coarse.index(low.x, low.y)]
                                && judge.adds(&mut neighbours)
                        }
                        GrowthPass::Drop => judge.drops(&neighbours),
                    }
                };
                let cells = grid.occupied_in(block.widened(stage.margin_at(number)));
                let judged = cells.filter(|&index| is_ground[index] == (pass == GrowthPass::Drop));
                let changed: Vec<usize> = judged.filter(changes).collect();
                changed
                    .into_iter()
                    .for_each(|index| ground.levels[depth].is_ground[index] = pass == GrowthPass::Add);
            }
        }
        ground
    }

    /// The ground points around `low`, in whole rings of cells until there are `wanted` or more. Where the finest
    /// level has too few, the coarser ones give farther points.
    pub fn nearest(&self, low: Low, wanted: usize, found: &mut Vec<Neighbour>) {
        found.clear();
        // The square of the distance that finer levels have searched.
        let mut searched = -1.0;
        for Level { grid, is_ground, rings } in self.levels.iter().rev() {
            let centre = grid.index(low.x, low.y);
            for ring in rings {
                // Whether a cell is ground is too hard to predict for a branch on each.
                let (mut hits, mut count) = ([0; LARGEST_RING], 0);
                for offset in ring {
                    hits[count % LARGEST_RING] = offset.from(centre);
                    count += usize::from(is_ground[offset.from(centre)]);
                }
                let neighbours = hits[..count].iter().map(|&hit| Neighbour::new(grid.cells[hit].low, low));
                found.extend(neighbours.filter(|neighbour| neighbour.squared > searched));
                if found.len() >= wanted {
                    return;
                }
            }
            searched = (RADIUS * RADIUS) as f32 * grid.side() * grid.side();
        }
    }
}

impl Level {
    /// Marks this level's ground in a finer grid. A cell's low is also the low of one of its quarters.
    fn ground_in(&self, finer: &Grid) -> Vec<bool> {
        let mut is_ground = vec![false; finer.cells.len()];
        for index in self.grid.occupied_in(finer.area) {
            let low = self.grid.cells[index].low;
            is_ground[finer.index(low.x, low.y)] = self.is_ground[index];
        }
        is_ground
    }
}

impl Judge<'_> {
    /// Whether a low with these neighbours is ground.
    fn adds(&self, neighbours: &mut Vec<Neighbour>) -> bool {
        if neighbours.is_empty() {
            return false;
        }
        let plane = Plane::through(neighbours, DAMPING);
        if plane.is_guess || is_outlier(&plane) {
            return false;
        }
        -plane.height < self.tolerance(&plane) || self.tops_step(&plane, neighbours)
    }

    /// Whether a ground point with these neighbours is no longer ground.
    fn drops(&self, neighbours: &[Neighbour]) -> bool {
        if neighbours.len() < 3 {
            return false;
        }
        let plane = Plane::through(neighbours, DAMPING);
        is_outlier(&plane) || -plane.height >= BENEFIT_OF_DOUBT * self.tolerance(&plane)
    }

    /// Whether a low that is above `plane` continues the upper side of a cliff, a terrace or a quay. One plane
    /// cannot fit both sides, so the neighbours far below are set aside.
    fn tops_step(&self, plane: &Plane, neighbours: &mut Vec<Neighbour>) -> bool {
        // Under canopy this test would climb from branch to branch.
        if plane.residual <= 0.25 || self.place.canopy >= 0.5 {
            return false;
        }
        let all = neighbours.len();
        neighbours.retain(|neighbour| -neighbour.z < 0.4 + 0.25 * neighbour.squared.sqrt());
        if !(self.stage.step_witnesses..all).contains(&neighbours.len()) {
            return false;
        }
        let upper = Plane::through(neighbours, DAMPING_AT_STEP);
        let is_adjacent = upper.nearest < self.stage.side as f32 + 4.0;
        is_adjacent && -upper.height < 0.6 * factor(self.place.bare, 1.7) * self.tolerance(&upper)
    }

    /// How far above `plane` the ground may be, in metres. The plane is less certain across a gap, on a slope and
    /// on rough ground.
    fn tolerance(&self, plane: &Plane) -> f32 {
        let Place { canopy, dense, bare, .. } = self.place;
        let bend = 0.06 + 0.2 * factor(canopy, 1.4) * plane.slope();
        let sum = self.stage.bump * factor(dense, 0.7) + bend * plane.gap() + 0.5 * plane.roughness();
        sum * factor(canopy, 0.7) * factor(bare, 1.3) * self.ruggedness
    }
}

/// Whether the point is too far below the plane to be a hollow in the ground.
fn is_outlier(plane: &Plane) -> bool {
    plane.height > 1.5 + 3.0 * plane.residual.min(1.0) + 0.3 * plane.nearest
}
