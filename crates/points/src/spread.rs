//! The mean and standard deviation of values that come in parts.

use serde::{Deserialize, Serialize};

/// The count and mean of some values, and the sum of their squared distances from that mean.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    /// There must be at least one value.
    pub fn of(values: &[f64]) -> Self {
        let (count, first) = (values.len() as f64, values[0]);
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        Self { count, mean, squares: values.iter().map(|value| (value - mean) * (value - mean)).sum() }
    }

    /// Takes in more values, by the pairwise update of Chan, Golub and LeVeque.
    pub fn add(&mut self, other: Self) {
        let (gap, share) = (other.mean - self.mean, other.count / (self.count + other.count));
        self.squares += other.squares + gap * gap * self.count * share;
        self.mean += gap * share;
        self.count += other.count;
    }

    /// Marks the values that are within `most` standard deviations of the mean. Under three values mark all.
    pub fn within(&self, most: f64, values: &[f64]) -> Vec<bool> {
        let reach = if self.count < 3.0 { f64::INFINITY } else { most * (self.squares / self.count).sqrt() };
        values.iter().map(|value| (value - self.mean).abs() <= reach).collect()
    }
}
