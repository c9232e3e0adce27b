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
/// The greatest eigenvalues of the gradients of the energies of bending and of slope.
const SHARPEST: f32 = 64.0;
const STEEPEST: f32 = 8.0;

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
        let (width, stencils) = (spline.width(), stencils(samples));
        for (stencil, _) in &stencils {
            let index = stencil.middle(width);
            spline.bands[VARIANCE][index] = samples.bands[VARIANCE][index];
        }
        let (pace, tension) = match self {
            Self::Loose(_) if stencils.is_empty() => return,
            Self::Loose(rounds) => (Pace { rounds, overstep: 1.0, momentum: 0.0 }, None),
            Self::Plate(rounds) => (Pace { rounds, ..Pace::SPANNING }, Some(0.0)),
        };
        let heights = &mut spline.bands[Z];
        let mut gains = vec![0.0; heights.len()];
        stencils.iter().for_each(|(stencil, _)| stencil.spread(1.0, &mut gains, width));
        let loose = |support: f32| 1.0 / if support > LEAST_SUPPORT { support } else { LEAST_SUPPORT };
        gains
            .iter_mut()
            .for_each(|gain| *gain = if tension.is_some() { pace.gain(*gain) } else { loose(*gain) });
        relax(heights, width, &stencils, &gains, pace, tension);
    }
}

/// How a spline moves in a fit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Pace {
    rounds: u8,
    /// It moves by this multiple of the safe step, plus this share of its last move.
    overstep: f32,
    momentum: f32,
}

impl Pace {
    /// Carries slopes far into gaps, and leaves a ripple for the next level to smooth.
    pub const SPANNING: Self = Self { rounds: 16, overstep: 1.5, momentum: 0.7 };

    /// Reaches less far, and leaves no ripple.
    pub fn settling(level: u32) -> Self {
        Self { rounds: if level > 1 { 16 } else { Fitting::LOCAL_ROUNDS }, overstep: 2.4, momentum: 0.4 }
    }

    /// How far a unit of force moves a plate's coefficient that has this weight of samples upon it.
    #[inline(always)]
    pub fn gain(&self, support: f32) -> f32 {
        self.overstep / (STIFFNESS * SHARPEST + support)
    }
}

/// The stencil and height of each sample that is not on the rim.
pub(super) fn stencils(samples: &Planes) -> Vec<(Stencil, f32)> {
    let (width, mut stencils) = (samples.width(), Vec::new());
    for row in 1..samples.window.size[1] as usize - 1 {
        for index in (row * width + 1..(row + 1) * width - 1).filter(|&index| samples.has(index)) {
            let offsets = OFFSETS.map(|band| samples.bands[band][index]);
            stencils.push((Stencil::new(index, width, offsets), samples.bands[Z][index]));
        }
    }
    stencils
}

/// Moves the coefficients in `heights` towards the samples. With a `tension` they are a plate, of whose stiffness that
/// share resists slope and the rest bending.
pub(super) fn relax(
    heights: &mut [f32],
    width: usize,
    stencils: &[(Stencil, f32)],
    gains: &[f32],
    Pace { rounds, momentum, .. }: Pace,
    tension: Option<f32>,
) {
    let [mut pulls, mut moves] = [(); 2].map(|()| vec![0.0; heights.len()]);
    for _ in 0..rounds {
        for (stencil, z) in stencils {
            stencil.spread(z - stencil.value(heights, width), &mut pulls, width);
        }
        if let Some(tension) = tension {
            straighten(heights, width, STIFFNESS * (1.0 - tension), &mut pulls);
        }
        if let Some(tension) = tension.filter(|&tension| tension > 0.0) {
            level(heights, width, STIFFNESS * tension * SHARPEST / STEEPEST, &mut pulls);
        }
        for (((height, pull), gain), moved) in heights.iter_mut().zip(&mut pulls).zip(gains).zip(&mut moves) {
            *moved = std::mem::take(pull) * gain + *moved * momentum;
            *height += *moved;
        }
    }
}

/// Adds to `pulls` the force that lessens the slopes of `heights`.
fn level(heights: &[f32], width: usize, stiffness: f32, pulls: &mut [f32]) {
    for (length, stride) in [(heights.len(), width), (width, 1)] {
        for (line, pulls) in heights.chunks(length).zip(pulls.chunks_mut(length)) {
            let rises = || line.iter().zip(&line[stride..]).map(|(near, far)| (far - near) * stiffness);
            pulls.iter_mut().zip(rises()).for_each(|(pull, rise)| *pull += rise);
            pulls[stride..].iter_mut().zip(rises()).for_each(|(pull, rise)| *pull -= rise);
        }
    }
}

/// Adds to `pulls` the force that lessens the bending energy of `heights`, which are at least 3 by 3. The edges are
/// free, so no force acts on a plane.
fn straighten(heights: &[f32], width: usize, stiffness: f32, pulls: &mut [f32]) {
    let mut bends = Vec::with_capacity(heights.len());
    for (a, b, columns, weight) in [(1, 1, 2, 1.0), (width, width, 0, 1.0), (1, width, 1, 2.0)] {
        let rises =
            |from: usize| heights[from..].iter().zip(&heights[from + a..]).map(|(near, far)| far - near);
        bends.clear();
        bends.extend(rises(0).zip(rises(b)).map(|(near, far)| (far - near) * (weight * stiffness)));
        // These would span the end of one row and the start of the next.
        bends.chunks_exact_mut(width).for_each(|row| row[width - columns..].fill(0.0));
        for (offset, sign) in [(0, -1.0), (a, 1.0), (b, 1.0), (a + b, -1.0)] {
            pulls[offset..].iter_mut().zip(&bends).for_each(|(pull, bend)| *pull += sign * bend);
        }
    }
}
