//! The statistics, and their names.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail, unknown_name};

/// One statistic of a group of points.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is named for its statistic")]
pub enum Metric {
    Count,
    /// Points in a square metre.
    Density,
    /// The share of first returns that are over 2 m above the ground.
    Cover,
    Min,
    Max,
    Range,
    Sum,
    Mean,
    /// In the population form.
    StdDev,
    /// From 0 to 1, interpolated as by NumPy's default method.
    Quantile(f64),
}

const NAMES: [(&str, Metric); 12] = [
    ("mean", Metric::Mean),
    ("min", Metric::Min),
    ("max", Metric::Max),
    ("count", Metric::Count),
    ("stddev", Metric::StdDev),
    ("std", Metric::StdDev),
    ("median", Metric::Quantile(0.5)),
    ("p95", Metric::Quantile(0.95)),
    ("density", Metric::Density),
    ("cover", Metric::Cover),
    ("sum", Metric::Sum),
    ("range", Metric::Range),
];

impl Metric {
    /// A percentile is `pN` or `percentile_N`. An error calls the name a `what`, and may suggest one of `others`.
    pub fn parse(what: &str, name: &str, others: &[&str]) -> Result<Self> {
        let percent =
            name.strip_prefix("percentile_").or(name.strip_prefix('p')).and_then(|rest| rest.parse().ok());
        match (percent, NAMES.iter().find(|(own, _)| *own == name)) {
            (Some(percent @ 0.0..=100.0), _) => Ok(Self::Quantile(percent / 100.0)),
            (Some(_), _) => fail!(InvalidArgument, "`{name}` is not a percentile from 0 to 100"),
            (None, Some(&(_, metric))) => Ok(metric),
            (None, None) => {
                let known = NAMES.map(|(name, _)| name).into_iter().chain(others.iter().copied());
                Err(unknown_name(what, name, known))
            }
        }
    }

    /// Whether it is computed from a column's values, and so has that column's unit.
    pub fn reads_values(self) -> bool {
        !matches!(self, Self::Count | Self::Density | Self::Cover)
    }

    /// Whether the points' weights bear on it.
    pub fn is_weighted(self) -> bool {
        matches!(self, Self::Sum | Self::Mean | Self::StdDev)
    }

    /// Whether it is 0 where there are no points. Any other statistic then has no value.
    pub fn is_zero_if_empty(self) -> bool {
        matches!(self, Self::Count | Self::Density)
    }
}
