//! Small numeric helpers for columns and messages.

use std::fmt;

use wide::f64x2;

/// The least and greatest of `values`, ignoring NaN. With no values, the result is `[+inf, -inf]`.
pub fn min_max(values: &[f64]) -> [f64; 2] {
    // The compiler does not vectorise this for WebAssembly, where it then takes ten times as long.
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
            assert_eq!(min_max(&values), [1.0, f64::from(length - 1)]);
        }
    }

    #[test]
    fn counts_read_well() {
        assert_eq!(counted(1, "point"), "1 point");
        assert_eq!(counted(14_006_000, "point"), "14,006,000 points");
    }
}
