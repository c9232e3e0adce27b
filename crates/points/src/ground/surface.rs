//! The ground's surface as a plane in each fine cell, which labels every point.

use super::{
    evidence::{Evidence, Place, factor},
    grid::{Area, Grid, Spot, metres},
    growth::{DAMPING, Ground},
    plane::{Neighbour, Plane},
};

/// A cell's plane goes through about this many of the nearest ground points.
const NEIGHBOURS: usize = 6;
/// A point may be this many metres farther below the plane than above it, since no object is below the ground.
const EXTRA_DEPTH: f32 = 1.0;
/// Ranging noise alone spreads a hard surface over about this many metres.
const LEAST_THICKNESS: f32 = 0.15;

/// The planes of one block.
pub struct Surface {
    fine: Grid,
    facets: Vec<Option<Facet>>,
}

/// One cell's plane, in metres from the cell's low.
#[derive(Clone, Copy)]
struct Facet {
    height: f32,
    gradient: [f32; 2],
    tolerance: f32,
    low_is_ground: bool,
}

impl Surface {
    /// A `tolerance`, in metres, replaces the adaptive one.
    pub fn fit(mut ground: Ground, evidence: &Evidence, block: Area, tolerance: Option<f32>) -> Self {
        let finest = ground.levels.len() - 1;
        let level = &ground.levels[finest];
        let mut facets = vec![None; level.grid.cells.len()];
        let mut neighbours = Vec::new();
        for index in level.grid.occupied_in(block) {
            let (low, low_is_ground) = (level.grid.cells[index].low, level.is_ground[index]);
            ground.nearest(low, NEIGHBOURS, &mut neighbours);
            if low_is_ground {
                neighbours.push(Neighbour::new(low, low));
            }
            if neighbours.is_empty() {
                continue;
            }
            let plane = Plane::through(&neighbours, DAMPING);
            if low_is_ground || !plane.is_guess {
                let tolerance = tolerance.unwrap_or_else(|| thickness(&plane, evidence.at(low)));
                facets[index] =
                    Some(Facet { height: plane.height, gradient: plane.gradient, tolerance, low_is_ground });
            }
        }
        Self { fine: ground.levels.swap_remove(finest).grid, facets }
    }

    /// Whether a point of the block is ground.
    pub fn holds(&self, spot: Spot) -> bool {
        let index = self.fine.index(spot.x, spot.y);
        let (true, Some(facet)) = (spot.may_be_ground, self.facets[index]) else { return false };
        let low = self.fine.cells[index].low;
        let [x, y, z] = [spot.x - low.x, spot.y - low.y, spot.z - low.z()];
        let above = metres(z) - facet.height - facet.gradient[0] * metres(x) - facet.gradient[1] * metres(y);
        let is_near = (above < facet.tolerance) & (above > -facet.tolerance - EXTRA_DEPTH);
        is_near | (facet.low_is_ground & ((x | y | z) == 0))
    }
}

/// How far above a cell's plane its ground points may be, in metres. Dense points fix the plane well, and under
/// canopy the points just above it are undergrowth.
fn thickness(plane: &Plane, Place { canopy, dense, .. }: Place) -> f32 {
    let sum = 0.35 + 0.55 * plane.slope() + 0.7 * plane.roughness() + 0.05 * plane.nearest.min(3.0);
    (sum * factor(canopy, 0.6) * factor(dense, 0.35)).max(LEAST_THICKNESS)
}
