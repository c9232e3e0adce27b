//! A plane through the ground near a point.

use super::grid::{Low, metres};

/// Keeps a very close neighbour from taking all the weight. In square metres.
const SOFTENING: f32 = 0.35;
/// Slope, roughness and gap widen a tolerance only up to these. Beyond them they signal a wall, not the ground.
const STEEPEST: f32 = 1.0;
const ROUGHEST: f32 = 0.7;
const WIDEST_GAP: f32 = 6.0;
/// A plane is a guess if it had to be taken as level over more than this many metres.
const LONGEST_GUESS: f32 = 3.0;

/// A ground point, in metres from the point that is being judged.
#[derive(Clone, Copy)]
pub struct Neighbour {
    x: f32,
    y: f32,
    pub z: f32,
    /// The square of the horizontal distance.
    pub squared: f32,
}

/// A least-squares plane, in metres from the point that is being judged.
#[derive(Clone, Copy)]
pub struct Plane {
    /// The plane's height at that point.
    pub height: f32,
    pub gradient: [f32; 2],
    /// The root mean square of the neighbours' distances from the plane.
    pub residual: f32,
    /// The distance to the nearest neighbour.
    pub nearest: f32,
    /// Whether the neighbours are far off in a direction in which they show no slope, as a row along a wall is.
    pub is_guess: bool,
}

impl Neighbour {
    pub fn new(low: Low, from: Low) -> Self {
        let (x, y) = (metres(low.x - from.x), metres(low.y - from.y));
        Self { x, y, z: metres(low.z() - from.z()), squared: x * x + y * y }
    }
}

impl Plane {
    /// Fits one or more neighbours, weighting the near ones most. `damping` levels the plane in any direction in
    /// which the neighbours have little spread, so even collinear ones give an answer.
    pub fn through(neighbours: &[Neighbour], damping: f32) -> Self {
        let (mut sums, mut nearest) = ([0.0_f32; 10], f32::INFINITY);
        for &Neighbour { x, y, z, squared } in neighbours {
            let weight = 1.0 / (squared + SOFTENING);
            let (wx, wy, wz) = (weight * x, weight * y, weight * z);
            let terms = [weight, wx, wy, wz, wx * x, wx * y, wy * y, wx * z, wy * z, wz * z];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            nearest = if squared < nearest { squared } else { nearest };
        }
        let per_weight = 1.0 / sums[0];
        let [_, x, y, z, xx, xy, yy, xz, yz, zz] = sums.map(|sum| sum * per_weight);
        let (xx, xy, yy, xz, yz, zz) =
            (xx - x * x, xy - x * y, yy - y * y, xz - x * z, yz - y * z, zz - z * z);
        let ridge = damping * (xx + yy) + 0.01;
        let per_determinant = 1.0 / ((xx + ridge) * (yy + ridge) - xy * xy);
        let east = (xz * (yy + ridge) - yz * xy) * per_determinant;
        let north = (yz * (xx + ridge) - xz * xy) * per_determinant;
        let variance = zz - 2.0 * (east * xz + north * yz)
            + east * east * xx
            + 2.0 * east * north * xy
            + north * north * yy;
        let levelled =
            [x * (yy + ridge) - y * xy, y * (xx + ridge) - x * xy].map(|part| part * ridge * per_determinant);
        Self {
            is_guess: levelled[0] * levelled[0] + levelled[1] * levelled[1] > LONGEST_GUESS * LONGEST_GUESS,
            height: z - east * x - north * y,
            gradient: [east, north],
            residual: variance.max(0.0).sqrt(),
            nearest: nearest.sqrt(),
        }
    }

    /// Rise over run, as far as it widens a tolerance.
    pub fn slope(&self) -> f32 {
        let [east, north] = self.gradient;
        (east * east + north * north).sqrt().min(STEEPEST)
    }

    /// The residual, as far as it widens a tolerance.
    pub fn roughness(&self) -> f32 {
        self.residual.min(ROUGHEST)
    }

    /// The distance to the nearest neighbour, as far as it widens a tolerance.
    pub fn gap(&self) -> f32 {
        self.nearest.min(WIDEST_GAP)
    }
}
