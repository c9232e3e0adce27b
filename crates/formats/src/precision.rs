//! How finely coordinates are known, which decides how a writer keeps them.

use serde::{Deserialize, Serialize};
use swathe_core::min_max;

use crate::rows::nearest;

/// The most decimals that a coordinate is given: a nanometre, or a tenth of a millimetre in degrees.
pub const MAX_DECIMALS: u8 = 9;

/// How finely one axis of a source is known.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the members explain themselves")]
pub enum Precision {
    /// The values are still those of a LAS file.
    Stored { scale: f64, offset: f64 },
    /// The values were computed, and digits finer than `step` are noise.
    Computed { step: f64 },
    /// The precision can only be found by looking at the values.
    Unknown,
}

/// The range of one axis, and the decimals that its values have.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measure {
    /// The least and greatest value.
    pub range: [f64; 2],
    /// The decimals that the values need. It exceeds [`MAX_DECIMALS`] if they need more than that.
    pub decimals: u8,
}

impl Precision {
    /// The distance between neighbouring values, if it is known.
    pub fn step(self) -> Option<f64> {
        match self {
            Self::Stored { scale: step, .. } | Self::Computed { step } => Some(step.abs()),
            Self::Unknown => None,
        }
    }

    /// The decimals needed to write a value without losing this precision.
    pub fn decimals(self) -> Option<u8> {
        let resolving = |step: f64| (-step.log10() - 1e-9).ceil().max(0.0) as u8;
        match self {
            Self::Stored { scale, offset } => Some(match decimals_of(&[scale, offset]) {
                exact @ ..=MAX_DECIMALS if scale.abs() >= 1e-9 => exact,
                _ => resolving(scale.abs()) + 1,
            }),
            Self::Computed { step } => Some(resolving(step).min(MAX_DECIMALS)),
            Self::Unknown => None,
        }
    }
}

impl Measure {
    /// The measure of no values.
    pub const EMPTY: Self = Self { range: [f64::INFINITY, f64::NEG_INFINITY], decimals: 0 };

    /// Measures `values`. Decimals are counted only if `is_unknown`, as that is slow.
    pub fn of(values: &[f64], is_unknown: bool) -> Self {
        Self { range: min_max(values), decimals: if is_unknown { decimals_of(values) } else { 0 } }
    }

    /// The measure of both sets of values together.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let range = [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])];
        Self { range, decimals: self.decimals.max(other.decimals) }
    }
}

/// Ten to a power that `f64` holds exactly.
pub fn power_of_ten(exponent: u8) -> f64 {
    (0..exponent).fold(1.0, |power, _| power * 10.0)
}

fn decimals_of(values: &[f64]) -> u8 {
    let mut decimals = 0;
    let mut power = 1.0;
    for value in values {
        let is_whole =
            |shifted: f64| (shifted - nearest(shifted)).abs() <= shifted.abs() * 4.0 * f64::EPSILON;
        while !is_whole(value * power) {
            (decimals, power) = (decimals + 1, power * 10.0);
            if decimals > MAX_DECIMALS {
                return decimals;
            }
        }
    }
    decimals
}
