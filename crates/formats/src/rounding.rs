//! Models the rounding in stored values, so that a filter such as `z <= 10.1` keeps the values that were written as
//! 10.1.

use swathe_core::NumberType;

/// The relative error that a few operations in `f64` may cause.
pub const ARITHMETIC: f64 = 4.0 * f64::EPSILON;
/// The fraction of a step by which a scaled integer may miss a limit that it is meant to equal.
const SHARE_OF_STEP: f64 = 1e-4;

/// What storing and decoding did to the numbers of one column.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    digits: Digits,
    /// The scale and offset that decode a stored value.
    applied: [f64; 2],
    /// The scale and offset as the writer meant them, before they were rounded to float32.
    meant: [f64; 2],
    /// Any further absolute error in a value.
    slack: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Digits {
    Whole,
    Float16,
    Float32,
    Float64,
}

const UNSCALED: [f64; 2] = [1.0, 0.0];

impl Rounding {
    /// No rounding: each value is the nearest `f64` to what was written, as when parsing text.
    pub const NONE: Self = Self::within(0.0);

    /// The rounding of computed values, whose error is at most `slack`.
    pub const fn within(slack: f64) -> Self {
        Self { digits: Digits::Float64, applied: UNSCALED, meant: UNSCALED, slack }
    }

    /// The rounding of values that are stored as `number`, and decoded with a scale and an offset.
    pub fn of(number: NumberType, scale_and_offset: Option<[f64; 2]>) -> Self {
        let applied @ [scale, _] = scale_and_offset.unwrap_or(UNSCALED);
        let (digits, slack) = match number {
            NumberType::F32 => (Digits::Float32, 0.0),
            NumberType::F64 => (Digits::Float64, 0.0),
            _ => (Digits::Whole, if scale == 1.0 { 0.0 } else { scale.abs() * SHARE_OF_STEP }),
        };
        Self { digits, applied, meant: applied.map(as_meant), slack }
    }

    /// This rounding, for values stored as 16-bit floats.
    #[must_use]
    pub fn in_half_precision(self) -> Self {
        Self { digits: Digits::Float16, ..self }
    }

    /// The rounding of these values after they are multiplied by `factor` and `shift` is added.
    #[must_use]
    pub fn rescaled(self, factor: f64, shift: f64) -> Self {
        let rescaled = |[scale, offset]: [f64; 2]| [scale * factor, offset * factor + shift];
        Self {
            applied: rescaled(self.applied),
            meant: rescaled(self.meant),
            slack: self.slack * factor.abs(),
            ..self
        }
    }

    /// Widens a range so that it includes the stored values that stand for its two ends.
    pub fn widened(self, [low, high]: [f64; 2]) -> [f64; 2] {
        [low.min(self.decoded(low)) - self.slack_at(low), high.max(self.decoded(high)) + self.slack_at(high)]
    }

    /// The largest error of a value of up to this `magnitude`.
    pub fn leeway(self, magnitude: f64) -> f64 {
        let half_a_digit = |epsilon: f64| (magnitude + self.applied[1].abs()) * epsilon / 2.0;
        let of_storing = match self.digits {
            Digits::Float16 => half_a_digit(half::f16::EPSILON.to_f64()),
            Digits::Float32 => half_a_digit(f32::EPSILON.into()),
            Digits::Whole | Digits::Float64 => (self.decoded(magnitude) - magnitude).abs(),
        };
        of_storing + self.slack_at(magnitude)
    }

    /// The value that `number` becomes after it is stored and decoded.
    fn decoded(self, number: f64) -> f64 {
        let ([scale, offset], stored) = (self.applied, (number - self.meant[1]) / self.meant[0]);
        match self.digits {
            Digits::Float16 => half::f16::from_f64(stored).to_f64() * scale + offset,
            Digits::Float32 => f64::from(stored as f32) * scale + offset,
            _ if self.applied == self.meant => number,
            Digits::Float64 => stored * scale + offset,
            // A scale whose error exceeds a quarter of a step has really moved the values, so no allowance is made.
            Digits::Whole => Some(stored * scale + offset)
                .filter(|it| (it - number).abs() < scale.abs() / 4.0)
                .unwrap_or(number),
        }
    }

    fn slack_at(self, number: f64) -> f64 {
        let is_computed = self.applied != UNSCALED && number.abs() < f64::MAX;
        self.slack.max(if is_computed { ARITHMETIC * (number.abs() + self.applied[1].abs()) } else { 0.0 })
    }
}

/// Undoes float32 rounding where it is evident, as in 0.009999999776 for 0.01.
fn as_meant(number: f64) -> f64 {
    let single = number as f32;
    // GDAL prints such a number to 15 digits.
    let was_single = (f64::from(single) - number).abs() <= number.abs() * 1e-14;
    zmij::Buffer::new().format(single).parse().ok().filter(|_| was_single).unwrap_or(number)
}
