//! Small numeric helpers for columns and messages.

use std::fmt;

use wide::f64x2;

use crate::vectorized;

/// The least and greatest of `values`, ignoring NaN. With no values, the result is `[+inf, -inf]`.
pub fn min_max(values: &[f64]) -> [f64; 2] {
    if cfg!(target_arch = "x86_64") { min_max_in_lanes(values) } else { min_max_in_pairs(values) }
}

/// Plain comparisons, which the compiler widens to AVX2.
fn min_max_in_lanes(values: &[f64]) -> [f64; 2] {
    const LANES: usize = 16;
    let least = |value: f64, low: f64| if value < low { value } else { low };
    let greatest = |value: f64, high: f64| if value > high { value } else { high };
    let (groups, rest) = values.as_chunks::<LANES>();
    let [low, high] = vectorized(
        #[inline(always)]
        || {
            let (mut low, mut high) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            for group in groups {
                for lane in 0..LANES {
                    (low[lane], high[lane]) =
                        (least(group[lane], low[lane]), greatest(group[lane], high[lane]));
                }
            }
            [low, high]
        },
    );
    [
        low.iter().chain(rest).fold(f64::INFINITY, |low, &value| least(value, low)),
        high.iter().chain(rest).fold(f64::NEG_INFINITY, |high, &value| greatest(value, high)),
    ]
}

/// The compiler does not vectorise plain comparisons for WebAssembly, where they then take ten times as long.
fn min_max_in_pairs(values: &[f64]) -> [f64; 2] {
    let (mut low, mut high) = ([f64x2::splat(f64::INFINITY); 4], [f64x2::splat(f64::NEG_INFINITY); 4]);
    let ((groups, rest), mut total) = (values.as_chunks::<8>(), f64x2::ZERO);
    for group in groups {
        let pairs: [f64x2; 4] = bytemuck::cast(*group);
        for lane in 0..4 {
            (low[lane], high[lane]) = (low[lane].fast_min(pairs[lane]), high[lane].fast_max(pairs[lane]));
        }
        total += (pairs[0] + pairs[1]) + (pairs[2] + pairs[3]);
    }
    // Processors differ in how `fast_min` treats NaN, so a column with a NaN is scanned one value at a time.
    let [low, high]: [[f64; 8]; 2] = bytemuck::cast([low, high]);
    let (low, high, rest) =
        if total.is_nan().any() { (&[][..], &[][..], values) } else { (&low[..], &high[..], rest) };
    [
        low.iter().chain(rest).copied().fold(f64::INFINITY, f64::min),
        high.iter().chain(rest).copied().fold(f64::NEG_INFINITY, f64::max),
    ]
}

/// Shows a count with commas between thousands.
pub struct Grouped(pub u64);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            count @ ..1000 => write!(f, "{count}"),
            count => write!(f, "{},{:03}", Grouped(count / 1000), count % 1000),
        }
    }
}

/// A count and its noun, such as "1 point" or "2,000 points".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", Grouped(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_pass_over_nan_in_every_lane() {
        for length in 3..40 {
            let mut values: Vec<f64> = (0..length).map(f64::from).collect();
            values[0] = f64::NAN;
            for min_max in [min_max_in_lanes, min_max_in_pairs] {
                assert_eq!(min_max(&values), [1.0, f64::from(length - 1)]);
            }
        }
    }

    #[test]
    fn counts_read_well() {
        assert_eq!(counted(1, "point"), "1 point");
        assert_eq!(counted(14_006_000, "point"), "14,006,000 points");
    }
}
