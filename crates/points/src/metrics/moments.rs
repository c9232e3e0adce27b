//! The extremes, mean and spread of some values.
//!
//! Sums are in fixed point, so that they come out the same in any order. Each pass over the values gives the scale
//! for the next.

use swathe_core::min_max;

/// The passes that give the extremes, then the mean, then the spread.
pub const EXTREMES: u8 = 1;
pub const MEAN: u8 = 2;
pub const SPREAD: u8 = 3;

/// The largest term of a sum is scaled to below 2 to this power.
const TERM_BITS: i64 = 62;

#[derive(Clone, Copy)]
pub struct Moments {
    /// How many passes have ended.
    pub passes: u8,
    pub min: f64,
    pub max: f64,
    heaviest: f64,
    weight: FixedSum,
    /// Of the values' distances above `min`.
    offsets: FixedSum,
    /// Of their squared distances from the mean.
    squares: FixedSum,
}

#[derive(Clone, Copy, Default)]
struct FixedSum {
    /// A power of two, or NaN if the terms overflow.
    scale: f64,
    total: i128,
}

impl Default for Moments {
    fn default() -> Self {
        let [weight, offsets, squares] = Default::default();
        Self {
            passes: 0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            heaviest: 0.0,
            weight,
            offsets,
            squares,
        }
    }
}

impl Moments {
    /// Takes some finite values for the present pass. Weights are finite and not negative, and are 1 if absent.
    pub fn add(&mut self, values: &[f64], weights: Option<&[f64]>) {
        match weights {
            Some(weights) => self.add_weighted(values, weights.iter().copied()),
            None => self.add_weighted(values, std::iter::repeat_n(1.0, values.len())),
        }
    }

    fn add_weighted(&mut self, values: &[f64], weights: impl Iterator<Item = f64> + Clone) {
        let pairs = values.iter().zip(weights.clone());
        match self.passes {
            0 => {
                let [min, max] = min_max(values);
                (self.min, self.max) = (self.min.min(min), self.max.max(max));
                self.heaviest =
                    weights.fold(self.heaviest, |most, next| if next > most { next } else { most });
            }
            EXTREMES => {
                let min = self.min;
                self.weight.add(weights);
                self.offsets.add(pairs.map(|(value, weight)| weight * (value - min)));
            }
            _ => {
                let mean = self.mean();
                self.squares.add(pairs.map(|(value, weight)| weight * (value - mean) * (value - mean)));
            }
        }
    }

    pub fn end_pass(&mut self) {
        self.passes += 1;
        if self.passes == EXTREMES {
            let range = self.max - self.min;
            self.weight = FixedSum::for_terms_up_to(self.heaviest);
            self.offsets = FixedSum::for_terms_up_to(self.heaviest * range);
            self.squares = FixedSum::for_terms_up_to(self.heaviest * range * range);
        }
    }

    pub fn sum(&self) -> f64 {
        self.min * self.weight.value() + self.offsets.value()
    }

    /// NaN if no value has any weight.
    pub fn mean(&self) -> f64 {
        self.min + self.offsets.value() / self.weight.value()
    }

    pub fn standard_deviation(&self) -> f64 {
        (self.squares.value() / self.weight.value()).sqrt()
    }
}

impl FixedSum {
    fn for_terms_up_to(bound: f64) -> Self {
        let exponent = (bound.abs().to_bits() >> 52).cast_signed() - 1022;
        let power = (TERM_BITS - exponent).min(1023);
        let scale = f64::from_bits((power + 1023).cast_unsigned() << 52);
        Self { scale: if bound.is_finite() { scale } else { f64::NAN }, total: 0 }
    }

    fn add(&mut self, terms: impl Iterator<Item = f64>) {
        self.total += terms.map(|term| i128::from((term * self.scale) as i64)).sum::<i128>();
    }

    fn value(self) -> f64 {
        self.total as f64 / self.scale
    }
}
