//! The statistics of a zone.

use swathe_core::{Result, fail, unknown_name};

use super::{Keeps, ZoneTally};

/// Weights that differ by less than this share are tied, since they are sums of rounded numbers.
const TIE: f64 = 1e-12;

/// One statistic.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant is named for its statistic")]
pub enum Measure {
    Min,
    Max,
    Mean,
    Count,
    Sum,
    Std,
    /// From 0 to 1.
    Quantile(f64),
    Majority,
    Minority,
    Unique,
    Range,
    Nodata,
    AoiArea,
    DataArea,
    Frequencies,
}

const NAMES: [(&str, Measure); 16] = [
    ("min", Measure::Min),
    ("max", Measure::Max),
    ("mean", Measure::Mean),
    ("count", Measure::Count),
    ("sum", Measure::Sum),
    ("std", Measure::Std),
    ("median", Measure::Quantile(0.5)),
    ("percentile_90", Measure::Quantile(0.9)),
    ("majority", Measure::Majority),
    ("minority", Measure::Minority),
    ("unique", Measure::Unique),
    ("range", Measure::Range),
    ("nodata", Measure::Nodata),
    ("aoi_area", Measure::AoiArea),
    ("data_area", Measure::DataArea),
    ("freq_hist", Measure::Frequencies),
];

/// The value of a statistic.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Figure {
    /// None for a zone with no data.
    Number(Option<f64>),
    /// Ascending.
    Values(Box<[f64]>),
    /// Ascending values, each with its weight.
    Frequencies(Box<[[f64; 2]]>),
}

impl Measure {
    /// A percentile is `percentile_N` or `pN`.
    pub fn parse(name: &str) -> Result<Self> {
        let percent =
            name.strip_prefix("percentile_").or(name.strip_prefix('p')).and_then(|rest| rest.parse().ok());
        match (percent, NAMES.iter().find(|(own, _)| *own == name)) {
            (Some(percent @ 0.0..=100.0), _) => Ok(Self::Quantile(percent / 100.0)),
            (Some(_), _) => fail!(InvalidArgument, "`{name}` is not a percentile from 0 to 100"),
            (None, Some(&(_, measure))) => Ok(measure),
            (None, None) => Err(unknown_name("statistic", name, NAMES.map(|(name, _)| name))),
        }
    }

    /// Whether its figure is a list rather than a number.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Unique | Self::Frequencies)
    }

    /// What a tally must hold to give all of `measures`.
    pub fn keeps(measures: &[Self]) -> Keeps {
        let needs_values =
            |own: &Self| own.is_list() || matches!(own, Self::Quantile(_) | Self::Majority | Self::Minority);
        Keeps { spread: measures.contains(&Self::Std), values: measures.iter().any(needs_values) }
    }

    /// `tally` is settled.
    pub fn of(self, tally: &ZoneTally, aoi_area: f64) -> Figure {
        let &ZoneTally { weight, sum, min, max, ref values, .. } = tally;
        Figure::Number(Some(match self {
            Self::Unique => return Figure::Values(values.iter().map(|&[value, _]| value).collect()),
            Self::Frequencies => return Figure::Frequencies(values[..].into()),
            Self::Count => weight,
            Self::Nodata => tally.nodata,
            Self::AoiArea => aoi_area,
            Self::DataArea => tally.area,
            _ if weight == 0.0 => return Figure::Number(None),
            Self::Min => min,
            Self::Max => max,
            Self::Range => max - min,
            Self::Sum => sum,
            // Rounding must not move the mean of equal values.
            Self::Mean => (sum / weight).max(min).min(max),
            Self::Std if min == max => 0.0,
            Self::Std => (tally.deviations / weight).sqrt(),
            Self::Quantile(share) => quantile(tally, share),
            Self::Majority => first_heaviest(values, 1.0),
            Self::Minority => first_heaviest(values, -1.0),
        }))
    }
}

fn first_heaviest(values: &[[f64; 2]], sign: f64) -> f64 {
    let better =
        |best: [f64; 2], next: [f64; 2]| if sign * (next[1] - best[1]) > TIE * best[1] { next } else { best };
    values.iter().copied().reduce(better).map_or(f64::NAN, |[value, _]| value)
}

/// The values are laid end to end, each as long as its weight, and averaged over a stretch as long as a typical
/// cell's weight. With whole cells that is NumPy's linear interpolation.
fn quantile(tally: &ZoneTally, share: f64) -> f64 {
    let length = tally.squared_weight / tally.weight;
    let start = share * (tally.weight - length).max(0.0);
    let (mut first, mut reached, mut rise) = (None, 0.0, 0.0);
    for &[value, weight] in &tally.values {
        let overlap = (reached + weight).min(start + length) - f64::max(reached, start);
        reached += weight;
        if overlap > 0.0 {
            rise += (value - *first.get_or_insert(value)) * overlap;
        }
        if reached >= start + length {
            break;
        }
    }
    first.map_or(tally.max, |first| (first + rise / length).min(tally.max))
}
