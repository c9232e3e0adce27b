//! A cubic polynomial that stands in for the exact transform over a small box.

use std::f64::consts::PI;

use super::{Transform, metres_per_unit};

/// The largest error bound that is accepted, in metres on the ground.
const TOLERANCE: f64 = 1e-4;
/// Added to the bound for the exact transform's own rounding and iteration, in metres.
const NOISE: f64 = 1e-6;
/// The number of grid lines on which a fit is checked. They fall on the peaks of the fourth-order error terms.
const CHECK_LINES: usize = 9;
/// How many exact transforms one fit costs.
pub const SAMPLES: usize = 16 + CHECK_LINES * CHECK_LINES;

/// The Chebyshev polynomials up to the third, as coefficients of 1, u, u² and u³.
const CHEBYSHEV: [[f64; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [-1.0, 0.0, 2.0, 0.0], [0.0, -3.0, 0.0, 4.0]];

pub struct Fit {
    centre: [f64; 2],
    /// Scales offsets from the centre to between -1 and 1.
    scale: [f64; 2],
    /// For each output axis, the coefficient of uⁱvʲ at `[i][j]`.
    terms: [[[f64; 4]; 4]; 2],
    /// How far each output can be from the exact one.
    pub error_bound: [f64; 2],
}

impl Fit {
    /// None if a sample fails or the transform is not smooth enough over `[west, east, south, north]`.
    pub fn new(transform: &Transform, [west, east, south, north]: [f64; 4]) -> Option<Self> {
        let centre = [(west + east) / 2.0, (south + north) / 2.0];
        // The margin keeps a curved discontinuity from clipping the box between two samples.
        let margin = 0.01 * (east - west).max(north - south) + 1.0 / metres_per_unit(&transform.0.from);
        let half = [(east - west) / 2.0 + margin, (north - south) / 2.0 + margin];
        let place = |u: f64, v: f64| [centre[0] + u * half[0], centre[1] + v * half[1]];
        let exact = |[x, y]: [f64; 2]| transform.unrounded(x, y);

        let nodes: [f64; 4] = std::array::from_fn(|node| (PI * (node as f64 + 0.5) / 4.0).cos());
        // Working relative to one value keeps the sums' rounding far below the coordinates' own.
        let origin = exact(centre)?;
        let mut terms = [[[0.0; 4]; 4]; 2];
        for (u, v) in lattice(nodes) {
            let value = exact(place(u, v))?;
            for axis in 0..2 {
                add_sample(&mut terms[axis], u, v, value[axis] - origin[axis]);
            }
        }
        for axis in 0..2 {
            terms[axis][0][0] += origin[axis];
        }

        let mut fit = Self { centre, scale: half.map(f64::recip), terms, error_bound: [0.0; 2] };
        let mut metres = [metres_per_unit(&transform.0.to); 2];
        if transform.0.to.is_geographic() {
            metres[0] *= origin[1].to_radians().cos().max(0.01);
        }
        let lines: [f64; CHECK_LINES] =
            std::array::from_fn(|line| (PI * line as f64 / (CHECK_LINES - 1) as f64).cos());
        for (u, v) in lattice(lines) {
            let [x, y] = place(u, v);
            let (value, estimate) = (exact([x, y])?, fit.at(x, y));
            for axis in 0..2 {
                let bound = 2.0 * (estimate[axis] - value[axis]).abs() + NOISE / metres[axis];
                if bound.is_nan() || bound * metres[axis] > TOLERANCE {
                    return None;
                }
                fit.error_bound[axis] = fit.error_bound[axis].max(bound);
            }
        }
        Some(fit)
    }

    #[inline(always)]
    pub fn at(&self, x: f64, y: f64) -> [f64; 2] {
        let (u, v) = ((x - self.centre[0]) * self.scale[0], (y - self.centre[1]) * self.scale[1]);
        [cubic(&self.terms[0], u, v), cubic(&self.terms[1], u, v)]
    }
}

#[inline(always)]
fn cubic(c: &[[f64; 4]; 4], u: f64, v: f64) -> f64 {
    let without_u = v * (c[0][1] + v * (c[0][2] + v * c[0][3]));
    let with_u = u * (c[1][0] + v * (c[1][1] + v * c[1][2]) + u * (c[2][0] + v * c[2][1] + u * c[3][0]));
    c[0][0] + (without_u + with_u)
}

fn lattice<const N: usize>(lines: [f64; N]) -> impl Iterator<Item = (f64, f64)> {
    lines.into_iter().flat_map(move |u| lines.map(|v| (u, v)))
}

/// Adds one node's share. Chebyshev polynomials are orthogonal over the nodes, so the least-squares fit is
/// a plain sum.
fn add_sample(terms: &mut [[f64; 4]; 4], u: f64, v: f64, value: f64) {
    let weight = |order: usize, t: f64| {
        let polynomial = CHEBYSHEV[order].iter().rev().fold(0.0, |sum, coefficient| sum * t + coefficient);
        polynomial * if order == 0 { 0.25 } else { 0.5 }
    };
    for (m, n) in (0..4).flat_map(|m| (0..4 - m).map(move |n| (m, n))) {
        let share = value * weight(m, u) * weight(n, v);
        for (row, in_u) in terms.iter_mut().zip(CHEBYSHEV[m]) {
            for (term, in_v) in row.iter_mut().zip(CHEBYSHEV[n]) {
                *term += share * in_u * in_v;
            }
        }
    }
}
