//! Inverse distance weighting.

use serde::{Deserialize, Serialize};

use super::Point;
use super::canvas::Canvas;
use super::halo::squared_distance;
use super::nearest::{Neighbour, Tree};
use crate::tile::Cells;

/// A weighted mean of the points nearest to each cell's centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Idw {
    /// Only points within this distance count, so it is also the reach.
    pub radius: f64,
    /// The most points that count. Those that share x and y are one, at their mean height.
    pub neighbours: usize,
    /// A point's weight is one over its distance to this power.
    pub power: f64,
}

impl Idw {
    /// The height in each cell.
    pub fn grid(&self, points: &[Point], cells: &Cells) -> Vec<f32> {
        let Some(mut canvas) = Canvas::new(cells) else { return Vec::new() };
        let core = canvas.extent();
        let near = points.iter().filter(|point| squared_distance(&core, point) <= self.radius * self.radius);
        let mean = |spot: &[Point]| spot.iter().map(|point| point[2]).sum::<f64>() / spot.len() as f64;
        let tree = Tree::new(near.copied().collect(), mean);
        let mut found = Vec::new();
        canvas.fill(|at| {
            tree.nearest(at, self.neighbours, self.radius, &mut found);
            self.mean(&found)
        });
        canvas.values
    }

    fn mean(&self, neighbours: &[Neighbour]) -> f64 {
        let Some(nearest) = neighbours.first() else { return f64::NAN };
        if nearest.squared_distance == 0.0 {
            return nearest.point[2];
        }
        let (mut sum, mut weights) = (0.0, 0.0);
        for Neighbour { squared_distance, point } in neighbours {
            // Weights relative to the nearest point's cannot overflow.
            let ratio = nearest.squared_distance / squared_distance;
            let weight = if self.power == 2.0 { ratio } else { libm::pow(ratio, self.power / 2.0) };
            sum += weight * point[2];
            weights += weight;
        }
        sum / weights
    }
}
