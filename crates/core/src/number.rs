//! Small numeric helpers for columns and messages.

use std::fmt;

/// The least and greatest of `values`, passing over NaN. With none, the least is above the greatest.
pub fn min_max(values: &[f64]) -> [f64; 2] {
    // Plain comparisons in separate lanes vectorise; `f64::min` in one chain does not.
    let widen = |low: &mut f64, high: &mut f64, value: f64| {
        *low = if value < *low { value } else { *low };
        *high = if value > *high { value } else { *high };
    };
    let (mut low, mut high) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    let (groups, rest) = values.as_chunks::<8>();
    for group in groups {
        (0..8).for_each(|lane| widen(&mut low[lane], &mut high[lane], group[lane]));
    }
    rest.iter().for_each(|&value| widen(&mut low[0], &mut high[0], value));
    [low.into_iter().fold(f64::INFINITY, f64::min), high.into_iter().fold(f64::NEG_INFINITY, f64::max)]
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

/// "1 point", "2,000 points".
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
