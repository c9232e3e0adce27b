//! From a group's values to its statistics.

use super::{
    Cover, Metric,
    moments::{self, Moments},
    ranks::{RankSearch, select},
};

/// Computes some metrics for one group after another.
pub struct Summariser<'a> {
    metrics: &'a [Metric],
    /// How many passes of [`Moments`] the metrics take.
    moment_passes: u8,
    count: u64,
    moments: Moments,
    /// Those that the quantiles lie between, ascending.
    ranks: Vec<u64>,
    /// The value of each of `ranks`, once found.
    ranked: Vec<f64>,
    searches: Vec<RankSearch>,
}

impl<'a> Summariser<'a> {
    /// For these metrics, in this order.
    pub fn new(metrics: &'a [Metric]) -> Self {
        let passes = |metric: &Metric| match metric {
            Metric::Count | Metric::Density | Metric::Cover | Metric::Quantile(_) => 0,
            Metric::Min | Metric::Max | Metric::Range => moments::EXTREMES,
            Metric::Sum | Metric::Mean => moments::MEAN,
            Metric::StdDev => moments::SPREAD,
        };
        let moment_passes = metrics.iter().map(passes).max().unwrap_or(0);
        let (moments, ranks, ranked, searches) = Default::default();
        Self { metrics, moment_passes, count: 0, moments, ranks, ranked, searches }
    }

    /// Takes all of a group's values, and reorders them. They are finite, and none is -0.
    pub fn summarise(&mut self, values: &mut [f64], weights: Option<&[f64]>) {
        self.begin(values.len() as u64);
        while self.needs_moments() {
            self.moments.add(values, weights);
            self.moments.end_pass();
        }
        select(values, 0, &self.ranks);
        self.ranked.extend(self.ranks.iter().map(|&rank| values[rank as usize]));
    }

    /// Begins a group that is too large to hold. While it [needs a pass](Self::needs_pass), [add](Self::add) all the
    /// `count` values and [end the pass](Self::end_pass).
    pub fn begin_passes(&mut self, count: u64) {
        self.begin(count);
        self.searches = self.ranks.iter().map(|&rank| RankSearch::new(rank)).collect();
    }

    /// Whether the group's values must be read again.
    pub fn needs_pass(&self) -> bool {
        self.needs_moments() || !self.searches.is_empty()
    }

    /// Takes some of the group's values.
    pub fn add(&mut self, values: &[f64]) {
        if self.needs_moments() {
            self.moments.add(values, None);
        }
        self.searches.iter_mut().for_each(|search| search.add(values));
    }

    /// Call this when all of the group's values have been added.
    pub fn end_pass(&mut self) {
        self.moments.end_pass();
        self.ranked.extend(self.searches.iter_mut().filter_map(RankSearch::end_pass));
        if !self.ranked.is_empty() {
            self.searches.clear();
        }
    }

    /// The value of each metric for the latest group, or NaN where it has none.
    pub fn figures(&self, cover: Cover, square_metres: f64) -> impl Iterator<Item = f64> {
        self.metrics.iter().map(move |metric| match metric {
            Metric::Cover => cover.covered as f64 / cover.first_returns as f64,
            _ if self.count == 0 && metric.is_zero_if_empty() => 0.0,
            _ if self.count == 0 => f64::NAN,
            Metric::Count => self.count as f64,
            Metric::Density => self.count as f64 / square_metres,
            Metric::Min => self.moments.min,
            Metric::Max => self.moments.max,
            Metric::Range => self.moments.max - self.moments.min,
            Metric::Sum => self.moments.sum(),
            Metric::Mean => self.moments.mean(),
            Metric::StdDev => self.moments.standard_deviation(),
            Metric::Quantile(share) => self.quantile(*share),
        })
    }

