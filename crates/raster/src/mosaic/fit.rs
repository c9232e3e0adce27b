//! Fitting a spline to the samples of its own level.

use serde::{Deserialize, Serialize};

use super::{
    planes::{Planes, VARIANCE, Z},
    samples::OFFSETS,
    spline::Stencil,
};

/// In a loose fit, a coefficient with less than this weight of samples upon it moves less than they ask, so that a
/// correction fades out around a lone sample.
const LEAST_SUPPORT: f32 = 0.4;
/// The weight of a plate's bending energy, where a sample's squared error has a weight of 1.
const STIFFNESS: f32 = 0.002;
/// The greatest eigenvalue of the gradient of the bending energy.
const SHARPEST: f32 = 64.0;
/// A plate moves by this multiple of the safe step, plus this share of its last move.
const OVERSTEP: f32 = 1.5;
const MOMENTUM: f32 = 0.7;

/// How a spline is fitted, in some number of rounds. Each round reaches two cells further.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Fitting {
    /// Only the coefficients around samples move, so it hardly overshoots.
    Loose(u8),
    /// As a thin plate, which carries slopes on into gaps. A loose fit would leave a dimple at each sample on the
    /// rim of a steep survey.
    Plate(u8),
}

impl Fitting {
    /// For the grid's own level, where little is left to fit.
    pub const LAST: Self = Self::Loose(2);
    /// The most rounds that reach no further than a halo.
    const LOCAL_ROUNDS: u8 = 7;

    /// For a correction, which must stay near its samples.
    pub const CORRECTION: Self = Self::Loose(Self::LOCAL_ROUNDS);

    /// For a surface, on a level above 0. The coarse levels cost little and get more rounds. The trace of a tile's
    /// edge that those leave is smoothed away on the levels below.
    pub fn surface(level: u32) -> Self {
        Self::Plate(if level > 1 { 16 } else { Self::LOCAL_ROUNDS })
    }

    /// Moves `spline` towards the `samples` of the same window, and gives it their variances.
    pub(super) fn fit(self, spline: &mut Planes, samples: &Planes) {
        let (width, mut stencils) = (spline.width(), Vec::new());
        for row in 1..spline.window.size[1] as usize - 1 {
            for index in (row * width + 1..(row + 1) * width - 1).filter(|&index| samples.has(index)) {
                let offsets = OFFSETS.map(|band| samples.bands[band][index]);
                stencils.push((Stencil::new(index, width, offsets), samples.bands[Z][index]));
                spline.bands[VARIANCE][index] = samples.bands[VARIANCE][index];
            }
        }
        let (rounds, is_plate) = match self {
            Self::Loose(_) if stencils.is_empty() => return,
            Self::Loose(rounds) => (rounds, false),
            Self::Plate(rounds) => (rounds, true),
        };
        let heights = &mut spline.bands[Z];
        let [mut gains, mut pulls, mut moves] = [(); 3].map(|()| vec![0.0; heights.len()]);
        stencils.iter().for_each(|(stencil, _)| stencil.spread(1.0, &mut gains, width));
        let (least, added, overstep, momentum) = match is_plate {
            true => (0.0, STIFFNESS * SHARPEST, OVERSTEP, MOMENTUM),
            false => (LEAST_SUPPORT, 0.0, 1.0, 0.0),
        };
        gains
            .iter_mut()
            .for_each(|gain| *gain = overstep / (added + if *gain > least { *gain } else { least }));
        for _ in 0..rounds {
            for (stencil, z) in &stencils {
                stencil.spread(z - stencil.value(heights, width), &mut pulls, width);
            }
            if is_plate {
                straighten(heights, width, &mut pulls);
            }
            for (((height, pull), gain), moved) in
                heights.iter_mut().zip(&mut pulls).zip(&gains).zip(&mut moves)
            {
                *moved = std::mem::take(pull) * gain + *moved * momentum;
                *height += *moved;
            }
        }
    }
}

/// Adds to `pulls` the force that lessens the bending energy of `heights`, which are at least 3 by 3. The edges are
/// free, so no force acts on a plane.
fn straighten(heights: &[f32], width: usize, pulls: &mut [f32]) {
    let mut bends = Vec::with_capacity(heights.len());
    for (a, b, columns, weight) in [(1, 1, 2, 1.0), (width, width, 0, 1.0), (1, width, 1, 2.0)] {
        let rises =
            |from: usize| heights[from..].iter().zip(&heights[from + a..]).map(|(near, far)| far - near);
        bends.clear();
        bends.extend(rises(0).zip(rises(b)).map(|(near, far)| (far - near) * (weight * STIFFNESS)));
        // These would span the end of one row and the start of the next.
        bends.chunks_exact_mut(width).for_each(|row| row[width - columns..].fill(0.0));
        for (offset, sign) in [(0, -1.0), (a, 1.0), (b, 1.0), (a + b, -1.0)] {
            pulls[offset..].iter_mut().zip(&bends).for_each(|(pull, bend)| *pull += sign * bend);
        }
    }
}