    fn begin(&mut self, count: u64) {
        (self.count, self.moments) = (count, Moments::default());
        self.ranks.clear();
        self.ranked.clear();
        for metric in self.metrics.iter().filter(|_| count > 0) {
            if let Metric::Quantile(share) = *metric {
                self.ranks.extend(bracket(count, share).0);
            }
        }
        self.ranks.sort_unstable();
        self.ranks.dedup();
    }

    fn needs_moments(&self) -> bool {
        self.count > 0 && self.moments.passes < self.moment_passes
    }

    fn quantile(&self, share: f64) -> f64 {
        let (ranks, fraction) = bracket(self.count, share);
        let [low, high] = ranks.map(|rank| self.ranked[self.ranks.partition_point(|&other| other < rank)]);
        // As in NumPy, the nearer end is the base.
        if fraction < 0.5 { low + (high - low) * fraction } else { high - (high - low) * (1.0 - fraction) }
    }
}

/// The ranks on either side of a quantile of `count` values, and how far it is from the lower to the higher.
fn bracket(count: u64, share: f64) -> ([u64; 2], f64) {
    let position = (count - 1) as f64 * share;
    let lower = position as u64;
    ([lower, (lower + 1).min(count - 1)], position - lower as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metrics(names: &str) -> Vec<Metric> {
        names.split(' ').map(|name| Metric::parse("metric", name, &[]).unwrap()).collect()
    }

    fn figures(metrics: &[Metric], mut values: Vec<f64>, weights: Option<&[f64]>) -> Vec<f64> {
        let mut summariser = Summariser::new(metrics);
        summariser.summarise(&mut values, weights);
        summariser.figures(Cover::default(), 2.0).collect()
    }

    #[test]
    fn statistics_equal_those_worked_by_hand() {
        let metrics = metrics("count density min max range sum mean std p0 p25 median p87.5 p100");
        assert_eq!(
            figures(&metrics, vec![9.0, 4.0, 2.0, 5.0, 4.0, 7.0, 4.0, 5.0], None),
            [8.0, 4.0, 2.0, 9.0, 7.0, 40.0, 5.0, 2.0, 2.0, 4.0, 4.5, 7.25, 9.0]
        );
        let of_none = figures(&metrics, vec![], None);
        assert!(of_none[..2] == [0.0; 2] && of_none[2..].iter().all(|figure| figure.is_nan()));
    }

    #[test]
    fn weights_bear_on_the_mean_and_spread_but_not_on_ranks() {
        let found = figures(&metrics("mean std median"), vec![0.0, 10.0, 99.0], Some(&[0.5, 2.0, 0.0]));
        assert_eq!(found, [8.0, 4.0, 10.0]);
    }

    #[test]
    fn order_and_passes_change_no_bit() {
        let (mut random, metrics) =
            (fastrand::Rng::with_seed(1), metrics("min sum mean std p1 p33 median p99.9"));
        for round in 0..200 {
            let (base, step) = [(0.0, 1.0), (-3.0, 0.01), (1e9, 1e-4), (0.0, 1e-200)][round % 4];
            let count = random.usize(1..300);
            let mut values: Vec<f64> =
                (0..count).map(|_| base + step * f64::from(random.i32(-500..500))).collect();
            let held = figures(&metrics, values.clone(), None);
            random.shuffle(&mut values);
            let mut summariser = Summariser::new(&metrics);
            summariser.begin_passes(count as u64);
            while summariser.needs_pass() {
                values.chunks(17).for_each(|some| summariser.add(some));
                summariser.end_pass();
            }
            assert_eq!(summariser.figures(Cover::default(), 1.0).collect::<Vec<_>>(), held);
            values.sort_by(f64::total_cmp);
            let median = (values[(count - 1) / 2] + values[count / 2]) / 2.0;
            let mean = base + values.iter().map(|value| value - base).sum::<f64>() / count as f64;
            assert!((held[6] - median).abs() < step / 100.0 && (held[2] - mean).abs() < step / 100.0);
        }
    }
}
